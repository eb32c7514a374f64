"""Signs that a session learned something, and the record that each suggests."""
