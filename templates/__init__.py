"""Jinja templates for everything that kbhooks plants or renders."""
