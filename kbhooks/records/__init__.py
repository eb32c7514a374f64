"""Kinds, reading, writing, evidence, labels and history."""
