"""Alak, Go's one-dimensional cousin. Private: programs should use `alakgo`."""
