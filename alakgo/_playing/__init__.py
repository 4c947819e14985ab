"""The jobs that play games: one in the terminal, a tournament, or a move at a time."""
