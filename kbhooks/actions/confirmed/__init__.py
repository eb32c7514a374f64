"""The records that a human confirmed: what would overrule one, the copy taken before, and the way back."""
