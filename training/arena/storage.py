"""How the games of a tournament are stored: one line of JSON each."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from mcts.support.files import write_bytes
from training.arena.referee import GameLog
from training.support import manifests
from training.support.folders import Damaged, Fault, Format, Manifest, lost
from training.support.manifests import Count, Rules, file_digest

GAMES_FILE, RECORDS_FOLDER = "games.jsonl", "records"
_RECORDS = f"{RECORDS_FOLDER}/game-{'[0-9]' * 6}*.sgf"
_STORED = [field.name for field in fields(GameLog) if field.name != "decisions"]
Pair = tuple[int, int]  # two places among the players, the lower first
Place = tuple[int, int, int]  # a pair, and the number of one of its games


@dataclass
class MatchGame:
    """Game `number` between the players at places `a` and `b`. `a` moves first in even ones."""

    a: int
    b: int
    number: int
    log: GameLog
    record: str | None = None  # the digest of its SGF file

    @property
    def side(self) -> int:
        """The side that `a` played."""
        return self.number % 2

    @property
    def lead(self) -> int:
        """+1 if `a` won, and -1 if it lost."""
        return (self.log.result or 0) * (1 - 2 * self.side)

    @property
    def score(self) -> float:
        return (1 + self.lead) / 2

    def to_line(self) -> str:
        facts = {name: getattr(self.log, name) for name in _STORED}
        place = {"a": self.a, "b": self.b, "number": self.number}
        return json.dumps(manifests.sealed({**place, **facts, "record": self.record})) + "\n"

    @property
    def place(self) -> Place:
        return self.a, self.b, self.number


RecordWriter = Callable[[MatchGame], bytes]  # gives a game as SGF


class _Line(Struct):
    a: Count
    b: Count
    number: Count
    result: Annotated[int, Meta(ge=-1, le=1)] | None
    seconds: tuple[float, float]
    turns: tuple[Count, Count]
    simulations: tuple[Count, Count] = (0, 0)
    record: str | None = None


def every_pair(players: int) -> list[Pair]:
    return list(itertools.combinations(range(players), 2))


class Job(Struct, kw_only=True):
    """What a tournament is asked to play."""

    game: str
    rules: Rules
    players: Annotated[list[str], Meta(min_length=2)]
    models: list[str] = []  # each player's identity
    games: Count
    seed: Count
    openings: Count | None = None
    sprt: Annotated[float, Meta(ge=1, le=1000)] | None
    resign: Annotated[float, Meta(gt=0, le=0.5)] | UnsetType = UNSET
    listed_pairs: list[tuple[Count, Count]] | UnsetType = msgspec.field(default=UNSET, name="pairs")

    def __post_init__(self) -> None:
        if self.listed_pairs is UNSET:  # as in a round robin
            return
        pairs, players, linked = self.listed_pairs, len(self.players), {0}
        while more := {each for pair in pairs if linked & {*pair} for each in pair} - linked:
            linked |= more
        are_known = pairs == sorted(set(pairs)) and all(a < b < players for a, b in pairs)
        if not are_known or len(linked) != players:
            raise ValueError("its pairs do not link its players")

    @property
    def pairs(self) -> list[Pair]:
        """Who meets whom, in the order of play."""
        return self.listed_pairs or every_pair(len(self.players))

    def with_pairs(self, pairs: Iterable[Pair]) -> "Job":
        is_round_robin = (listed := sorted(set(pairs))) == every_pair(len(self.players))
        return msgspec.structs.replace(self, listed_pairs=UNSET if is_round_robin else listed)


class Opening(Struct, omit_defaults=True):
    """The random plies with which the games of a match begin."""

    plies: Count
    deterministic: bool  # both players are
    first: Count = 0  # the first game that has them


class Unfinished(Struct, kw_only=True):
    job: Job
    has_records: bool = False  # its games are written as SGF too


class Finished(Unfinished, kw_only=True):
    games: Count
    openings: list[Opening]
    digest: str | None = None  # of the file of games
    anchor: Count | None = None  # the place of the player whose Elo is 0
    options: list[dict[str, str]] | None = None  # with which each player really played
    command: str | UnsetType = UNSET  # that plays it again, if its players can be typed
    is_one_sided: bool = False  # only its heavy playouts were tuned

    def __post_init__(self) -> None:
        if self.options is not None and len(self.options) != len(self.job.players):
            raise ValueError("it does not have options for each player")
        if len(self.openings) != len(self.job.pairs):
            raise ValueError("it does not have openings for each pair")
        if (self.anchor or 0) >= len(self.job.players):
            raise ValueError("its anchor is none of its players")


def record_path(folder: Path, index: int) -> Path:
    return folder / RECORDS_FOLDER / f"game-{index:06d}.sgf"


def _lines(folder: Path) -> list[bytes]:
    """Return the lines of the file of games, without a last one that a crash cut short."""
    path = folder / GAMES_FILE
    return (path.read_bytes() if path.is_file() else b"").split(b"\n")[:-1]


def _game(text: bytes) -> MatchGame | None:
    try:
        facts, holds = manifests.unsealed(text)
        line = msgspec.convert(facts, _Line)
        log = msgspec.convert({name: facts[name] for name in _STORED if name in facts}, GameLog)
    except (ValueError, msgspec.ValidationError):
        return None
    return None if holds is False else MatchGame(line.a, line.b, line.number, log, line.record)


def read_games(folder: Path) -> list[MatchGame]:
    """Return the games whose lines are whole, each once, in the order of the schedule."""
    games = {game.place: game for game in filter(None, map(_game, _lines(folder)))}
    return [games[place] for place in sorted(games)]


def read_finished(folder: Path) -> tuple[Finished, list[MatchGame]]:
    """Return the manifest and the games of a finished tournament, if it has them all."""
    manifest, games = msgspec.convert(TOURNAMENT.read(folder), Finished), read_games(folder)
    places = {game.place for game in games}
    follow = all(not n or (a, b, n - 1) in places for a, b, n in places)
    has_all = {place[:2] for place in places} == set(manifest.job.pairs)
    is_same = manifest.digest in (None, file_digest(folder / GAMES_FILE))
    if not (follow and has_all and is_same and len(games) == manifest.games == len(_lines(folder))):
        raise Damaged(Fault(f"'{folder / GAMES_FILE}' has lost or damaged games"))
    return manifest, games


def lacks_record(folder: Path, index: int, game: MatchGame) -> bool:
    """Return whether a game's SGF file is lost or damaged. With no digest it need only end."""
    path = record_path(folder, index)
    if game.record:
        return file_digest(path) != game.record
    return not (path.is_file() and path.read_bytes().rstrip().endswith(b")"))


def write_record(folder: Path, index: int, game: MatchGame, writer: RecordWriter) -> None:
    (folder / RECORDS_FOLDER).mkdir(exist_ok=True)
    write_bytes(record_path(folder, index), content := writer(game))
    game.record = manifests.digest_of(content)


def write_games(folder: Path, games: list[MatchGame]) -> None:
    write_bytes(folder / GAMES_FILE, "".join(game.to_line() for game in games).encode())


def finish(
    folder: Path, manifest: Finished, games: list[MatchGame], writer: RecordWriter | None
) -> None:
    """Write again the records that are missing or damaged, and mark the tournament finished."""
    for index, game in enumerate(games):
        if writer and lacks_record(folder, index, game):
            write_record(folder, index, game, writer)
    write_games(folder, games)
    manifest.digest = file_digest(folder / GAMES_FILE)
    TOURNAMENT.write(folder, complete=True, **manifests.plain(manifest))


class _Tournament(Format):
    name, manifest_name = "tournament", "tournament.json"
    finished, unfinished = Finished, Unfinished
    marks, other_names = (GAMES_FILE,), (_RECORDS,)

    def lost_manifest(self, folder: Path) -> Fault | None:
        """Look into the file of games too, since other programs have files of that name."""
        fault = super().lost_manifest(folder)
        return fault if fault and any(map(_game, _lines(folder)[:3])) else None

    def files(self, folder: Path, manifest: Manifest) -> Iterator[Path]:
        job = msgspec.convert(manifest["job"], Job)
        count = manifest["games"] if manifest.get("complete") else len(job.pairs) * job.games
        for path in folder.glob(_RECORDS) if manifest["has_records"] else ():
            number = path.stem.removeprefix("game-")
            if number.isdecimal() and int(number) < count:
                yield record_path(folder, int(number))
        yield folder / GAMES_FILE

    def check(self, folder: Path, manifest: Manifest) -> Iterator[Fault]:
        for index, game in enumerate(read_finished(folder)[1]):
            if (game.record or manifest["has_records"]) and lacks_record(folder, index, game):
                yield lost(record_path(folder, index), is_minor=True)


TOURNAMENT = _Tournament()
