"""One module for each runtime, named as in `--runtime`. registry.Adapter says what it defines."""
