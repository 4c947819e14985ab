"""Plays every two players against each other, with colours alternating."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

from mcts.contract.game import Game
from mcts.support.files import write_bytes
from mcts.support.memory import check_memory
from training.arena.match import Schedule, opening_of, play_match
from training.arena.referee import Entrant, Roster
from training.arena.storage import GAMES_FILE, RECORDS_FOLDER, TOURNAMENT, MatchGame, read_games
from training.arena.tournament import Tournament
from training.support.jobs import Jobs
from training.support.progress import log, progress

_BYTES_A_GAME, _BYTES_A_PLY = 700, 10


# Stores a game in its own record format, given a path that lacks a suffix.
RecordWriter = Callable[[MatchGame, Path], None]


def _store(each: MatchGame, index: int, folder: Path, write_record: RecordWriter | None) -> None:
    if write_record:
        (folder / RECORDS_FOLDER).mkdir(exist_ok=True)
        write_record(each, folder / RECORDS_FOLDER / f"game-{index:06d}")
    with (folder / GAMES_FILE).open("a", encoding="utf-8") as file:
        file.write(each.to_line())


def run(
    game: Game,
    entrants: Sequence[Entrant],
    schedule: Schedule,
    jobs: Jobs,
    folder: Path | None = None,
    overwrite: bool = False,
    write_record: RecordWriter | None = None,
    keeps_thoughts: bool = False,
) -> Tournament:
    """With a `folder`, each game is stored as it ends, and the same call resumes.

    With `keeps_thoughts`, `write_record` finds the players' decisions in each game's log.
    """
    job = {
        "game": game.name,
        "rules": game.rules,
        "players": [entrant.name for entrant in entrants],
    }
    job |= {"models": [entrant.identity for entrant in entrants], **asdict(schedule)}
    pairs = list(itertools.combinations(range(len(entrants)), 2))
    if schedule.sprt is None:
        needed = len(pairs) * schedule.games * (_BYTES_A_GAME + _BYTES_A_PLY * game.typical_plies)
        check_memory(needed, f"the results of --games {schedule.games:,}", "play fewer")
    games: list[MatchGame] = []
    with ExitStack() as stack:
        roster = stack.enter_context(Roster(game, entrants))
        if folder:
            is_done = stack.enter_context(TOURNAMENT.claim(folder, job, overwrite))
            games = read_games(folder)
            if is_done and len(games) == (label := TOURNAMENT.read(folder))["games"]:
                return Tournament(job, label["openings"], games, folder, lambda *_, **__: game)
            write_bytes(folder / GAMES_FILE, "".join(each.to_line() for each in games).encode())
        advance = stack.enter_context(progress("games", len(pairs) * schedule.games - len(games)))
        for a, b in pairs:
            played = [each for each in games if (each.a, each.b) == (a, b)]
            match = play_match(roster, schedule, (a, b), played, jobs, keeps_thoughts)
            for each in stack.enter_context(closing(match)):
                if each.log.is_forfeit:
                    loser = each.log.players[each.log.result == 1]
                    log.warning(f"game {len(games)}: {loser} loses by {each.log.ending}")
                if folder:
                    _store(each, len(games), folder, write_record)
                each.log.decisions = {}
                games.append(each)
                advance(1)
        openings = [opening_of(roster, schedule, pair, games) for pair in pairs]
        if folder:
            TOURNAMENT.write(folder, job, complete=True, games=len(games), openings=openings)
    return Tournament(job, openings, games, folder, lambda *_, **__: game)
