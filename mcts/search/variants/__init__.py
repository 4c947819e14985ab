"""The variants of the search, one to a file. Each steps in through `mcts.search.hooks`.

Between moves Python tells each what has become of the tree: `restart(ply)` for an empty one, and
`follow(tree, origins, ply)` for a kept one, whose node i used to be node `origins[i]`.
"""
