"""The commands that play games and judge positions."""
