"""The MCP server: a third door to the functions behind the CLI and the hooks."""
