"""Measurements of speed, memory, tokens and recall. docs/performance.md has the figures."""
