"""What records say: duplicates, and claims that were taken back."""
