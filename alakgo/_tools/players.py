"""Lists the players that can be named, and their options."""

from msgspec import Struct

from alakgo._players.specs import PLAYERS
from alakgo._results.tables import table


class _ListedOption(Struct):
    name: str
    default: object
    help: str

    def cells(self) -> list[str]:
        default = "on" if self.default is True else "" if self.default is None else self.default
        return [f"  {self.name}={default}", f"  {self.help}"]


class _ListedPlayer(Struct):
    name: str
    plays: str
    options: list[_ListedOption]


class PlayerList(Struct, tag_field="kind", tag="players"):
    players: list[_ListedPlayer]

    def __str__(self) -> str:
        rows = []
        for player in self.players:
            rows += [[player.name, player.plays], *(option.cells() for option in player.options)]
        listing = table(["NAME or NAME:key=value,...", ""], rows, 2)
        return f"{listing}\n\nAll but gtp also take name=, which is what results call them."


def player_list() -> PlayerList:
    listed = (
        _ListedPlayer(
            name, plays, [_ListedOption(key, o.default, o.help) for key, o in options.items()]
        )
        for name, (plays, options) in PLAYERS.items()
    )
    return PlayerList(list(listed))
