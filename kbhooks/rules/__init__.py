"""Lint rules by ID, and the rules that records trigger."""
