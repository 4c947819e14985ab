"""`train`, `evaluate` and `selfplay`."""
