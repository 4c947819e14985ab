"""Simulations a second with a trivial Python function, against OpenSpiel's Python MCTS.

    python benchmarks/python_functions.py

Both search the empty board by PUCT, on equal priors. The playout takes a legal move that turns with
the number of calls, for 30 moves at most, so that both games' playouts are as long on each side.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts
from towers import in_turns

import alakgo

SIMULATIONS, CUTOFF = 1000, 30
GAMES = {"connect4": "connect_four", "go": "go(board_size=9)"}
_calls = itertools.count()


def pick(moves: Any) -> int:
    return moves[next(_calls) * 7919 % len(moves)]


class Theirs(mcts.Evaluator):
    def __init__(self, plays_out: bool) -> None:
        self._plays_out = plays_out

    def prior(self, state: Any) -> list[tuple[int, float]]:
        moves = state.legal_actions()
        return list(zip(moves, [1 / len(moves)] * len(moves), strict=True))

    def evaluate(self, state: Any) -> list[float]:
        if not self._plays_out:
            return [0.0, 0.0]
        state = state.clone()
        for _ in range(CUTOFF):
            if state.is_terminal():
                break
            state.apply_action(pick(state.legal_actions()))
        return state.returns()


def theirs(name: str, role: str) -> Callable[[], Any]:
    game, rule = pyspiel.load_game(GAMES[name]), mcts.SearchNode.puct_value
    evaluator, chance = Theirs(role == "playout"), np.random.RandomState(0)
    bot = mcts.MCTSBot(game, 1.5, SIMULATIONS, evaluator, False, chance, rule)
    return lambda: bot.mcts_search(game.new_initial_state())


def ours(name: str, role: str) -> Callable[[], Any]:
    functions: dict[str, dict[str, Any]] = {
        "value": {"value": lambda _: 0.0},
        "prior": {"value": lambda _: 0.0, "prior": lambda at: [1.0] * len(at.legal_moves())},
        "playout": {"playout": lambda at: pick(at.legal_moves()), "cutoff": CUTOFF},
    }
    kind = "mcts" if role == "prior" else "mcts:prior=uniform"
    player = alakgo.player(kind, sims=SIMULATIONS, rave=False, **functions[role])
    return lambda: player.move(alakgo.position(name))


if __name__ == "__main__":
    for case in itertools.product(GAMES, ("value", "prior", "playout")):
        rates = in_turns({"ours": ours(*case), "theirs": theirs(*case)}, 0.1)
        figures = (f"{SIMULATIONS * rate:9,.0f}" for rate in rates.values())
        print(f"{' '.join(case):18}", *figures, f"{rates['ours'] / rates['theirs']:6.2f}")
