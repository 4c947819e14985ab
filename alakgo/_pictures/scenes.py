"""Boards as plain data, for matplotlib here and for `board.js` in a browser."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from alak.game import Alak
from go.game import Go, handicap_points
from go.rules.notation import COLUMNS, star_points
from mcts.contract.game import Game, State
from mcts.search.decision import Decision
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame

_SHOWN_MOVES, _LEAST_SHOWN_SHARE = 12, 0.01
_LEAST_OWNERSHIP = 0.3  # under which a point stays with its stone, or else is drawn as unsettled


def has_board(game: Game) -> bool:
    return isinstance(game, Go | Alak)


def state_of(position: Any) -> State:
    """Return a position as it is, and for a played game its last position."""
    if isinstance(position, PlayedGame):
        return position.position()
    if not isinstance(position, State):
        raise InputError(
            f"a {type(position).__name__} is not a position; make one with alakgo.position, or "
            "take a game of a dataset or tournament"
        )
    return position


def layout(game: Game) -> dict[str, Any]:
    """Describe the board. Its `kind` is `go`, `alak`, or `text` for a game shown as it prints."""
    if isinstance(game, Go):
        size = game.size
        columns, rows = list(COLUMNS[:size]), [str(size - row) for row in range(size)]
        return {"kind": "go", "columns": columns, "rows": rows, "stars": star_points(size)}
    if isinstance(game, Alak):
        return {"kind": "alak", "columns": list(game.cell_names), "rows": [""], "stars": []}
    return {"kind": "text"}


def stones(state: State) -> np.ndarray:
    """Return for each cell +1 if the first player is there, and -1 if the second is."""
    return np.sign(state.board().ravel()) * (1 - 2 * state.to_move)


def cells_of(game: Game, move: int) -> list[int]:
    """Return where a move starts, if it does, and where it ends. A pass has neither."""
    if isinstance(game, Alak):
        return list(divmod(move, game.cell_count))
    return [] if move == game.pass_move else [move]


def frame(state: State) -> dict[str, Any]:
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


def frame_after(before: State, state: State, last: dict[str, Any]) -> dict[str, Any]:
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
    deeds = [f"{'captures' if isinstance(game, Go) else 'kills'} {theirs}"] * (theirs > 0)
    deeds += [f"loses {own} of its own"] * (own > 0)
    told = f"{game.player_names[side]} {shown['move']} {' and '.join(deeds)}." if deeds else ""
    return {**shown, "killed": np.flatnonzero(removed).tolist(), "told": told, "kills": kills}


def frames(line: Sequence[State]) -> list[dict[str, Any]]:
    found = [{**frame(line[0]), "killed": [], "told": "", "kills": [0, 0]}]
    for before, state in itertools.pairwise(line):
        found.append(frame_after(before, state, found[-1]))
    return found


def film(game: Game, shown: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Describe a whole game, from the frames of its start and of the position after each move."""
    return {**layout(game), "sides": list(game.player_names), "frames": list(shown)}


def territory(state: State, owners: np.ndarray) -> tuple[np.ndarray, str]:
    """Return the ownership to draw over a Go board, and the count of just that picture in words.

    `owners` runs from +1 for Black to -1 for White. A point in doubt stays with its stone, if any.
    """
    board, names = stones(state), state.game.player_names
    counted = np.where(np.abs(owners) < _LEAST_OWNERSHIP, board, np.sign(owners))
    black, white, unsettled = (int(np.sum(counted == side)) for side in (1, -1, 0))
    komi, handicap = state.game.rules["komi"], handicap_points(state)
    lead = black - white - komi - handicap
    words = f"{names[0]} has {black} points and {names[1]} {white}"
    words += f", with {unsettled} unsettled" * (unsettled > 0)
    words += f"; after komi {komi:g}" + f" and handicap {handicap}" * (handicap > 0)
    words += f", {names[int(lead < 0)]} leads by {abs(lead):g}" if lead else ", they are level"
    words += " in area"
    return np.where(counted == board, 0, owners), words


def shares(decision: Decision) -> dict[int, float]:
    """Return each candidate's share of the visits, or else of the prior, or else equal shares."""
    weights = {each.move: each.visits or each.prior for each in decision.candidates}
    if not any(weights.values()):
        weights = dict.fromkeys(weights or [decision.move], 1)
    total = sum(weight or 0 for weight in weights.values())
    return {move: (weight or 0) / total for move, weight in weights.items()}


def likely_moves(game: Game, decision: Decision) -> Sequence[dict[str, Any]]:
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
