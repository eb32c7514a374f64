"""The files, identifiers and commands by which a record comes when the agent touches them."""
