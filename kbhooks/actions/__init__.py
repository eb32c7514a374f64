"""What each command does with the records, for the CLI and the MCP server alike."""
