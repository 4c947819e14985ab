"""The ways to finish a game quickly: at random, or by a table of local features."""
