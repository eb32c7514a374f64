"""What `kbhooks doctor` checks, and what it mends."""
