"""How functions are compiled and cached, and what only compiled code can do."""
