"""The index, the ranking and the injected text."""
