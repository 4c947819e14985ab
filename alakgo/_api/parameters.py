"""The parameters that several public functions share, each with its flag, help and check.

The command line reads the functions' signatures for its help. So their modules import nothing
heavy, and each function imports its job when it is called.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeAlias

import alakgo
from alakgo._games import GAMES
from training.supervised.settings import SETTINGS as TRAIN_SETTINGS
from training.support.settings import Setting, number, whole

MAX_GAMES, MAX_SEED = 10**9, 2**63 - 1
OUTPUT = "-o", "--output"


class Stored(Protocol):
    """A dataset, a model, a run or a tournament."""

    @property
    def path(self) -> Path: ...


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


def _budget(name: str, value: Any, job: Any) -> Any:
    """Check a budget as a player's own option is, and keep its spelling for the player's name."""
    from alakgo._players.specs import PLAYERS

    PLAYERS["mcts"][1]["time" if "time" in name else "sims"].read(name, str(value))
    return value


def simulations(help: str, *flags: str) -> Setting:
    return Setting(help, check=_budget, flags=flags)


_GAMES_HELP = f"{', '.join(GAMES)}, openspiel:NAME, or module:name for your own."
GameName = Annotated[str, argument(_GAMES_HELP, choices=GAMES.keys)]
Output = Annotated[PathLike, Setting("The folder to write.", flags=OUTPUT)]
Overwrite = Annotated[bool, Setting("Replace what an earlier command stored.")]
Seed = Annotated[int, Setting("The same seed gives the same result.", check=whole(0, MAX_SEED))]
Jobs = Annotated[int | None, Setting("Threads; by default one a core.", flags=("-j", "--jobs"))]
Openings = Annotated[
    int | None, Setting("Random plies at the start; by default only between deterministic players.")
]
MoveTimeout = Annotated[
    float,
    Setting(
        "Seconds for each reply of an outside engine, or of your code.", check=number(0.01, 86_400)
    ),
]
Comments = Annotated[bool, Setting("Put the search's thoughts into the SGF.")]
Ray = Annotated[str | None, Setting("Play on a Ray cluster: HOST:PORT, auto or local.")]
Encoding = Annotated[str | None, Setting("Of SGF files, such as big5; by default detected.")]
AnySeed = Annotated[int | None, Setting("By default each game differs.", check=whole(0, MAX_SEED))]
Sims = Annotated[int | None, simulations("Simulations a move, for a search that names none.")]
Time = Annotated[float | None, Setting("Seconds a move, likewise.", check=_budget)]
ToMove = Annotated[str | None, Setting("Who moves on an Alak board: x (default) or o.")]
Data = Annotated[Source | Sequence[Source], argument("Datasets or runs.")]
Where = Annotated[str | None, TRAIN_SETTINGS["where"]]
Unique = Annotated[bool, TRAIN_SETTINGS["unique"]]

_SIZE = Setting("Go: lines, 2 to 19; 9. Alak: cells, 5 to 32; 14.", flags=("-b", "--size"))
# The flags of a command whose function takes `**rules`. Each game checks its own.
RULES = {
    "size": Annotated[int, _SIZE],
    "pieces": Annotated[int, Setting("Alak: a side's pieces; 5, or fewer to fit.")],
    "komi": Annotated[float, Setting("Go: 7.5; 6.5 for territory, 0 for captures.")],
    "scoring": Annotated[str, Setting("Go: area (default), territory or captures.")],
    "repetition": Annotated[
        str, Setting("Go: positional (default) or situational superko, or simple ko.")
    ],
    "handicap": Annotated[int, Setting("Go: Black's extra stones.")],
    "free_handicap": Annotated[bool, Setting("Go: Black places them.", flags=("--free-handicap",))],
    "compensation": Annotated[
        str, Setting("Go by area: White's points for n stones; n (default), n-1 or 0.")
    ],
    "liberties": Annotated[str, Setting("Go: the board, pseudo (default) or exact.")],
    "suicide": Annotated[bool, Setting("Allow suicide.")],
    "max_plies": Annotated[int, Setting("Alak: a draw after this many; 200.")],
}
