"""A file of many lessons, read as a record for each."""
