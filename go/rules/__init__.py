"""Turns, ko, scoring and handicap, on either board."""
