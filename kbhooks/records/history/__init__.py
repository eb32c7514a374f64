"""The records' past, out of Git."""
