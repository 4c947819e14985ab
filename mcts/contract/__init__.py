"""The game contract: all that a search or a network may know of a game."""
