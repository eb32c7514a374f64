"""What `install` reads from the project, and offers to set in the config."""
