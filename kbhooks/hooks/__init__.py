"""The hook entry point and one handler per event."""
