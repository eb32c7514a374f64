"""The checks behind lint.table, by what they look at."""
