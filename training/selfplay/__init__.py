"""The AlphaZero loop: actors play, a replay buffer keeps positions, and a network learns."""
