"""Holds a game to the contract, and says in plain words where it departs from it."""
