"""The board for notebooks: `lines` holds the moves, `session` the players, `board` the browser."""
