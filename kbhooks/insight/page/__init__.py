"""What the page of `kbhooks report` is made of."""
