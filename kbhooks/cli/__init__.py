"""The command line: a thin door to the other packages."""
