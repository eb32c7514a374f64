"""Adding our part to a file and taking it out again, for each sort of file."""
