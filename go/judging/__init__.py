"""What a position is worth, which stones are dead, and when a game is over as people see it."""
