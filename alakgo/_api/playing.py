"""The public functions that make players, and play single games with them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from alakgo._api import parameters as shared
from alakgo._api.parameters import PathLike, Player, player_names
from mcts.support.errors import InputError, check_choice
from training.support.settings import Setting, checked, number

if TYPE_CHECKING:
    from alakgo._playing.player import AskedPlayer
    from alakgo._report import Report

_Resign = Annotated[
    float, Setting("The win rate to resign under in Go; 0 plays on.", check=number(0, 1))
]
_SECOND = Setting("Who moves second; by default az in Go, and else mcts.", choices=player_names)
_PLAYOUTS = shared.simulations("Simulations a move; --second is then mcts.", "-p", "--playouts")
_VERBOSE = Setting("Show a kill before and after the removal.", flags=("-v", "--verbose"))


@checked
def play(
    game: shared.GameName,
    *,
    first: Annotated[str | Player, Setting("Who moves first.", choices=player_names)] = "human",
    second: Annotated[str | Player | None, _SECOND] = None,
    playouts: Annotated[int | None, _PLAYOUTS] = None,
    sims: shared.Sims = None,
    time: shared.Time = None,
    resign: _Resign = 0.03,
    verbose: Annotated[bool, _VERBOSE] = False,
    resume: Annotated[PathLike | None, Setting("Go on from this SGF file.")] = None,
    encoding: shared.Encoding = None,
    save: Annotated[PathLike | None, Setting("Write this SGF file after every move.")] = None,
    comments: shared.Comments = False,
    overwrite: shared.Overwrite = False,
    seed: shared.AnySeed = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> "Report":
    """Play or watch one game on standard input and output. Without a seed each game differs.

    `second` is by default `az` in Go, and `mcts` in other games or if `playouts` are given.
    A game of Go can start from the SGF file `resume`, and is written to `save` after every move.
    All that the resumed record holds is kept. `encoding` is its own, where it would be misjudged.
    """
    from alakgo._arguments import optional_path
    from alakgo._playing.play import Files, Seating, play

    if playouts is not None:
        if sims is not None:
            raise InputError("`playouts` and `sims` both set the simulations; keep one")
        sims, second = playouts, "mcts" if second is None else second
    files = Files(optional_path(resume), encoding, optional_path(save), comments, overwrite)
    return play(
        game, rules, Seating(first, second, sims, time, move_timeout, resign), files, seed, verbose
    )


@checked
def gtp(
    *,
    player: Annotated[str | None, Setting("By default az.", choices=player_names)] = None,
    sims: shared.Sims = None,
    time: shared.Time = None,
    resign: _Resign = 0.03,
    capture_all_dead: Annotated[bool, Setting("Pass only when no dead stone is left.")] = False,
    protocol: Annotated[str, Setting("gtp, or katago for its JSON analysis protocol.")] = "gtp",
    seed: shared.AnySeed = None,
    move_timeout: shared.MoveTimeout = 60.0,
    **rules: Any,
) -> None:
    """Be a Go engine on standard input and output, by GTP or by the JSON `protocol` of "katago".

    It resigns after three moves in a row with a win rate under `resign`; 0 plays on. With
    `capture_all_dead` it passes only when the board can be counted as it stands.
    """
    from alakgo._go.gtp import EnginePlayer, serve

    in_json = check_choice("protocol", protocol, ("gtp", "katago")) == "katago"
    serve(
        rules,
        EnginePlayer(player, sims, time, move_timeout, capture_all_dead),
        in_json,
        resign,
        seed,
    )


@checked
def widget(
    game: Any,
    first: str | Player = "human",
    second: str | Player | None = None,
    *,
    analyst: str | Player | None = None,
    seed: shared.AnySeed = None,
    encoding: str | None = None,
    **rules: Any,
) -> Any:
    """A board to click on, in a notebook.

    `game` is `"alak"` or `"go"`, a position, a played game, or the path of an SGF file.
    By default the second player is `az` in a new game (`mcts` if no network fits), and
    a human in one that was given.
    """
    from alakgo._arguments import path_of
    from alakgo._go.records import names_a_record, recorded_game
    from alakgo._widget.board import Board
    from alakgo._widget.session import Session

    if names_a_record(game):
        game, rules = recorded_game(path_of(game), rules, encoding), {}
    elif encoding is not None:
        raise InputError(f"`encoding` '{encoding}' is for an SGF file; leave it out")
    return Board(Session(game, rules, first, second, analyst, seed))


@checked
def player(
    kind: str | Player | Callable[[Any], int | str],
    model: Any = None,
    *,
    prior: Any = None,
    name: str | int | None = None,
    **options: Any,
) -> "AskedPlayer":
    """A player such as `"g2g"` or `"mcts:playout=prior"`, or a `function(position) -> move`.

    `model` and `prior` are Keras models, scikit-learn classifiers, or alakgo's own models, runs or
    their paths. Further keywords are the player's options, such as `sims=200`. A search's
    `playout`, `value` and `prior` may be functions of a position. The result goes
    wherever a player is named, and its `move(position)` asks it for one move.
    """
    from alakgo._playing.player import asked_player

    return asked_player(kind, {"model": model, "prior": prior}, options, name)


@checked
def players() -> "Report":
    """The players that can be named, and their options."""
    from alakgo._report import Report
    from alakgo._tools.players import player_list

    return Report(player_list())
