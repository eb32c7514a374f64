"""Git: reading its files, asking it, and changing a repository safely."""
