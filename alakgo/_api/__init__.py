"""The public functions, one module for each group of commands."""
