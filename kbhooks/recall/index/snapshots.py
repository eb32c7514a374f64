"""The names of the flat files in the state folder that stand in for the index around a tool call."""

# The first has the watches, and the stamps under which both hold. The second is the sieve of keys.
SNAPSHOTS = ("watches", "keys")
# Where the files of the path rules have gone; triggers.renames keeps it.
MOVED = "moved.json"
