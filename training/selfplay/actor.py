"""One thread's share of the playing, and how its games become rows of a dataset."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mcts.compiled.randomness import draw_below, new_stream, numpy_generator
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.contract.records import value_for
from mcts.search.driver import DIRICHLET_TOTAL
from mcts.search.evaluator import Evaluator, Predictor
from mcts.search.settings import Settings
from mcts.search.simulation import NO_LEAF
from mcts.search.tree import Tree, clear, new_forest
from training.arena.openings import random_opening
from training.arena.referee import GameLog
from training.data import shards
from training.data.dataset import SELFPLAY
from training.selfplay.settings import GUMBEL, SelfPlaySettings
from training.selfplay.stepping import PROGRESS, Games, Plan, advance
from training.selfplay.values import CUT_OFF, worth_in

_VALUE_SCALE, _NOISE_SHARE = 1.2, 0.25
_DECIDED = 0.8
_MOST_DRAWN_MOVES = 16
_LEAST_STORED_SHARE = 1e-3  # of the policy, for a move without visits


@dataclass
class Played:
    log: GameLog
    values: np.ndarray  # by ply
    moves: np.ndarray  # by ply and candidate, like the next two
    visits: np.ndarray
    policies: np.ndarray


def make_plan(
    game: Game, settings: SelfPlaySettings, simulations: int, boldness: float = 1.0
) -> Plan:
    rule = Settings(uses_priors=True).rule(game)
    return Plan(
        is_gumbel=settings.search == GUMBEL,
        simulations=simulations,
        width=min(max(simulations // 2, 2), _MOST_DRAWN_MOVES),
        value_scale=_VALUE_SCALE * boldness,
        noise_share=_NOISE_SHARE,
        hot_plies=game.typical_plies // 4,
        rule=rule,
        # A beginner that may pass learns to stop at once and win by komi, and little else.
        early_rule=rule._replace(breadth=verbs.CASUAL),
        early_plies=game.typical_plies // 2 if game.pass_move is not None else 0,
        decided=_DECIDED if game.has_score else 2.0,
        worth=worth_in(game),
    )


class Actor:
    """Keeps `settings.parallel_games` going. Each game has a random stream of its own."""

    def __init__(
        self,
        game: Game,
        settings: SelfPlaySettings,
        encoding: Encoding,
        network: Predictor,
        lot: int,
    ) -> None:
        """`lot` sets its streams apart from those of other actors with the same seed."""
        self._game, self._settings, self._lot, self._begun = game, settings, lot, 0
        count, plies = settings.parallel_games, settings.longest_game(game)
        self.evaluator = Evaluator(game, encoding, network, count)
        self._forest = new_forest(game, settings.nodes(game), count)
        self._moves = game.scratch().moves
        by_child = count, plies, game.most_legal_moves
        self._games = Games(
            progress=np.zeros(count, PROGRESS),
            roots=np.zeros(count, game.dtype),
            leaves=np.zeros(count, game.dtype),
            streams=np.zeros((count, 1), np.uint64),
            steps=np.zeros((count, plies), np.int32),
            values=np.zeros((count, plies), np.float32),
            moves=np.zeros(by_child, np.int32),
            visits=np.zeros(by_child, np.int32),
            policies=np.zeros(by_child, np.float32),
            noise=np.zeros(by_child, np.float32),
        )
        for slot in range(count):
            self._begin(slot)

    def _begin(self, slot: int) -> None:
        game, games, settings = self._game, self._games, self._settings
        stream = new_stream(settings.seed, self._begun, self._lot)
        self._begun += 1
        state = random_opening(game, draw_below(stream, settings.openings + 1), stream)
        if state.is_over:
            state = game.start()
        ply, generator, shape = len(state.steps), numpy_generator(stream), games.noise.shape[1:]
        last_ply = min(ply + settings.cutoff, games.steps.shape[1])
        games.progress[slot] = ply, last_ply, True, NO_LEAF, 0, 0.0
        games.roots[slot : slot + 1].view(np.uint8)[:] = np.frombuffer(state.record, np.uint8)
        games.streams[slot], games.steps[slot, :ply] = stream, state.steps
        games.visits[slot] = games.policies[slot] = 0
        if settings.search == GUMBEL:
            games.noise[slot] = generator.gumbel(size=shape)
        else:
            games.noise[slot] = generator.gamma(
                DIRICHLET_TOTAL / game.typical_legal_moves, size=shape
            )
        clear(Tree(*(field[slot] for field in self._forest)), state.to_move)

    def _finish(self, slot: int) -> Played:
        game, games = self._game, self._games
        plies, state = int(games.progress["ply"][slot]), game.start()
        state.record = games.roots[slot]
        result = int(np.sign(value_for(state.record, 0)))
        ending = game.ending(plies, result) if state.is_over else CUT_OFF
        steps = games.steps[slot, :plies].tolist()
        found = games.values, games.moves, games.visits, games.policies
        return Played(
            GameLog(steps, result, ending, (SELFPLAY, SELFPLAY), state.margin),
            *(each[slot, :plies].copy() for each in found),
        )

    def play(self, plan: Plan, seconds: float) -> list[Played]:
        """Play for about this long, and return the games that ended."""
        deadline, played = time.perf_counter() + seconds, []
        while True:
            if advance(self._forest, self._games, plan, self.evaluator.desk, self._moves):
                for slot in np.flatnonzero(self._games.progress["is_playing"] == 0).tolist():
                    played.append(self._finish(slot))
                    self._begin(slot)
            self.evaluator.reply()
            if time.perf_counter() >= deadline:
                return played


def _search_columns(played: Sequence[Played]) -> dict[str, pa.Array]:
    values, moves, visits, policies = (
        np.concatenate([getattr(each, name) for each in played])
        for name in ("values", "moves", "visits", "policies")
    )
    rows, places = np.nonzero((visits > 0) | (policies > _LEAST_STORED_SHARE))
    order = np.lexsort((-policies[rows, places], -visits[rows, places], rows))
    rows, places = rows[order], places[order]
    offsets = np.searchsorted(rows, np.arange(len(values) + 1)).astype(np.int32)
    is_unsearched = np.diff(offsets) == 0
    lists = {"candidates": moves, "visits": visits, "policy": policies}
    return {"value": pa.array(values, mask=is_unsearched)} | {
        name: pa.ListArray.from_arrays(offsets, found[rows, places], mask=pa.array(is_unsearched))
        for name, found in lists.items()
    }


def shard_of(game: Game, played: Sequence[Played], first_number: int) -> shards.Shard:
    numbers = range(first_number, first_number + len(played))
    games = shards.logged_games(game, numbers, [each.log for each in played], source=SELFPLAY)
    rows = shards.rows_table(game, games)
    for name, column in _search_columns(played).items():
        rows = rows.append_column(name, column)
    return shards.Shard(games, rows)


def warm_up(game: Game, settings: SelfPlaySettings, encoding: Encoding) -> shards.Shard:
    """Have all of this module's kernels compiled, by one brief game with no network."""
    brief = replace(settings, parallel_games=1, openings=0, cutoff=2, sims=2)
    actor = Actor(game, brief, encoding, lambda _: np.zeros((1, game.move_count + 1)), 0)
    random_opening(game, 1, new_stream(0))
    while not (played := actor.play(make_plan(game, brief, 2), 0)):
        pass
    return shard_of(game, played, 0)
