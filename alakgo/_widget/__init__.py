"""The board for notebooks: `session` is the game, and `board` joins it to the browser."""
