"""Checking the stores against the rules."""
