"""The index: a cache of the parsed notes and their terms."""
