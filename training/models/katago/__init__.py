"""KataGo's networks: `file` reads one, `network` makes operations of it, and `model` plays it."""
