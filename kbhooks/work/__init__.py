"""Worktrees, threads and landing."""
