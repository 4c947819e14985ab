"""The board for notebooks: `sitting` is the game, and `board` joins it to the browser."""
