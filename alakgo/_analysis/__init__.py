"""The job of `analyze`: what a player thinks of positions, and of whole games."""
