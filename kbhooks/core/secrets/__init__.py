"""Finding and masking credentials."""
