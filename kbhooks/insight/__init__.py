"""What the memory does and would do: replay, suggestions, figures, explanations and the report."""
