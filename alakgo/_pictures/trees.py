"""The top of a search's tree."""

import itertools
from typing import NamedTuple

import numpy as np

from alakgo._pictures.canvas import BLUE, GREY, Picture, blank, shortened
from mcts.search.decision import win_rate
from mcts.search.driver import Search
from mcts.search.tree import ROOT


class _Branch(NamedTuple):
    label: str
    visits: int
    children: list["_Branch"]


def _top(search: Search, node: int, depth: int, width: int) -> _Branch:
    """Return the most visited branches under a node, with one move fewer at each level down."""
    tree, ranked = search.tree, search.reader().ranked(node)[: width if depth else 0]
    children = [_top(search, int(child), depth - 1, max(width - 1, 1)) for child in ranked]
    visits = int(tree.visits[node])
    if node == ROOT:
        return _Branch(f"{visits:,} visits", visits, children)
    side, move = (
        search.game.player_names[tree.mover[node]],
        search.game.move_text(int(tree.move[node])),
    )
    return _Branch(f"{side} {move}: {visits:,}, {win_rate(tree.value[node]):.0%}", visits, children)


def _leaves(branch: _Branch) -> int:
    return sum(map(_leaves, branch.children)) or 1


def search_tree(search: Search, player: str, depth: int, width: int) -> Picture:
    root, rows = _top(search, ROOT, depth, width), itertools.count()
    picture = blank(max(2.1 * (depth + 1), 6), 0.9 + 0.27 * _leaves(root))
    axes = picture.subplots()

    def draw(branch: _Branch, level: int, is_main: bool) -> float:
        """Draw a branch and return its row: its first child's, so the main line is on top."""
        places = [
            draw(child, level + 1, is_main and not rank)
            for rank, child in enumerate(branch.children)
        ]
        row, bend = places[0] if places else next(rows), np.linspace(0, 1, 20)
        for child, place in zip(branch.children, places, strict=True):
            curve = row + (place - row) * (3 * bend**2 - 2 * bend**3)
            thickness = 0.5 + 6 * np.sqrt(child.visits / root.visits)
            xs = [level, *(level + 0.3 + 0.35 * bend), level + 1]
            axes.plot(xs, [row, *curve, place], color="#a9c4e4", lw=thickness, zorder=1)
        box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": BLUE if is_main else GREY}
        weight = "bold" if is_main else "normal"
        axes.text(
            level, row, branch.label, ha="center", va="center", size=8, bbox=box, weight=weight
        )
        return row

    draw(root, 0, True)
    axes.set(xlim=(-0.4, depth + 0.5), ylim=(_leaves(root) - 0.3, -0.8))
    axes.set_title(f"{shortened(player)}: each move's visits, and its maker's win rate", size=10)
    axes.set_axis_off()
    return picture
