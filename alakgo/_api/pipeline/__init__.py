"""`pipeline`: its plan for each game, its stages, and the job that runs them."""
