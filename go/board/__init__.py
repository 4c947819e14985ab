"""Stones, chains and liberties, with no notion of a turn."""
