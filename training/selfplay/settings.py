"""What a self-play run can be told. The flags, keywords and config keys all follow from here.

`alakgo --help` reads this file, so it imports nothing heavy.
"""
# ruff: noqa: RUF009 (these calls make fields)

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcts.support.errors import InputError, check_choice, check_whole
from training.support.settings import declared, number, resolved, setting, whole

GUMBEL, PUCT = "gumbel", "puct"
_VARIANTS = "solver", "transpositions"
_PLIES_A_MINUTE, _SHORT = 150_000, 25  # a short run has fewer minutes than that
_USUAL_CORES = 2  # so that a default does not depend on `jobs`
_free = partial(setting, is_fixed=False)


def checked_sizes(sizes: Any) -> tuple[int, ...]:
    check_whole("the number of `sizes`", len(sizes), 1, 64)
    return tuple(sorted({check_whole("each of `sizes`", size, 2, 19) for size in sizes}))


def _minutes(run: Any) -> float:
    """A run of so many games has the schedule of one that would play about as many."""
    if run.games is None:
        return 15
    return min(max(run.games * run.game.typical_plies / _PLIES_A_MINUTE, 0.01), 10**6)


def _layers(run: Any) -> tuple[int, ...]:
    if run.is_convolutional:
        return (32,) * (3 if run.minutes < _SHORT else 4 if run.minutes < 90 else 6)
    return (128,) * 4 if run.minutes < _SHORT else (256,) * 3


def _batch_size(run: Any) -> int:
    short, long = (64, 128) if run.is_convolutional else (256, 1024)
    return short if run.minutes < _SHORT else long


def _learning_rate(run: Any) -> float:
    """Return the usual rate, times this run's share of all the training that its network has had.

    A network that is far along has settled at a low rate, and the usual one would undo that.
    """
    hours = _USUAL_CORES * run.minutes / 60
    return (0.0025 if run.is_convolutional else 0.005) * (hours / (hours + run.hours_behind))


@dataclass(frozen=True)
class SelfPlaySettings:
    """Games for a dense network are short and may go in circles, so many brief ones, begun all
    over, teach most."""

    games: int = _free(
        "End after so many games in all, in a run that its seed repeats.",
        None,
        whole(1, 10**9),
        ("-n", "--games"),
    )
    minutes: float = _free(
        "The whole run's time, resumed or not; 15.", _minutes, number(0.01, 10**6)
    )
    search: str = setting(
        "gumbel (default), or puct as in AlphaZero.",
        GUMBEL,
        lambda name, value, run: check_choice("search", value, (GUMBEL, PUCT)),
    )
    sims: int = setting(
        "Simulations a move: 16, or 800 for puct.",
        lambda run: 800 if run.search == PUCT else 16,
        whole(2, 100_000),
    )
    variants: list[str] = setting(
        f"Of the search: {' or '.join(_VARIANTS)}; may be repeated.",
        None,
        lambda name, names, run: sorted({check_choice("variant", n, _VARIANTS) for n in names}),
        ("--variant",),
    )
    layers: tuple[int, ...] = setting("Hidden widths, or each block's filters: 64,32.", _layers)
    sizes: tuple[int, ...] = setting(
        "Go: one network for these boards and any komi: 9,13,19.",
        None,
        lambda name, sizes, run: checked_sizes(sizes),
    )
    first_size: int = setting("Go: a smaller board to begin on; 6.", None)
    block: str = setting("The network's kind of block; residual.", None)
    network: str = setting("An architecture of your own, as module:function.", None)
    batch_size: int = setting("Rows in a step.", _batch_size, whole(1, 65_536))
    learning_rate: float = setting(
        "It falls over the second half; with a model to start from, lower.",
        _learning_rate,
        number(1e-9, 1e6),
    )
    reuse: float = setting(
        "The most samples for each position.",
        lambda run: 2 if run.is_convolutional else 5,
        number(0.01, 1000),
    )
    window: int = setting("The most positions to train from.", 500_000, whole(1000, 10**9))
    openings: int = setting(
        "The most random plies at the start.",
        lambda run: min(
            3 if run.is_convolutional else run.game.typical_plies * 3 // 4, run.game.max_plies - 1
        ),
        lambda name, value, run: check_whole(name, value, 0, run.game.max_plies - 1),
    )
    cutoff: int = setting(
        "Score a game after this many more plies.",
        lambda run: run.game.typical_plies * (2 if run.is_convolutional else 1),
        whole(1, 10**6),
    )
    parallel_games: int = setting(
        "Games in step on each thread.",
        lambda run: 64 if run.is_convolutional else 256,
        whole(1, 65_536),
    )
    seed: int = setting("For the first weights and the games; 0.", 0, whole(0, 2**63 - 1))
    runtime: str = _free("auto (default), float32, or a runtime's name.", "auto")
    keep: int = _free("Keep so many networks, spread over the run.", None, whole(1, 1000))
    disk: float = _free(
        "Megabytes of games to keep, for each board; 1000.", 1000, number(0.01, 10**9)
    )
    opponents: list[str] = _free(
        "A player to measure against; may be repeated.",
        ("random", "mcts:sims=300"),
        None,
        ("--opponent",),
    )
    evaluation_games: int = _free(
        "Games against each: 20; 0 for none.",
        20,
        whole(0, 10**6),
    )
    jobs: int = _free("Threads; by default one a core.", None, None, ("-j", "--jobs"))
    ray: str = _free("Play on a Ray cluster: HOST:PORT, auto or local.")

    @property
    def fixed(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS if SETTINGS[name].is_fixed}


SETTINGS = declared(SelfPlaySettings)


def make_settings(
    game: Any, is_convolutional: bool, asked: Mapping[str, Any], hours_behind: float = 0.0
) -> SelfPlaySettings:
    """Return a run's settings. `hours_behind` are the core-hours of its first network."""
    if asked.get("games") is not None and asked.get("minutes") is not None:
        raise InputError("a run ends after `games` or after `minutes`; give only one of them")
    return resolved(
        SelfPlaySettings,
        asked,
        game=game,
        is_convolutional=is_convolutional,
        hours_behind=hours_behind,
    )
