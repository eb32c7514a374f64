"""Starting, landing and clearing away worktrees."""
