"""Fetching and pushing, and what must not be pushed."""
