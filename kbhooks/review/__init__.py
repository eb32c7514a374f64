"""The human's queue: what is in it, what can be decided about each record, and the commit at the end."""
