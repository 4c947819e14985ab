"""How the games begin from which a network learns any komi, handicap and position."""

import numpy as np

from go.board.layout import BLACK
from go.game import Go, colours
from go.rules import edits
from go.rules.rule_sets import fixed_moves, most_fixed_stones
from mcts.contract.game import Game, State

# Most games are near the given komi, since a close game teaches most.
_KOMI_SPREADS, _SPREAD_SHARES = (2.0, 6.0, 15.0), (0.6, 0.35, 0.05)
_HANDICAP_SHARE = 0.08
_CELLS_A_STONE = 40  # of the largest handicap
_POINTS_A_STONE = 12  # roughly what each handicap stone after the first is worth
_HANDICAP_KOMI = 0.5
_SET_UP_SHARE, _SET_UP_MOVES_A_CELL = 0.1, 0.25  # of the games; and the mean of those that scatter


def varied_start(game: Game, generator: np.random.Generator) -> State:
    """Return the first position of a game with a random komi, and at times a handicap.

    Half of the handicap games have the usual komi of 0.5, and the others one that may be fair.
    """
    assert isinstance(game, Go)
    most = min(game.cell_count // _CELLS_A_STONE, most_fixed_stones(game.size))
    if game.handicap or most < 2 or generator.random() >= _HANDICAP_SHARE:
        komi = generator.normal(game.komi, generator.choice(_KOMI_SPREADS, p=_SPREAD_SHARES))
        return game.changed(komi=round(2 * komi) / 2).start()
    stones = int(generator.integers(2, most + 1))
    fair = int(abs(game.komi)) + _POINTS_A_STONE * (stones - 1)
    komi = _HANDICAP_KOMI + int(generator.integers(fair) * generator.integers(2))
    set_up = [edits.set_up_step(move, BLACK) for move in fixed_moves(game.size, stones)]
    return game.changed(komi=komi).after_steps(
        [*[edits.HANDICAP_POINT] * stones, *set_up, edits.WHITE_TO_MOVE]
    )


def with_set_ups(game: Game, generator: np.random.Generator) -> State:
    """Return a `varied_start`, or at times the stones of some random moves, with no history."""
    state = varied_start(game, generator)
    if state.record["handicap"] or generator.random() >= _SET_UP_SHARE:
        return state
    for _ in range(int(min(generator.exponential(_SET_UP_MOVES_A_CELL), 1) * game.cell_count)):
        if not state.is_over:
            state.force(int(generator.choice(state.casual_moves())))
    stones = [
        edits.set_up_step(move, each) for move, each in enumerate(colours(state).tolist()) if each
    ]
    return state.game.after_steps([*stones, edits.turn_step(int(generator.integers(2)))])
