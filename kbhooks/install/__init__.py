"""Plan, merge, apply and undo what is planted."""
