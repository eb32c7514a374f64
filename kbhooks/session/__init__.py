"""What the hooks remember about an agent's session, and who is calling."""
