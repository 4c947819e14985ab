"""Turns the names that a user gives into the games, models and players that training needs."""
