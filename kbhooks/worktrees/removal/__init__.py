"""What is saved when a worktree goes."""
