"""One YAML file per runtime: how to detect it and what to plant where."""
