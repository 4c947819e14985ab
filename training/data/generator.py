"""Plays games into a dataset, a shard at a time."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mcts.compiled.jit import Array, Record, kernel, signed
from mcts.compiled.randomness import Stream, fraction, new_stream, numpy_generator, reseed
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.players.player import PolicyPlayer
from mcts.players.searching import SearchPlayer
from mcts.search.playouts import Policy, pick_move
from mcts.support import interrupts
from mcts.support.errors import check_whole
from training.arena.openings import Start, played_on, plies_for
from training.arena.referee import Entrant, Roster
from training.data import shards
from training.data.dataset_writer import DatasetWriter, Encoded, encode
from training.data.manifest import DATASET
from training.data.shards import Shard
from training.support.claims import claim
from training.support.jobs import Jobs
from training.support.manifests import Manifest
from training.support.progress import log as messages
from training.support.progress import progress

_PLAYING, _THINNING = 0, 1  # what a game's random streams are for
CELLS_IN_A_SHARD, SLOW_GAMES_IN_A_SHARD = 2_000_000, 100
_MOST_SHARDS = 500_000  # that a manifest can list
_TASKS_A_JOB, _MOST_IN_A_TASK = 16, 20
GENERATED = "generated"  # as the source of a game


@dataclass(frozen=True)
class Plan:
    """Everything, beside the game and its players, that decides a dataset's rows."""

    games: int
    seed: int = 0
    openings: int | None = None  # random plies first; None: only for deterministic players
    decisive_only: bool = False
    keep_quiet: float = 1.0  # the share of the moves without a kill that get a row
    start: Start | None = None  # gives each game a first position of its own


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
        source=GENERATED,
        steps=pa.ListArray.from_arrays(offsets, steps[:written]),
    )


@kernel
def _draw_for_rows(stream: Stream, seed: int, games: Array, draws: Array) -> None:
    for row in range(len(games)):
        if row == 0 or games[row] != games[row - 1]:
            reseed(stream, seed, games[row], _THINNING)
        draws[row] = fraction(stream)


def _filtered(plan: Plan, shard: Shard) -> Shard:
    if plan.keep_quiet < 1:
        rows, draws = shard.rows, np.empty(len(shard.rows))
        _draw_for_rows(new_stream(0), plan.seed, np.array(rows["game"]), draws)
        shard.rows = rows.filter((rows["kills"].to_numpy() > 0) | (draws < plan.keep_quiet))
    return (
        shard.only(shard.games["result"].fill_null(0).to_numpy() != 0)
        if plan.decisive_only
        else shard
    )


class Playing(NamedTuple):
    """A way to play numbered games."""

    play: Callable[[Plan, range], Shard]
    is_deterministic: bool
    has_policy: bool  # its rows have that column
    quick_games: int = 0  # in a shard, if they are so quick that a whole shard is one task
    is_labelled: bool = False  # its rows have all that its player thinks, as after `label`


def _by_compiled_policy(roster: Roster, plan: Plan, numbers: range) -> Shard:
    with roster.borrow(0) as player:
        assert isinstance(player, PolicyPlayer)
        games = compiled_games(roster.game, player.policy, roster.entrants[0].name, plan, numbers)
    interrupts.check()
    return Shard(games, shards.rows_table(roster.game, games))


def _by_referee(roster: Roster, columns: pa.Schema | None, plan: Plan, numbers: range) -> Shard:
    game, logs, thoughts, komi = roster.game, [], [], []
    for number in numbers:
        stream = new_stream(plan.seed, number, _PLAYING)
        first, second = (seat % len(roster.entrants) for seat in (number, number + 1))
        state = plan.start(game, numpy_generator(stream)) if plan.start else game.start()
        komi.append(played_on(state, plan.openings or 0, stream).game.rules.get("komi"))
        logs.append(log := roster.play(state, first, second, stream))
        if log.is_forfeit:  # a breakdown says nothing of who was winning
            log.result = None
        decisions = map(log.decisions.get, range(len(state.moves)) if columns else ())
        thoughts += [
            shards.decision_row(d, 0) if d and shards.has_opinion(d) else {} for d in decisions
        ]
    games = shards.logged_games(game, numbers, logs, source=GENERATED, komi=komi)
    rows = shards.rows_table(game, games)
    return Shard(
        games,
        shards.with_columns(rows, pa.Table.from_pylist(thoughts, columns)) if columns else rows,
    )


def with_roster(
    roster: Roster,
    has_network_policy: bool = False,
    is_varied: bool = False,
) -> Playing:
    """Return how any players play: in compiled code if they can, and else before the referee."""
    game, players = roster.game, roster.samples
    is_deterministic = all(player.is_deterministic for player in players)
    if len(players) == 1 and isinstance(players[0], PolicyPlayer) and not is_varied:
        games = max(CELLS_IN_A_SHARD // (game.typical_plies * game.cell_count), 1)
        return Playing(partial(_by_compiled_policy, roster), is_deterministic, False, games)
    searches = [player.settings for player in players if isinstance(player, SearchPlayer)]
    # The visits of a Gumbel search follow its schedule, and so are no policy to learn.
    has_policy = has_network_policy or any(each.uses_gumbel for each in searches)
    columns = shards.POLICY_COLUMNS if has_policy else shards.SEARCH_COLUMNS if searches else None
    return Playing(partial(_by_referee, roster, columns), is_deterministic, has_policy)


def _piece(playing: Playing, plan: Plan, numbers: range) -> Shard | Encoded:
    shard = _filtered(plan, playing.play(plan, numbers))
    return encode(shard) if playing.quick_games else shard


def games_in_a_task(games: int, jobs: Jobs) -> int:
    """Return few enough that even a few slow games use every core."""
    return (
        1 if jobs.is_remote else min(max(games // (_TASKS_A_JOB * jobs.count), 1), _MOST_IN_A_TASK)
    )


def generate(
    game: Game,
    entrants: Sequence[Entrant],
    playing: Playing,
    plan: Plan,
    folder: Path,
    jobs: Jobs,
    overwrite: bool,
) -> None:
    """Play a dataset. `entrants` is one player for both sides, or two that take turns to begin."""
    names = [entrant.name for entrant in entrants]
    job: Manifest = {"command": "generate", "game": game.name, "rules": game.rules}
    job |= {"players": names, "models": [entrant.identity for entrant in entrants], **asdict(plan)}
    marks = {
        "policy": playing.has_policy,
        "labelled": playing.is_labelled,
        "varied": job.pop("start"),
    }
    job |= {name: True for name, is_so in marks.items() if is_so}
    size = playing.quick_games or SLOW_GAMES_IN_A_SHARD
    check_whole("`games`, for one such dataset,", plan.games, 1, size * _MOST_SHARDS)
    with claim(DATASET, folder, job, overwrite) as (folder, is_done):
        if is_done:
            return
        if plan.openings is None and playing.is_deterministic:
            plan = replace(plan, openings=plies_for(game, plan.games))
        writer, step = (
            DatasetWriter(folder),
            playing.quick_games or games_in_a_task(plan.games, jobs),
        )
        due = {i: n for i, n in enumerate(_cut(range(plan.games), size)) if not writer.adopt(i)}
        tasks = (task for numbers in due.values() for task in _cut(numbers, step))
        parts = ((index, _cut(numbers, step)) for index, numbers in due.items())
        with (
            progress("games", sum(map(len, due.values()))) as advance,
            closing(writer.fill(parts, partial(_piece, playing, plan), jobs)) as pieces,
        ):
            for piece, numbers in zip(pieces, tasks, strict=True):
                advance(len(numbers))
                if isinstance(piece, Shard):
                    _warn_of_forfeits(piece.games)
        labeller: Manifest = {"labelled_by": names[0]} if playing.is_labelled else {}
        writer.finish(job, game, players=names, seed=plan.seed, played=plan.games, **labeller)


def _cut(numbers: range, size: int) -> list[range]:
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def _warn_of_forfeits(games: pa.Table) -> None:
    for each in games.filter(games["result"].is_null()).to_pylist():
        messages.warning(f"game {each['game']} has no outcome: {each['ending']}")
