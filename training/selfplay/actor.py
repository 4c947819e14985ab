"""One thread's share of the playing, and how its games become rows of a dataset."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from mcts.compiled.randomness import draw_below, new_stream, numpy_generator
from mcts.compiled.raw_memory import zeroed_rows
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.contract.records import value_for
from mcts.search.choosing import chosen_variants, combined
from mcts.search.evaluator import Evaluator, Predictor
from mcts.search.root import draw_noise
from mcts.search.settings import Settings
from mcts.search.tree import BYTES_PER_NODE, ROOT, new_tree
from mcts.search.variants.gumbel import VALUE_SCALE, Gumbel
from mcts.support import interrupts
from training.arena.openings import Start, played_on, random_opening
from training.arena.referee import GameLog
from training.data import generator, shards
from training.data.manifest import SELFPLAY
from training.models.own_model import OwnModel
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tasks.targets import CUT_OFF, valuation_in
from training.selfplay.curriculum import Board
from training.selfplay.settings import GUMBEL, SelfPlaySettings
from training.selfplay.stepping import ENDED, PLAYING, PROGRESS, VACANT, GameInPlay, Plan, advance

_NOISE_SHARE, _DECIDED = 0.25, 0.8
_BYTES_A_CHILD = 20  # of a search's findings and noise, kept until its game ends
_FINDINGS = "values", "moves", "visits", "policies"
_LEAVES_IN_A_CALL = 256
_GAMES_FOR_A_LIBRARY = 8  # whose networks, unlike compiled ones, gain from a batch


@dataclass
class Played:
    log: GameLog
    values: np.ndarray  # by ply
    moves: np.ndarray  # by ply and candidate, like the next two
    visits: np.ndarray
    policies: np.ndarray
    number: int  # of its random stream
    cells: int  # of its board
    komi: float | None


class Style(NamedTuple):
    """How an actor plays."""

    search: Settings
    seed: int
    openings: range  # the numbers of random plies that a game may begin with
    cutoff: int  # the plies after those, at which a game is scored as it stands
    parallel_games: int
    sampled_plies: int  # before this ply, a search without Gumbel noise draws its move
    hurries: bool  # in a decided game, most moves get no search

    @classmethod
    def of_run(cls, game: Game, settings: SelfPlaySettings) -> Self:
        is_gumbel, variants = settings.search == GUMBEL, settings.variants or ()
        search = Settings(
            settings.sims,
            uses_priors=True,
            reuses_tree=False,
            temperature=1.0,
            noise=0.0 if is_gumbel else _NOISE_SHARE,
            uses_gumbel=is_gumbel,
            solves="solver" in variants,
            transposes="transpositions" in variants,
        )
        lengths = range(settings.openings + 1), settings.cutoff
        return cls(
            search,
            settings.seed,
            *lengths,
            settings.parallel_games,
            game.typical_plies // 4,
            game.has_score,
        )

    def sizes(self, game: Game) -> tuple[int, int]:
        """Return the most plies of a game, and the most nodes of its tree."""
        plies = min(self.openings[-1] + self.cutoff, game.max_plies)
        return plies, 1 + ((self.search.simulations or 0) + 1) * game.most_legal_moves

    def bytes_a_game(self, game: Game) -> int:
        plies, nodes = self.sizes(game)
        return nodes * BYTES_PER_NODE + plies * game.most_legal_moves * _BYTES_A_CHILD


class Actor:
    """Keeps up to `style.parallel_games` going. Each game has a random stream of its own."""

    def __init__(
        self,
        task: Prior,
        style: Style,
        network: Predictor,
        purpose: int,
        start: Start | None = None,
    ) -> None:
        """`purpose` sets its streams apart from those of other actors with the same seed."""
        self._game = game = task.game
        self._style, self._purpose, self._endless = style, purpose, itertools.count()
        count, (plies, nodes), search = style.parallel_games, style.sizes(game), style.search
        self.evaluator, self._scratch = (
            Evaluator(game, task.encoding, network, count),
            game.scratch(),
        )
        self._variants = [zeroed_rows(each, count) for each in chosen_variants(game, search, nodes)]
        by_child, rule = (count, plies, game.most_legal_moves), search.rule(game)
        self._games = GameInPlay(
            np.zeros((count, 1), PROGRESS),
            np.zeros((count, 2), game.dtype),
            np.zeros((count, 1), np.uint64),
            zeroed_rows(new_tree(game, nodes), count),
            combined(self._variants),
            *(np.zeros((count, plies), kind) for kind in (np.int32, np.float32)),
            *(np.zeros(by_child, kind) for kind in (np.int32, np.int32, np.float32, np.float64)),
        )
        self._plan = Plan(
            search.simulations or 0,
            float(search.noise),
            sampled_plies=0 if search.uses_gumbel else style.sampled_plies,
            temperature=float(search.temperature),
            rule=rule,
            # A beginner that may pass learns to stop at once and win by komi, and little else.
            early_rule=rule._replace(breadth=verbs.CASUAL),
            early_plies=game.typical_plies // 2 if game.pass_move is not None else 0,
            decided=_DECIDED if style.hurries else 2.0,
            valuation=valuation_in(game),
        )
        self.set_effort(self._plan.simulations, VALUE_SCALE)
        self._start = start
        self._numbers, self._firsts = [0] * count, [game.start()] * count  # by slot

    def set_effort(self, simulations: int, value_scale: float) -> None:
        self._plan = self._plan._replace(simulations=simulations)
        for variant in self._variants:
            if isinstance(variant, Gumbel):
                variant.plan(simulations, value_scale)

    def _begin(self, slot: int, number: int, purpose: int) -> None:
        game, games, style = self._game, self._games, self._style
        stream, self._numbers[slot] = new_stream(style.seed, number, purpose), number
        first = self._start(game, numpy_generator(stream)) if self._start else game.start()
        state = played_on(
            first.copy(), style.openings[draw_below(stream, len(style.openings))], stream
        )
        self._firsts[slot], state = first, first if state.is_over else state
        if self._plan.noise_share:
            games.noise[slot] = draw_noise(game, numpy_generator(stream), *games.noise.shape[1:])
        ply = len(state.moves)
        games.progress[slot] = ply, min(ply + style.cutoff, games.steps.shape[1]), PLAYING, 1
        games.states[slot, :1].view(np.uint8)[:] = np.frombuffer(state.record, np.uint8)
        games.stream[slot], games.steps[slot, :ply] = stream, state.moves
        games.visits[slot] = games.policies[slot] = games.tree.visits[slot, ROOT] = 0

    def _finish(self, slot: int) -> Played:
        game, games = self._game, self._games
        plies, state = int(games.progress["ply"][slot, 0]), game.start()
        state.record, games.progress["stage"][slot] = games.states[slot, 0], VACANT
        result = int(np.sign(value_for(state.record, 0)))
        ending = game.ending(plies, result) if state.is_over else CUT_OFF
        first = self._firsts[slot]
        steps = first.steps + games.steps[slot, :plies].tolist()
        found = {name: getattr(games, name)[slot, :plies].copy() for name in _FINDINGS}
        return Played(
            GameLog(steps, result, ending, (SELFPLAY, SELFPLAY), state.margin),
            number=self._numbers[slot],
            cells=game.cell_count,
            komi=first.game.rules.get("komi"),
            **found,
        )

    def _slots(self, stage: int) -> list[int]:
        return np.flatnonzero(self._games.progress["stage"] == stage).tolist()

    def _step(self, numbers: Iterator[int], purpose: int) -> list[Played]:
        """Begin games in the vacant slots, play on a little, and return those that ended."""
        for slot, number in zip(self._slots(VACANT), numbers, strict=False):
            self._begin(slot, number, purpose)
        evaluator, batches = self.evaluator, max(_LEAVES_IN_A_CALL // len(self._numbers), 1)
        arguments = self._games, self._plan, evaluator.batch, self._scratch, evaluator.compiled
        ended = advance(*arguments, batches)
        if evaluator.compiled is None:
            evaluator.run()
        return list(map(self._finish, self._slots(ENDED))) if ended else []

    def play(self, seconds: float) -> list[Played]:
        """Play for about this long, and return the games that ended."""
        deadline, played = time.perf_counter() + seconds, []
        while True:
            played += self._step(self._endless, self._purpose)
            if time.perf_counter() >= deadline:
                return played

    def play_out(self, numbers: Sequence[int]) -> list[Played]:
        """Play the games of these numbers to their ends. Any actor would play them alike."""
        played, waiting = list[Played](), iter(numbers)
        while len(played) < len(numbers):
            interrupts.check()
            played += self._step(waiting, 0)
        return sorted(played, key=lambda each: each.number)


def shard_of(
    game: Game, played: Sequence[Played], numbers: Sequence[int], source: str = SELFPLAY
) -> shards.Shard:
    logs, komi = [each.log for each in played], [each.komi for each in played]
    games = shards.logged_games(game, numbers, logs, source=source, komi=komi)
    values, moves, visits, policies = (
        np.concatenate([getattr(each, name) for each in played]) for name in _FINDINGS
    )
    columns = shards.policy_columns(values, moves, policies, visits if visits.any() else None)
    return shards.Shard(games, shards.with_columns(shards.rows_table(game, games), columns))


def warm_up(board: Board, network: Predictor) -> shards.Shard:
    """Have all of this module's kernels compiled, by one brief game."""
    task, settings, _ = board
    brief = Style.of_run(
        task.game, replace(settings, parallel_games=1, openings=0, cutoff=2, sims=2)
    )
    random_opening(task.game, 1, new_stream(0))
    return shard_of(task.game, Actor(task, brief, network, 0).play_out([0]), [0])


@dataclass
class InStep:
    """Plays a dataset's games as a run's actors would, but to the end, and with a given search."""

    model: StoredModel | OwnModel
    runtime: str
    search: Settings
    name: str
    _idle: list[Actor] = field(default_factory=list)

    def _actor(self, plan: generator.Plan) -> Actor:
        task, plies = self.model.task, plan.openings or 0
        assert isinstance(task, Prior)
        network, game = self.model.network(self.runtime), task.game
        count = getattr(network, "rows_at_once", _GAMES_FOR_A_LIBRARY)
        sampled = game.max_plies if self.search.temperature else 0
        style = Style(
            self.search, plan.seed, range(plies, plies + 1), game.max_plies, count, sampled, False
        )
        return Actor(task, style, network, 0, plan.start)

    def __call__(self, plan: generator.Plan, numbers: range) -> shards.Shard:
        try:
            actor = self._idle.pop()
        except IndexError:
            actor = self._actor(plan)
        played = actor.play_out(numbers)
        self._idle.append(actor)
        for each in played:
            each.log.players = self.name, self.name
        return shard_of(self.model.task.game, played, numbers, generator.GENERATED)

    @property
    def playing(self) -> generator.Playing:
        return generator.Playing(self, not (self.search.temperature or self.search.noise), True)
