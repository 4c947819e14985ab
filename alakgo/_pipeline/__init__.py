"""What `pipeline` does for each game, and how it keeps its stages."""
