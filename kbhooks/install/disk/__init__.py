"""Changing the user's files so that it can be undone."""
