"""From `--sizes` and `--first-size` to the boards that a self-play run plays on."""

from go.board.layout import SMALLEST
from go.encoding.komi import KOMI
from go.encoding.planes import reading_options
from go.game import Go
from go.starts import varied_start
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_whole
from training.models.architectures import Architecture
from training.selfplay.curriculum import Curriculum
from training.selfplay.settings import SelfPlaySettings

_FIRST_SIZE, _LEAST_SIZE_AFTER_IT, _FEWEST_MINUTES = 6, 9, 2


def _first_size(smallest: Go, settings: SelfPlaySettings, is_from_zero: bool) -> int:
    """A run of so many games is expected to have just those, and so stays on its own board."""
    if settings.first_size is not None:
        return check_whole("--first-size", settings.first_size, SMALLEST, smallest.size)
    is_long = settings.games is None and settings.minutes >= _FEWEST_MINUTES
    suits = smallest.size >= _LEAST_SIZE_AFTER_IT and not smallest.handicap
    return _FIRST_SIZE if is_from_zero and is_long and suits else smallest.size


def curriculum_of(
    game: Game, settings: SelfPlaySettings, architecture: Architecture, is_from_zero: bool
) -> Curriculum:
    if isinstance(game, Go) and game.scoring == "territory":
        raise InputError(
            "--scoring 'territory' is not for selfplay, whose games capture every dead stone; "
            "leave it out, and the network can play by territory all the same"
        )
    if not (isinstance(game, Go) and architecture.fits_any_board):
        if settings.sizes or settings.first_size:
            flag = "--sizes" if settings.sizes else "--first-size"
            raise InputError(f"{flag} is for Go, with the built-in network; leave it out")
        return Curriculum((game,))
    sizes = settings.sizes or (game.size,)
    if game.size not in sizes:
        raise InputError(f"--size '{game.size}' is not among --sizes; add it, or leave it out")
    games = [game if size == game.size else game.changed(size=size) for size in sizes]
    size = _first_size(games[0], settings, is_from_zero)
    first = game.changed(size=size) if size < sizes[0] else None
    if not settings.sizes:
        return Curriculum(tuple(games), first)
    planes = {str(KOMI.option): True} | reading_options(sizes[-1])
    return Curriculum(tuple(games), first, varied_start, planes)
