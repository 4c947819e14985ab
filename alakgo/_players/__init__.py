"""From `name:key=value,...` to a player. Read `specs` first, and `building` last."""
