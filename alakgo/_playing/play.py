"""Seats the players of one game in the terminal."""

import functools
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from msgspec import Struct

from alakgo._arguments import seed_or_random
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._players.tuning import chosen_player
from alakgo._playing.terminal import Files, Seats, TerminalGame, ask_number, is_at_terminal
from alakgo._profile import profile_of
from alakgo._report import Report
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game
from mcts.players.player import Player
from training.arena.played_game import verdict
from training.support.manifests import Rules

_MOST_ASKED_PLAYOUTS = 100_000


class Seating(NamedTuple):
    first: Any
    second: Any  # None for the game's default
    sims: int | None
    time: float | None
    move_timeout: float
    resign_below: float


class GameResult(Struct, tag_field="kind", tag="game"):
    players: list[str]
    moves: list[str]
    result: int | None
    margin: float | None
    ending: str
    verdict: str

    def __str__(self) -> str:
        return self.verdict


def _ask_for_budget(game: Game, named: list[Spec | None]) -> int | None:
    """Ask for the simulations, if a player takes some and names none."""
    for each in named:
        if each is None or (each.searches and not each.has_budget):
            usual = chosen_player(game, each)["sims"]
            return ask_number("Playouts a move", usual, 1, _MOST_ASKED_PLAYOUTS)
    return None


def _seats(stack: ExitStack, game: Game, specs: list[Spec], seating: Seating) -> Seats:
    def build(spec: Spec) -> Player:
        recipe = entrant(game, spec, seating.move_timeout, may_ponder=True, leaves_dead_stones=True)
        player = stack.enter_context(closing(recipe.build()))
        if spec.is_outside:
            player.warm_up(game)  # which refuses one that cannot start
        return player

    players = [None if spec.name == "human" else build(spec) for spec in specs]
    adviser = functools.cache(lambda: build(chosen_player(game, None)))
    return Seats(players, (specs[0].label, specs[1].label), adviser, seating.resign_below)


def play(
    name: str, rules: Rules, seating: Seating, files: Files, seed: int | None, verbose: bool
) -> Report:
    named = [parse(seating.first), None if seating.second is None else parse(seating.second)]
    terminal = profile_of(name).terminal() or TerminalGame
    (state, save), sims = terminal.begin(name, rules, files), seating.sims
    if terminal.asks_for_budget and is_at_terminal() and sims is None and seating.time is None:
        sims = _ask_for_budget(state.game, named)
    specs = [chosen_player(state.game, each, sims, seating.time) for each in named]
    with ExitStack() as stack:
        seats, stream = _seats(stack, state.game, specs, seating), new_stream(seed_or_random(seed))
        log = terminal(state, seats, stream, verbose, save, files.save).run()
    moves = [state.game.move_text(step) for step in log.steps if step >= 0]
    end = log.result, log.margin, log.ending, verdict(state.game, log)
    return Report(GameResult(list(seats.names), moves, *end))
