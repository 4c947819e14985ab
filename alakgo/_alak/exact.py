"""Asks Alak's exact solver for the values of positions, and for the grades of players."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from alak import retrograde
from alak.game import Alak
from alak.solver import Solver
from alakgo._games import make_game
from alakgo._results.matches import Grade
from alakgo._results.tables import number, table
from mcts.compiled.randomness import new_stream
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.support.errors import InputError
from training.arena.intervals import score_interval
from training.arena.referee import Entrant, ask_about_each
from training.arena.results import differences
from training.support.manifests import Rules

_VALUE_NAMES = {1: "win", 0: "draw", -1: "loss"}


class SolvedPosition(Struct):
    position: str
    to_move: str
    value: str
    plies: int | None
    optimal: list[str]


class Solution(Struct, tag_field="kind", tag="solution"):
    positions: list[SolvedPosition]
    counts: dict[str, int] | None  # of all positions, and of those with each value

    def __str__(self) -> str:
        rows = (
            [
                each.position,
                each.to_move,
                each.value,
                number(each.plies, "d"),
                " ".join(each.optimal),
            ]
            for each in self.positions
        )
        text = table(
            ["position", "to move", "value", "plies", "moves that keep the value"], rows, 5
        )
        if self.counts:
            text += "\n\nOf all {positions:,} positions the player to move ".format(**self.counts)
            text += "wins {win:,}, draws {draw:,} and loses {loss:,}.".format(**self.counts)
        return text


def solvable_game(game: str, rules: Rules) -> Alak:
    if not isinstance(chosen := make_game(game, **rules), Alak):
        raise InputError(f"'{game}' has no exact solver; only alak has")
    return chosen


def _solved(solver: Solver, state: State) -> SolvedPosition:
    game, verdict, verdicts = solver.game, solver.verdict(state), solver.move_verdicts(state)
    optimal = [game.move_text(move) for move in verdicts if verdicts[move].value == verdict.value]
    side, value = game.player_names[state.to_move], _VALUE_NAMES[verdict.value]
    return SolvedPosition(game.board_text(state), side, value, verdict.plies, optimal)


def solve(alak: Alak, positions: Sequence[str], to_move: str | None) -> Solution:
    states = [alak.position(text, to_move) for text in positions] or [alak.start()]
    solver, counts = Solver(alak), None
    if not positions:
        values = solver.values(retrograde.all_positions(alak.size, alak.pieces))
        counts = {name: int(np.sum(values == value)) for value, name in _VALUE_NAMES.items()}
        counts["positions"] = len(values)
    return Solution([_solved(solver, state) for state in states], counts)


def grade(alak: Alak, player: Entrant, positions: int, seed: int, jobs: int | None) -> Grade:
    solver, generator = Solver(alak), np.random.default_rng(seed)
    decisive = solver.decisive_positions()
    sample = generator.choice(decisive, positions := min(positions, len(decisive)), replace=False)

    def keeps_value(candidate: Player, number: int) -> bool:
        state = alak.state_of(*sample[number])
        value = solver.verdict(state).value
        state.play(candidate.choose(state, new_stream(seed, number)).move)
        return solver.verdict(state).value == -value

    kept = ask_about_each(alak, player, keeps_value, positions, jobs)
    return Grade(
        player=player.name,
        options=differences([player.options])[0],
        positions=positions,
        optimal_rate=sum(kept) / positions,
        interval=list(score_interval(kept)),
    )
