"""Boards as plain data, for matplotlib here and for `board.js` in a browser."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from alakgo._profile import GRID, TEXT, Layout, profile_of
from mcts.contract.game import Game, State
from mcts.search.decision import Decision

Json = dict[str, Any]  # for a browser
_SHOWN_MOVES, _LEAST_SHOWN_SHARE = 12, 0.01


def layout(game: Game) -> Layout:
    return profile_of(game.name).layout(game)


def has_board(game: Game) -> bool:
    return layout(game).kind != TEXT


def stones(state: State) -> np.ndarray:
    """Return for each cell +1 if the first player is there, and -1 if the second is."""
    return np.sign(state.board().ravel()) * (1 - 2 * state.to_move)


def cells_of(game: Game, move: int) -> list[int]:
    """Return where a move starts, if it does, and where it ends. A pass has neither."""
    if not game.moves_are_cells:
        return list(divmod(move, game.cell_count))
    return [] if move == game.pass_move else [move]


def frame(state: State) -> Json:
    game, moves = state.game, state.moves
    facts = {"move": game.move_text(moves[-1]) if moves else "", "side": state.to_move}
    if not has_board(game):
        return {**facts, "text": repr(state)}
    cells = "".join(".xo"[stone] for stone in stones(state))
    return {**facts, "cells": cells, "last": cells_of(game, moves[-1]) if moves else []}


def _removed(before: State, move: int) -> np.ndarray:
    """Return the stones that a move takes off the board, signed as `stones` are."""
    placed, after = stones(before), before.copy()
    after.force(move)
    for cell in (cells := cells_of(before.game, move))[:-1]:
        placed[cell] = 0
    placed[cells[-1:]] = 1 - 2 * before.to_move
    return np.where(stones(after) == 0, placed, 0)


def frame_after(before: State, state: State, last: Json) -> Json:
    """Describe the position one move after `before`, whose frame is `last`, and that move's kills.

    `killed` has the cells that the move has cleared, `told` says so, and `kills` has the sums.
    """
    game, side, shown = state.game, before.to_move, frame(state)
    if not has_board(game):
        return shown
    removed = _removed(before, state.moves[-1]) * (1 - 2 * side)
    theirs, own = int(np.sum(removed < 0)), int(np.sum(removed > 0))
    kills = list(last["kills"])
    kills[side], kills[1 - side] = kills[side] + theirs, kills[1 - side] + own
    deeds = [f"{'captures' if layout(game).kind == GRID else 'kills'} {theirs}"] * (theirs > 0)
    deeds += [f"loses {own} of its own"] * (own > 0)
    told = f"{game.player_names[side]} {shown['move']} {' and '.join(deeds)}." if deeds else ""
    return {**shown, "killed": np.flatnonzero(removed).tolist(), "told": told, "kills": kills}


def frames(line: Sequence[State]) -> list[Json]:
    found = [{**frame(line[0]), "killed": [], "told": "", "kills": [0, 0]}]
    for before, state in itertools.pairwise(line):
        found.append(frame_after(before, state, found[-1]))
    return found


def film(game: Game, shown: Sequence[Json]) -> Json:
    """Describe a whole game, from the frames of its start and of the position after each move."""
    return {**layout(game)._asdict(), "sides": list(game.player_names), "frames": list(shown)}


def shares(decision: Decision) -> dict[int, float]:
    """Return each candidate's share of the visits, or else of the prior, or else equal shares."""
    weights = {each.move: each.visits or each.prior for each in decision.candidates}
    if not any(weights.values()):
        weights = dict.fromkeys(weights or [decision.move], 1)
    total = sum(weight or 0 for weight in weights.values())
    return {move: (weight or 0) / total for move, weight in weights.items()}


def likely_moves(game: Game, decision: Decision) -> list[Json]:
    """Describe the candidates that are likely enough to be shown, the likeliest first."""
    rates = {each.move: each.win_rate for each in decision.candidates}
    ranked = sorted(shares(decision).items(), key=lambda item: -item[1])
    return [
        {
            "move": game.move_text(move),
            "cells": cells_of(game, move),
            "share": share,
            "win_rate": rates.get(move),
        }
        for move, share in ranked[:_SHOWN_MOVES]
        if share >= min(_LEAST_SHOWN_SHARE, ranked[0][1])
    ]
