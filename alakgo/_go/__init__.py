"""What the product does for Go alone."""
