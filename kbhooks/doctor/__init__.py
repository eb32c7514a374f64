"""`doctor` and `demo`, which fire the installed hooks."""
