"""The AlphaZero loop: actors play, a window keeps their newest positions, and a network learns."""
