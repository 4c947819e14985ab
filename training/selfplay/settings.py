"""What a self-play run can be told."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from mcts.compiled.randomness import MAX_SEED
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.search.tree import BYTES_PER_NODE
from mcts.support.errors import check_choice, check_number, check_whole
from mcts.support.memory import check_memory
from training.selfplay.replay_buffer import bytes_a_row
from training.supervised.recipe import CONVOLUTIONAL, DENSE, check_layers, training_bytes

GUMBEL, PUCT = "gumbel", "puct"
_PUCT_SIMULATIONS = 800
_BYTES_A_CHILD = 16  # of a search's findings, kept until its game ends


@dataclass(frozen=True)
class SelfPlaySettings:
    """Everything that a resumed run must share with its beginning."""

    search: str
    sims: int
    layers: tuple[int, ...]  # dense: hidden widths; convolutional: each residual block's filters
    batch_size: int
    learning_rate: float
    reuse: float  # the most samples trained on for each searched position
    window: int  # the most positions kept for training
    openings: int  # a game opens with up to this many random plies
    cutoff: int  # and is scored after this many more
    parallel_games: int  # for each thread
    seed: int

    def longest_game(self, game: Game) -> int:
        return min(self.openings + self.cutoff, game.max_plies)

    def nodes(self, game: Game) -> int:
        return 1 + (self.sims + 1) * game.most_legal_moves

    def check_memory(self, game: Game, encoding: Encoding, jobs: int) -> None:
        findings = self.longest_game(game) * game.most_legal_moves * _BYTES_A_CHILD
        a_game = self.nodes(game) * BYTES_PER_NODE + findings
        needed = jobs * self.parallel_games * a_game + self.window * bytes_a_row(game, encoding)
        needed += training_bytes(game, architecture_for(game), self.layers, self.batch_size)
        sizes = "--sims, --parallel-games, --window, --layers or --batch-size"
        check_memory(needed, "this run", f"lower {sizes}")


SETTING_NAMES = tuple(field.name for field in fields(SelfPlaySettings))


def architecture_for(game: Game) -> str:
    return CONVOLUTIONAL if game.moves_are_cells else DENSE


def _defaults(game: Game, minutes: float) -> dict[str, Any]:
    shared = {"search": GUMBEL, "sims": 16, "learning_rate": 0.0025, "window": 500_000, "seed": 0}
    if architecture_for(game) == DENSE:
        # These games are short and may go in circles: many brief ones, begun all over, teach most.
        return shared | {
            "layers": (256, 256, 256),
            "batch_size": 1024,
            "reuse": 8.0,
            "openings": min(game.typical_plies * 3 // 4, game.max_plies - 1),
            "cutoff": game.typical_plies,
            "parallel_games": 256,
        }
    return shared | {
        "layers": (32,) * (3 if minutes < 25 else 4 if minutes < 90 else 6),
        "batch_size": 128,
        "reuse": 6.0,
        "openings": 3,
        "cutoff": 2 * game.typical_plies,
        "parallel_games": 64,
    }


def make_settings(game: Game, minutes: float, asked: Mapping[str, Any]) -> SelfPlaySettings:
    """Check what was asked for, and fill in the rest."""
    chosen = _defaults(game, minutes)
    if asked.get("search") == PUCT:
        chosen["sims"] = _PUCT_SIMULATIONS
    chosen |= asked
    return SelfPlaySettings(
        search=check_choice("search", chosen["search"], (GUMBEL, PUCT)),
        sims=check_whole("--sims", chosen["sims"], 2, 100_000),
        layers=check_layers(architecture_for(game), chosen["layers"]),
        batch_size=check_whole("--batch-size", chosen["batch_size"], 1, 65_536),
        learning_rate=check_number("--learning-rate", chosen["learning_rate"], 1e-9, 1e6),
        reuse=check_number("--reuse", chosen["reuse"], 0.01, 1000),
        window=check_whole("--window", chosen["window"], 1000, 10**9),
        openings=check_whole("--openings", chosen["openings"], 0, game.max_plies - 1),
        cutoff=check_whole("--cutoff", chosen["cutoff"], 1, 10**6),
        parallel_games=check_whole("--parallel-games", chosen["parallel_games"], 1, 65_536),
        seed=check_whole("--seed", chosen["seed"], 0, MAX_SEED),
    )
