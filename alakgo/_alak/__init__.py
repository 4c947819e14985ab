"""What the product does for Alak alone."""
