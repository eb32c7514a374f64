"""How far a record can be trusted, and the evidence for that."""
