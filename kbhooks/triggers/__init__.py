"""Matching a tool call against the rules that records hold."""
