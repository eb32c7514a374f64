"""A Markdown memory for coding agents, enforced through their own hooks."""

__version__ = "0.2.0"

# The newest format of records and config that this version reads, and the one that it writes.
FORMAT = 1
