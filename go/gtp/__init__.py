"""The Go Text Protocol: `engine` serves any player, and `outside` makes a player of any engine."""
