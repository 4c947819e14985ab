"""Compiled Monte Carlo tree search that knows no game.

Private: programs should use `alakgo`. Read `verbs` and `game` (the contract) first, then `tree`,
`selection`, `playouts`, `simulation` and `search`; and `hooks` before any of `variants`.
"""
