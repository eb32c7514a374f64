"""What an inline script writes."""
