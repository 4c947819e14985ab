"""What datasets and networks see of a Go position."""
