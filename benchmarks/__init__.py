"""Measurements of speed, memory, tokens and recall. docs/reference/performance.md has the figures."""
