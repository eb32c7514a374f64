"""Reading shell text as the shell would, without running it."""
