"""Finding by meaning, with the optional model."""
