"""The jobs that look at the installation, at a user's game, and at what is stored."""
