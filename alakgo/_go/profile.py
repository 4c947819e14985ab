"""What is special about Go."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from alakgo._profile import GRID, Layout, Profile, Scale
from go.board.layout import BLACK, SMALLEST
from go.encoding.planes import reading_options
from go.encoding.stones import KOMI
from go.game import Go
from go.rules import edits, notation
from mcts.compiled.cache import compile_on_the_side
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.support.errors import InputError, check_whole
from training.selfplay.settings import SelfPlaySettings, checked_sizes
from training.support.jobs import job_count

if TYPE_CHECKING:
    from alakgo._analysis.sources import Sources
    from alakgo._players.models import Models
    from alakgo._players.specs import Spec
    from alakgo._playing.terminal import TerminalGame
    from alakgo._widget.lines import Lines
    from mcts.players.player import Player
    from training.arena.openings import Start
    from training.arena.referee import FinalMargin
    from training.arena.storage import RecordWriter
    from training.data.settling import Judge
    from training.selfplay.curriculum import Curriculum
    from training.selfplay.planning import Plan

_FIRST_SIZE, _LEAST_SIZE_AFTER_IT, _FEWEST_MINUTES = 6, 9, 2
# By the largest board that they are for: simulations for a move, and for a position of a review.
_USUAL_SIMULATIONS = {9: (4000, 1600), 13: (2000, 600), 19: (1000, 250)}


def _first_size(smallest: Go, settings: SelfPlaySettings, is_from_zero: bool) -> int:
    """Return the board that a run begins on. One of so many games stays on its own."""
    if settings.first_size is not None:
        return check_whole("`first_size`", settings.first_size, SMALLEST, smallest.size)
    is_long = settings.games is None and settings.minutes >= _FEWEST_MINUTES
    suits = smallest.size >= _LEAST_SIZE_AFTER_IT and not smallest.handicap
    return _FIRST_SIZE if is_from_zero and is_long and suits else smallest.size


def _compile_rules() -> None:
    """Compile what a referee needs of Go, and a search does not."""
    from training.arena.openings import random_opening

    random_opening(Go(), 1, new_stream(0)).legal_moves()


def _compile_for_networks() -> None:
    """Compile what a network needs of Go: first what takes longest, and then what it needs last."""
    from go.judging.life import pass_alive
    from go.rules.avoiding import Avoided, avoiding
    from training.data.encoders import write_planes

    game = Go()
    state, encoding = game.start(), game.encoding()
    planes = np.zeros((game.cell_count, encoding.channels), np.uint8)
    write_planes(state.record, encoding.layout, planes)
    state.play(0)
    state.board(), pass_alive(state, BLACK), avoiding(state, Avoided(0, [0]))


class GoProfile(Profile):
    # G2G also defends, by the table that `_players/models.py` picks.
    tuning: ClassVar[dict[str, dict[str, Any]]] = {
        "light": {"c": 0.0},
        "g2g": {"prior": "playout", "c": 0.5, "playout_temperature": 1.5},
        "prior": {"prior": "playout", "c": 1.5},
        "patterns": {"prior": "playout", "c": 1.5},
    }
    c_without_priors, own_players = 0.0, ("gnugo", "gtp")  # RAVE explores enough

    def own_player(self, game: Game, spec: "Spec", timeout: float) -> "partial[Any]":
        from go.gtp.outside import OutsidePlayer, command_words, gnugo_words

        assert isinstance(game, Go)
        if spec.name == "gnugo":
            return partial(OutsidePlayer, gnugo_words(game, spec["level"]), timeout)
        if spec.name == "gtp":
            return partial(OutsidePlayer, command_words(spec.given["command"]), timeout)
        return super().own_player(game, spec, timeout)

    def level_simulations(self, game: Game, spec: "Spec") -> int:
        from alakgo._go.judges import LEVELS

        return LEVELS[spec["level"] - 1][0]

    def usual_simulations(self, game: Game, is_reviewing: bool) -> int | None:
        if game.rules["scoring"] == "captures":  # which no shipped network has learned
            return None
        size = min(size for size in _USUAL_SIMULATIONS if size >= game.board_shape[0])
        return _USUAL_SIMULATIONS[size][is_reviewing]

    def expect_player(self, has_network: bool) -> None:
        if job_count(None) > 1:
            compile_on_the_side(_compile_for_networks if has_network else _compile_rules)

    def with_judgement(
        self, player: "Player", game: Game, spec: "Spec", models: "Models", leaves_dead: bool
    ) -> "Player":
        from alakgo._go.judges import with_judgement

        return with_judgement(player, game, spec, models, leaves_dead)

    def final_margin(self) -> "FinalMargin":
        from alakgo._go.judges import final_margin

        return final_margin

    def reopened(self, state: State) -> State:
        if state.is_over:
            state = state.copy()
            state.force(edits.RESUME)
        return state

    def layout(self, game: Game) -> Layout:
        size = game.board_shape[0]
        rows = [str(size - row) for row in range(size)]
        return Layout(GRID, list(notation.COLUMNS[:size]), rows, notation.star_points(size))

    def record_writer(self, game: Game, comments: bool) -> "RecordWriter":
        from alakgo._go.records import sgf_of

        assert isinstance(game, Go)
        return lambda played: sgf_of(game, played.log, game.komi, comments)

    def terminal(self) -> "type[TerminalGame]":
        from alakgo._go.terminal import GoTerminalGame

        return GoTerminalGame

    def sources(self) -> "type[Sources]":
        from alakgo._go.reviewing import GoSources

        return GoSources

    def widget_lines(self) -> "type[Lines]":
        from alakgo._go.ownership import GoLines

        return GoLines

    def scale(self, game: Game) -> Scale:
        return Scale(
            search_games=400,
            match_games=40,
            teacher="mcts:sims=600",
            openings=4,
            seconds=0.02,  # with less, the heavy playouts do not show their worth
            resign=0.1,
            max_rows=150_000,
        )

    def varied_start(self) -> "Start":
        from go.starts import with_set_ups

        return with_set_ups

    def counts_last_board(self, game: Game) -> bool:
        return game.rules["scoring"] != "territory"

    def judge_of_ends(self) -> "Judge":
        from alakgo._go.owners import ShippedJudge

        return ShippedJudge()

    def selfplay_rules(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {} if options.get("sizes") is None else {"size": checked_sizes(options["sizes"])[0]}

    def curriculum(self, game: Game, planned: "Plan") -> "Curriculum":
        from go.starts import varied_start
        from training.selfplay.curriculum import Curriculum

        assert isinstance(game, Go)
        if game.scoring == "territory":
            raise InputError(
                "`scoring` 'territory' is not for selfplay, whose games capture every dead stone; "
                "leave it out, and the network can play by territory all the same"
            )
        if not planned.architecture.fits_any_board:
            return super().curriculum(game, planned)
        settings, sizes = planned.settings, planned.settings.sizes or (game.size,)
        if game.size not in sizes:
            raise InputError(f"`size` '{game.size}' is not among `sizes`; add it, or leave it out")
        games = [game if size == game.size else game.changed(size=size) for size in sizes]
        size = _first_size(games[0], settings, not planned.initial)
        first = game.changed(size=size) if size < sizes[0] else None
        if not settings.sizes:
            return Curriculum(tuple(games), first)
        planes = {str(KOMI.option): True} | reading_options(sizes[-1])
        return Curriculum(tuple(games), first, varied_start, planes)
