"""`solve` and `grade`: the commands that ask Alak's exact solver."""

from contextlib import closing
from typing import Any

import numpy as np

from alak import retrograde
from alak.game import Alak
from alak.solver import Solver
from alakgo._arguments import check_seed
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.specs import Spec
from alakgo._report import Report
from mcts.compiled.randomness import new_stream
from mcts.contract.game import State
from mcts.support.errors import InputError, check_whole
from training.arena.intervals import score_interval
from training.arena.referee import Entrant, Roster, jobs_for
from training.arena.tournament import differences
from training.support.jobs import ordered_map
from training.support.progress import progress

_VALUE_NAMES = {1: "win", 0: "draw", -1: "loss"}


def _alak(game: str, rules: dict[str, Any]) -> Alak:
    chosen = make_game(game, **rules)
    if not isinstance(chosen, Alak):
        raise InputError(f"'{game}' has no exact solver; only alak has")
    return chosen


def _solution(solver: Solver, state: State) -> dict[str, Any]:
    game, verdict = solver.game, solver.verdict(state)
    verdicts = solver.move_verdicts(state)
    return {
        "position": game.board_text(state),
        "to_move": game.player_names[state.to_move],
        "value": _VALUE_NAMES[verdict.value],
        "plies": verdict.plies,
        "optimal": [
            game.move_text(move) for move in verdicts if verdicts[move].value == verdict.value
        ],
    }


def solve(game: str, *positions: str, to_move: str | None = None, **rules: Any) -> Report:
    """The exact value of each position. With none: of the start, and a count over all positions."""
    alak = _alak(game, rules)
    states = [alak.position(text, to_move) for text in positions] or [alak.start()]
    solver, counts = Solver(alak), None
    if not positions:
        values = solver.values(retrograde.all_positions(alak.size, alak.pieces))
        counts = {name: int(np.sum(values == value)) for value, name in _VALUE_NAMES.items()}
        counts["positions"] = len(values)
    solutions = [_solution(solver, state) for state in states]
    return Report(kind="solution", positions=solutions, counts=counts)


def grade_entrant(alak: Alak, player: Entrant, positions: int, seed: int, jobs: int) -> Report:
    with Roster(alak, [player]) as roster:
        solver, generator = Solver(alak), np.random.default_rng(seed)
        decisive = solver.decisive_positions()
        positions = min(positions, len(decisive))
        sample = generator.choice(decisive, positions, replace=False)

        def keeps_value(number: int) -> bool:
            state = alak.state_of(*sample[number])
            value = solver.verdict(state).value
            with roster.borrow(0) as candidate:
                candidate.new_game()
                state.play(candidate.choose(state, new_stream(seed, number)).move)
            advance(1)
            return solver.verdict(state).value == -value

        with (
            progress("positions", positions) as advance,
            closing(ordered_map(keeps_value, range(positions), jobs)) as results,
        ):
            kept = list(results)
    rate, interval = sum(kept) / positions, list(score_interval(kept))
    graded = Report(kind="grade", player=player.name, options=differences([player.options])[0])
    return Report(graded, positions=positions, optimal_rate=rate, interval=interval)


def grade(
    game: str,
    player: str | Spec,
    *,
    positions: int = 1000,
    seed: int = 0,
    jobs: int | None = None,
    **rules: Any,
) -> Report:
    """How often `player` keeps the exact value, in positions whose moves differ in value.

    A board that has fewer such `positions` than are asked for is graded on them all.
    """
    alak = _alak(game, rules)
    check_whole("`positions`", positions, 1, 500_000)
    graded = entrant(alak, player)
    return grade_entrant(alak, graded, positions, check_seed(seed), jobs_for([graded], jobs))
