"""Players: what chooses a move, with a search or without."""
