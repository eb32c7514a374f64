"""Programs that a row of programs.yaml cannot describe alone. Each is imported when it runs."""
