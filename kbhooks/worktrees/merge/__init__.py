"""Getting a branch into its base."""
