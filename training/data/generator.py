"""Plays games into a dataset, a shard at a time."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as compute

from mcts.compiled.jit import Array, Record, kernel, signed
from mcts.compiled.randomness import Stream, fraction, new_stream, reseed
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.players.player import PolicyPlayer
from mcts.players.searching import SearchPlayer
from mcts.search.playouts import Policy, pick_move
from mcts.support import interrupts
from mcts.support.errors import check_whole
from training.arena.openings import plies_for, random_opening
from training.arena.referee import Entrant, GameLog, Roster
from training.data import shards
from training.data.dataset_writer import DatasetWriter, Encoded, encode
from training.data.manifest import DATASET
from training.support.claims import claim
from training.support.jobs import Jobs
from training.support.progress import log as messages
from training.support.progress import progress

_PLAYING, _THINNING = 0, 1  # what a game's random streams are for
_CELLS_IN_A_SHARD = 2_000_000
_REFEREED_GAMES_IN_A_SHARD = 100
_MOST_SHARDS = 500_000  # that a manifest can list


@dataclass(frozen=True)
class Plan:
    """Everything, beside the game and its players, that decides a dataset's rows."""

    games: int
    seed: int = 0
    openings: int | None = None  # random plies first; None: only for deterministic players
    decisive_only: bool = False
    keep_quiet: float = 1.0  # the share of the moves without a kill that get a row


@kernel
def _play_games(
    policy: Policy,
    start: Record,
    state: Record,
    stream: Stream,
    moves: Array,
    seed: int,
    openings: int,
    numbers: Array,
    steps: Array,
    facts: Array,
) -> int:
    """Play one game for each number, and note its length, result and margin in `facts`."""
    written = 0
    for index in range(len(numbers)):
        reseed(stream, seed, numbers[index], _PLAYING)
        verbs.copy_state(state, start)
        plies = 0
        while not verbs.is_over(state):
            if plies < openings:
                move = verbs.random_move(state, stream, moves)
            else:
                move = pick_move(policy, state, stream, moves)
            verbs.play(state, signed(move))
            steps[written + plies] = move
            plies += 1
        written += plies
        facts[index, 0] = plies
        facts[index, 1] = verbs.value_for(state, 0)
        facts[index, 2] = verbs.margin(state)
    return written


def compiled_games(game: Game, policy: Policy, name: str, plan: Plan, numbers: range) -> pa.Table:
    """The same games as the referee would get from two `PolicyPlayer`s, with no Python a move."""
    steps = np.empty(len(numbers) * game.max_plies, np.int32)
    facts = np.empty((len(numbers), 3))
    written = _play_games(
        *(
            policy,
            game.initial_record(),
            game.initial_record(),
            new_stream(0),
            game.scratch().moves,
        ),
        *(plan.seed, plan.openings or 0, np.arange(numbers.start, numbers.stop), steps, facts),
    )
    lengths, results = facts[:, 0].astype(np.int32), facts[:, 1].astype(np.int8)
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return shards.games_table(
        game,
        numbers,
        first_player=name,
        second_player=name,
        result=results,
        margin=facts[:, 2] if game.has_score else None,
        ending=list(map(game.ending, lengths.tolist(), results.tolist())),
        source="generated",
        steps=pa.ListArray.from_arrays(offsets, steps[:written]),
    )


@kernel
def _draw_for_rows(stream: Stream, seed: int, games: Array, draws: Array) -> None:
    for row in range(len(games)):
        if row == 0 or games[row] != games[row - 1]:
            reseed(stream, seed, games[row], _THINNING)
        draws[row] = fraction(stream)


def _filtered(plan: Plan, games: pa.Table, rows: pa.Table) -> shards.Shard:
    if plan.keep_quiet < 1:
        draws = np.empty(len(rows))
        _draw_for_rows(new_stream(0), plan.seed, np.array(rows["game"]), draws)
        rows = rows.filter((rows["kills"].to_numpy() > 0) | (draws < plan.keep_quiet))
    if plan.decisive_only:
        games = games.filter(compute.field("result") != 0)
        rows = rows.filter(compute.field("outcome") != 0)
    return shards.Shard(games, rows)


def _has_policy(roster: Roster) -> bool:
    """Whether a player's visits follow Gumbel search's schedule, and so are no policy to learn."""
    return any(isinstance(one, SearchPlayer) and one.settings.uses_gumbel for one in roster.samples)


def generate(
    game: Game, entrants: Sequence[Entrant], plan: Plan, folder: Path, jobs: Jobs, overwrite: bool
) -> None:
    """`entrants` is one player for both sides, or two that take turns to move first."""
    names = [entrant.name for entrant in entrants]
    job: dict[str, Any] = {"command": "generate", "game": game.name, "rules": game.rules}
    job |= {"players": names, "models": [entrant.identity for entrant in entrants], **asdict(plan)}
    with Roster(game, entrants) as roster, ExitStack() as stack:
        is_compiled = len(entrants) == 1 and isinstance(roster.samples[0], PolicyPlayer)
        size = _REFEREED_GAMES_IN_A_SHARD
        if is_compiled:
            size = max(_CELLS_IN_A_SHARD // (game.typical_plies * game.cell_count), 1)
        check_whole("`games`, for one such dataset,", plan.games, 1, size * _MOST_SHARDS)
        job |= {"policy": True} if _has_policy(roster) else {}
        folder, is_done = stack.enter_context(claim(DATASET, folder, job, overwrite))
        if is_done:
            return
        if plan.openings is None and all(player.is_deterministic for player in roster.samples):
            plan = replace(plan, openings=plies_for(game, plan.games))
        writer = DatasetWriter(folder)
        parts = {
            index: range(first, min(first + size, plan.games))
            for index, first in enumerate(range(0, plan.games, size))
            if not writer.adopt(index)
        }
        with progress("games", sum(map(len, parts.values()))) as advance:
            write_shards = _write_compiled if is_compiled else _write_refereed
            write_shards(roster, plan, parts, writer, jobs, advance)
        writer.finish(job, game, players=names, seed=plan.seed, played=plan.games)


def _compiled_shard(roster: Roster, plan: Plan, numbers: range) -> Encoded:
    """Playing, replaying and Parquet all run outside the GIL."""
    game = roster.game
    with roster.borrow(0) as player:
        assert isinstance(player, PolicyPlayer)
        games = compiled_games(game, player.policy, roster.entrants[0].name, plan, numbers)
    interrupts.check()
    return encode(_filtered(plan, games, shards.rows_table(game, games)))


def _write_compiled(
    roster: Roster,
    plan: Plan,
    parts: dict[int, range],
    writer: DatasetWriter,
    jobs: Jobs,
    advance: Callable[[int], None],
) -> None:
    """A task is a whole shard."""
    with closing(jobs.map(partial(_compiled_shard, roster, plan), parts.values())) as made:
        for (index, numbers), shard in zip(parts.items(), made, strict=True):
            writer.write(index, shard)
            advance(len(numbers))


def _refereed_game(
    roster: Roster, plan: Plan, has_search: bool, has_policy: bool, number: int
) -> tuple[GameLog, pa.Table | None]:
    stream = new_stream(plan.seed, number, _PLAYING)
    first, second = (seat % len(roster.entrants) for seat in (number, number + 1))
    opening = random_opening(roster.game, plan.openings or 0, stream)
    log = roster.play(opening, first, second, stream)
    if log.is_forfeit:  # a breakdown says nothing of who was winning
        log.result = None
    searches = shards.search_columns(log, has_policy) if has_search else None
    log.decisions = {}
    return log, searches


def _write_refereed(
    roster: Roster,
    plan: Plan,
    parts: dict[int, range],
    writer: DatasetWriter,
    jobs: Jobs,
    advance: Callable[[int], None],
) -> None:
    """A task is one game, so that even a few slow games use every core."""
    game = roster.game
    has_search = any(isinstance(player, SearchPlayer) for player in roster.samples)
    play = partial(_refereed_game, roster, plan, has_search, _has_policy(roster))
    with closing(jobs.map(play, itertools.chain(*parts.values()))) as played:
        for index, numbers in parts.items():
            logs, searches = list[GameLog](), []
            for log, found in itertools.islice(played, len(numbers)):
                if log.is_forfeit:
                    messages.warning(f"game {numbers[len(logs)]} has no outcome: {log.ending}")
                logs.append(log)
                searches.append(found)
                advance(1)
            games = shards.logged_games(game, numbers, logs, source="generated")
            rows = shards.rows_table(game, games)
            if has_search:
                columns = pa.concat_tables(searches).combine_chunks()
                for name in columns.column_names:
                    rows = rows.append_column(name, columns[name])
            writer.write(index, encode(_filtered(plan, games, rows)))
