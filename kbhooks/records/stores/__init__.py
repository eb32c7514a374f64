"""The folders and files that records are read from."""
