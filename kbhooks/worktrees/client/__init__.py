"""The worktrees that Claude Code makes and enters by itself."""
