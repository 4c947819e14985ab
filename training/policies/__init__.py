"""Players and playouts that ask a model."""
