"""Learning from a dataset: for our own models, and as arrays for a user's."""
