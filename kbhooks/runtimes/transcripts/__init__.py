"""Past sessions: each runtime's transcript read as one stream of steps."""
