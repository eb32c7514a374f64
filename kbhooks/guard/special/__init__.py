"""Programs that a row of programs.yaml cannot describe alone. Each module is imported when one runs."""
