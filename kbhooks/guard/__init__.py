"""What a tool call writes, and whether it may."""
