"""How a wiki or a memory folder that somebody keeps already is laid out."""
