"""The parameters that several public functions share, each with its flag, help and check.

The command line reads the functions' signatures for its help. So their modules import nothing
heavy, and each function imports its job when it is called.
"""

import os
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeAlias

import alakgo
from alakgo._games import GAMES
from training.support.settings import Setting, whole

MAX_GAMES, MAX_SEED = 10**9, 2**63 - 1


class Stored(Protocol):
    """A dataset, a model, a run or a tournament."""

    path: Path


class Player(Protocol):
    """What `alakgo.player` returns."""

    @property
    def text(self) -> str: ...


PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | Stored


def player_names() -> list[str]:
    return [each["name"] for each in alakgo.players()["players"]]


def argument(help: str, **more: Any) -> Setting:
    """Return the setting of a parameter that a command takes by its place."""
    return Setting(help, is_argument=True, **more)


_GAMES_HELP = f"{', '.join(GAMES)}, openspiel:NAME, or module:name for your own."
GameName = Annotated[str, argument(_GAMES_HELP, choices=GAMES.keys)]
Output = Annotated[PathLike, Setting("The folder to write.", flags=("-o", "--output"))]
Overwrite = Annotated[bool, Setting("Replace what an earlier command stored.")]
Seed = Annotated[int, Setting("The same seed gives the same result.", check=whole(0, MAX_SEED))]
Jobs = Annotated[int | None, Setting("Threads; by default one a core.", flags=("-j", "--jobs"))]
Openings = Annotated[
    int | None, Setting("Random plies at the start; by default only between deterministic players.")
]
MoveTimeout = Annotated[float, Setting("Seconds for each reply of an outside engine.")]
Comments = Annotated[bool, Setting("Put the search's thoughts into the SGF.")]
Ray = Annotated[str | None, Setting("Play on a Ray cluster: HOST:PORT, auto or local.")]
Encoding = Annotated[str | None, Setting("Of SGF files, such as big5; by default detected.")]
