"""The variants of the search, one to a file. Each steps in through `mcts.search.hooks`.

When a tree is kept for the next move, Python calls `follow(tree, origins, ply)` on those that have
it: node i used to be node `origins[i]`.
"""
