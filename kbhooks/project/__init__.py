"""A repository's place, config, consent and logs."""
