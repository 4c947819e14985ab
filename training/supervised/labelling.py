"""Writes a dataset's games again, with what a network or any player thinks of each position."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa

from mcts.compiled.randomness import Stream, new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.support import interrupts
from mcts.support.errors import InputError
from training.arena.referee import Roster
from training.data import encoders, generator, shards
from training.data.dataset import StoredGames
from training.data.dataset_writer import DatasetWriter
from training.data.manifest import DATASET
from training.data.shards import GAMES, LABEL_COLUMNS, RECORD_COLUMNS, ROWS, Shard
from training.data.source import size_of, sizes_in
from training.models.own_model import OwnModel
from training.models.predicting import learned_heads
from training.models.stored_model import EveryHead, StoredModel
from training.models.tasks.prior import OUTCOME
from training.models.tasks.targets import valuation_in
from training.models.tasks.task import softmax
from training.supervised.stream import Replay
from training.support.claims import claim
from training.support.jobs import Jobs
from training.support.manifests import Manifest
from training.support.progress import log, progress

_OWN_RULES = "size", "komi"  # which each game has for itself
_NETWORK_CELLS_IN_A_TASK = 300_000

Labeller = Callable[[Game, Shard], pa.Table]  # gives `LABEL_COLUMNS` for the rows of one board


def label_columns(game: Game, is_legal: np.ndarray, logits: Mapping[str, np.ndarray]) -> pa.Table:
    """Return `LABEL_COLUMNS` from the logits of a network's heads."""
    policies = softmax(np.where(is_legal, logits["policy"], np.float32(-1e9))) * is_legal
    moves = np.broadcast_to(np.arange(game.move_count, dtype=np.int32), policies.shape)
    values = np.tanh(logits["value"][:, 0]) if "value" in logits else np.zeros(len(moves), "f4")
    found = shards.policy_columns(values, moves, policies)
    found = found if "value" in logits else found.drop_columns("value")
    if "score" in logits:
        points = logits["score"][:, 0] * np.float32(valuation_in(game).margin_scale)
        found = found.append_column("score", pa.array(points))
    if OUTCOME.name in logits:
        found = found.append_column("chances", shards.list_column(softmax(logits[OUTCOME.name])))
    if "ownership" in logits:
        owners = shards.in_percent(np.tanh(logits["ownership"]))
        found = found.append_column("ownership", shards.list_column(owners))
    return shards.conformed(found, LABEL_COLUMNS)


@dataclass
class ByNetwork:
    """Labels positions with a prior's own predictions, many at a time."""

    model: StoredModel | OwnModel
    runtime: str
    _idle: list[EveryHead] = field(default_factory=list)

    def planes(self, states: np.ndarray) -> np.ndarray:
        task = self.model.task
        assert task.encoding is not None
        return encoders.planes(task.game, task.encoding, states)

    def logits(self, planes: np.ndarray) -> dict[str, np.ndarray]:
        """Return each learned head's logits, from a network that no other thread is using."""
        try:
            network = self._idle.pop()
        except IndexError:
            network = learned_heads(self.model, self.runtime)
        found = network(planes)
        self._idle.append(network)
        return found

    def __call__(self, game: Game, shard: Shard) -> pa.Table:
        """All of a task's rows make one batch, which is large enough for a GPU."""
        if not len(shard.rows):
            return LABEL_COLUMNS.empty_table()
        replay = Replay(game, shard.games, shard.rows, shard.game_places(shard.rows))
        parts = [(self.planes(s), encoders.legal_masks(game, s)) for s, _ in replay.positions()]
        planes, is_legal = map(np.concatenate, zip(*parts, strict=True))
        return label_columns(game, is_legal, self.logits(planes))


@dataclass
class ByPlayer:
    """Labels each position with what a player makes of it. Every game has a random stream."""

    roster: Roster
    seed: int

    def __call__(self, game: Game, shard: Shard) -> pa.Table:
        thoughts, plies = [], shard.rows["ply"].to_numpy()
        places = shard.game_places(shard.rows)
        with self.roster.borrow(0) as player:
            for place, stored in enumerate(shard.games.to_pylist()):
                has_own_komi = stored["komi"] not in (None, game.rules.get("komi"))
                own = type(game)(**game.rules | {"komi": stored["komi"]}) if has_own_komi else game
                state, stream = own.start(), new_stream(self.seed, stored["game"])
                wanted, ply = set(plies[places == place].tolist()), 0
                player.new_game()
                for step in stored["steps"]:
                    if step >= 0 and ply in wanted:
                        interrupts.check()
                        thoughts.append(_opinion(player, state, stream))
                    ply += step >= 0
                    state.force(step)
        return pa.Table.from_pylist(thoughts, LABEL_COLUMNS)


def _opinion(player: Player, state: State, stream: Stream) -> dict[str, object]:
    """Return a row's labels. There are none after the end, or where the player gives up."""
    try:
        decision = None if state.is_over else player.explain(state, player.choose(state, stream))
    except Resigned:
        decision = None
    except Forfeit as error:
        raise InputError(
            f"the player broke down ({error}); the same command goes on from here"
        ) from None
    return shards.decision_row(decision, state.to_move) if decision else {}


def _shared_job(data: StoredGames) -> dict[str, object]:
    """Return what the datasets of a view must agree in, since one manifest will speak for all."""
    found = [
        {name: value for name, value in source.facts.rules.items() if name not in _OWN_RULES}
        | {"keep_quiet": source.quiet_share, "sampled": source.sampled_share}
        for source in data._sources
    ]
    for source, own in zip(data._sources, found, strict=True):
        if differences := [name for name in own | found[0] if own.get(name) != found[0].get(name)]:
            raise InputError(
                f"'{source.path}' differs from '{data._sources[0].path}' in "
                f"{', '.join(differences)}; label each into a folder of its own"
            )
    is_imported = any(source.is_imported for source in data._sources)
    return {"keep_quiet": found[0]["keep_quiet"], "imported": is_imported}


def _labelled(boards: Mapping[int, tuple[Game, Labeller]], shard: Shard) -> Shard:
    game, labeller = boards[sizes_in(shard.games)[0]]
    return Shard(shard.games, shards.with_columns(shard.rows, labeller(game, shard)))


def _cut(shard: Shard, starts: Sequence[int]) -> list[Shard]:
    """Return a shard in pieces, which begin with the games at these places."""
    bounds = [*starts, len(shard.games)]
    firsts = np.searchsorted(shard.game_places(shard.rows), bounds)
    spans = (itertools.starmap(np.arange, itertools.pairwise(each)) for each in (bounds, firsts))
    return [Shard(shard.games.take(a), shard.rows.take(b)) for a, b in zip(*spans, strict=True)]


def _to_label(data: StoredGames, game: Game, size: int, share: float, seed: int) -> Iterator[Shard]:
    """Yield the games, up to `size` at a time, in the steps that networks learn, and with a random
    `share` of their rows."""
    random = np.random.default_rng(seed)
    schemas = (source.shard(0, ()).games.schema for source in data._sources)
    names = {name for schema in schemas for name in schema.names}
    schema = pa.schema([*GAMES, *(each for each in RECORD_COLUMNS if each.name in names)])
    for source in data._sources:
        for shard in source.shards(ROWS.names):
            shard = source.on_board(game, shard) if source.is_spelled_for(game) else shard
            shard.games = shards.conformed(shard.games, schema)
            shard.rows = shard.rows.filter(random.random(len(shard.rows)) < share)
            yield from _cut(shard, range(0, len(shard.games), size))


def label(
    data: StoredGames,
    labellers: Mapping[Game, Labeller],
    name: str,
    identity: Sequence[object],
    folder: Path,
    jobs: Jobs,
    overwrite: bool = False,
    max_rows: int | None = None,
    seed: int = 0,
) -> None:
    """Write a labelled dataset, or go on with it. There is a labeller for each of `data._boards()`.

    The manifest gives their `name`, and their `identity` tells one job from another.
    """
    game, facts = next(iter(labellers)), data._facts
    job: Manifest = {"command": "label", "data": [source.fingerprint for source in data._sources]}
    job |= {"players": [name], "models": list(identity), **_shared_job(data)}
    share = min((max_rows or np.inf) / max(len(data), 1), 1)
    if (sampled := share * data._sources[0].sampled_share) < 1:
        job["sampled"] = sampled
    size, step = generator.SLOW_GAMES_IN_A_SHARD, generator.games_in_a_task(facts.games, jobs)
    if isinstance(labellers[game], ByNetwork):
        cells = math.ceil(game.cell_count * game.typical_plies * sampled)
        size, step = (
            max(most // cells, 1) for most in (generator.CELLS_IN_A_SHARD, _NETWORK_CELLS_IN_A_TASK)
        )
    with claim(DATASET, folder, job, overwrite) as (place, is_done):
        if is_done:
            log.info(f"'{folder}' already holds these labels.")
            return
        writer = DatasetWriter(place)
        with progress("games", facts.games) as advance:

            def due() -> Iterator[tuple[int, list[Shard]]]:
                for index, shard in enumerate(_to_label(data, game, size, share, seed)):
                    if writer.adopt(index):
                        advance(len(shard.games))
                        continue
                    changes = np.flatnonzero(np.diff(sizes_in(shard.games))) + 1
                    yield index, _cut(shard, sorted({*range(0, len(shard.games), step), *changes}))

            work = partial(_labelled, {size_of(each): (each, by) for each, by in labellers.items()})
            with closing(writer.fill(due(), work, jobs)) as pieces:
                for piece in pieces:
                    advance(len(cast(Shard, piece).games))
        counts: Manifest = {"played": facts.played or facts.games, "labelled_by": name}
        counts |= {"rows_by_size": facts.rows_by_size} if len(labellers) > 1 else {}
        writer.finish(job, game, players=facts.players, seed=facts.seed, **counts)
