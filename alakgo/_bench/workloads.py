"""What each benchmark runs."""

import random
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from alak import reference
from alakgo._bench import go_workloads as go
from alakgo._games import make_game
from alakgo._learning.making_data import play_into
from alakgo._players.building import entrant, with_model
from alakgo._players.playouts import learned_playout, table_playout
from alakgo._players.specs import parse
from alakgo._shipped import shipped_folder, shipped_model
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game
from mcts.players.searching import SearchPlayer
from mcts.search.playouts import Greedy, Light, Policy, run_playouts
from mcts.search.worker import PythonPlayout
from training.arena.openings import random_opening
from training.data import encoders, generator
from training.models.model import Model
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, PlayoutTable, Prior, Task
from training.policies.policy_tables import with_tables

# Does a little work, and counts its "units" and, if it plays games, their "moves" and "wins".
Workload = Callable[[], Mapping[str, int]]
_MOVES_IN_A_CALL, _BARE_ROWS, _TRAINING_ROWS = 200_000, 8, 128


@dataclass(frozen=True)
class Benchmark:
    unit: str
    build: Callable[..., Workload]  # from a seed and, for Go, the kind of board


def _playouts(game: Game, policy: Policy, seed: int) -> Workload:
    """Time whole playouts from the initial position."""
    start, state = game.initial_record(), game.initial_record()
    stream, scratch = new_stream(seed), game.scratch()
    count = _MOVES_IN_A_CALL // game.typical_plies

    def run() -> dict[str, int]:
        if isinstance(policy, PythonPlayout):
            value, moves = policy.play_out(game.initial_record(), stream, game.max_plies, scratch)
            return {"units": 1, "moves": moves, "wins": value > 0}
        _, wins, moves = run_playouts(policy, start, state, stream, game.max_plies, scratch, count)
        return {"units": count, "moves": moves, "wins": wins}

    return run


def _rule_playouts(name: str, policy: Policy, seed: int, **rules: Any) -> Workload:
    return _playouts(make_game(name, **rules), policy, seed)


def _learned_playouts(task: type[Task], seed: int, runtime: str = "auto") -> Workload:
    model = shipped_model(game := make_game("alak"), task)
    if runtime != "auto":
        return _playouts(game, learned_playout(model, network=model.network(runtime)), seed)
    return _playouts(game, with_tables(game, partial(learned_playout, model), True), seed)


def _search(name: str, options: str, simulations: int, seed: int, **rules: Any) -> Workload:
    """Time a fresh textbook search of the initial position. `options` end in a comma."""
    game, stream = make_game(name, **rules), new_stream(seed)
    searcher = entrant(game, f"mcts:{options}sims={simulations},reuse=off,tuned=off").build()

    def run() -> dict[str, int]:
        decision = searcher.choose(game.start(), stream)
        return {"units": sum(candidate.visits or 0 for candidate in decision.candidates)}

    return run


def _table_playouts(seed: int, **rules: Any) -> Workload:
    game = make_game("go", **rules)
    return _playouts(game, table_playout(shipped_model(game, PlayoutTable, "patterns")), seed)


def _tower(game: Game) -> StoredModel:
    """Return the one network that is timed, so that figures do not move with the default."""
    return StoredModel(Model(shipped_folder("models") / "go9-selfplay"), game)


def _network_in_search(options: str, seed: int, **rules: Any) -> Workload:
    """Time a network inside a search, without the simulations that its cache serves."""
    game, stream = make_game("go", **rules), new_stream(seed)
    searcher = entrant(game, with_model(f"az:{options}reuse=off", _tower(game).path)).build()
    assert isinstance(searcher, SearchPlayer)
    evaluators = [worker.evaluator for worker in searcher.search.workers if worker.evaluator]

    def run() -> dict[str, int]:
        for evaluator in evaluators:
            evaluator.forget()
        before = sum(evaluator.evaluations for evaluator in evaluators)
        searcher.choose(game.start(), stream)
        return {"units": sum(evaluator.evaluations for evaluator in evaluators) - before}

    return run


def _runtime_alone(seed: int, **rules: Any) -> Workload:
    """Time the network on positions of a random game, with no search."""
    game, stream = make_game("go", **rules), new_stream(seed)
    model = _tower(game)
    states = [random_opening(game, game.cell_count // 2, stream) for _ in range(_BARE_ROWS)]
    assert model.task.encoding is not None
    planes = encoders.planes(game, model.task.encoding, encoders.records_of(states))
    network = model.network()
    return lambda: {"units": len(network(planes))}


def _training(seed: int, **rules: Any) -> Workload:
    """Time the training steps of self-play, on one thread."""
    from threadpoolctl import ThreadpoolController

    from training.fitting.learner import Learner

    model = _tower(make_game("go", **rules))
    task, generator = model.task, np.random.default_rng(seed)
    assert isinstance(task, Prior)
    learner, pools = Learner(task, model.architecture, seed), ThreadpoolController()
    width = sum(head.size for head in learner.heads())
    inputs = generator.integers(2, size=(_TRAINING_ROWS, *task.input_shape)).astype(np.float32)
    targets = generator.random((_TRAINING_ROWS, width), np.float32) / task.game.move_count

    def run() -> dict[str, int]:
        with pools.limit(limits=1, user_api="blas"):
            learner.step((inputs, targets), 1e-4)
        return {"units": _TRAINING_ROWS}

    return run


def _generation(name: str, games: int, seed: int, **rules: Any) -> Workload:
    """Time all that `generate` does, down to the Parquet files."""
    game = make_game(name, **rules)

    def run() -> dict[str, int]:
        with tempfile.TemporaryDirectory() as folder:
            data = play_into(Path(folder), game, [parse("random")], generator.Plan(games, seed), 1)
            return {"units": games, "moves": len(data)}

    return run


def _reference_games(seed: int) -> Workload:
    chance = random.Random(seed)
    return lambda: {"units": 1, "moves": len(reference.random_game(chance)) - 1}


_NETWORK_WORK: dict[str, Callable[..., Workload]] = {
    "network": partial(_network_in_search, ""),
    "float32-network": partial(_network_in_search, "runtime=float32,"),
    "two-thread-network": partial(_network_in_search, "threads=2,"),
    "runtime": _runtime_alone,
}
BENCHMARKS = {
    "alak-generate": Benchmark("games/s", partial(_generation, "alak", 10_000)),
    "alak-reference": Benchmark("games/s", _reference_games),
    "alak-playouts": Benchmark("playouts/s", partial(_rule_playouts, "alak", Light())),
    "alak-greedy-playouts": Benchmark("playouts/s", partial(_rule_playouts, "alak", Greedy())),
    "alak-g2g-playouts": Benchmark("playouts/s", partial(_learned_playouts, Kills)),
    "alak-prior-playouts": Benchmark("playouts/s", partial(_learned_playouts, Prior)),
    "alak-keras-playouts": Benchmark(
        "playouts/s", partial(_learned_playouts, Kills, runtime="keras")
    ),
    "alak-search": Benchmark("simulations/s", partial(_search, "alak", "", 10_000)),
    **{
        f"go{size}-playouts": Benchmark(
            "playouts/s", partial(_rule_playouts, "go", Light(), size=size)
        )
        for size in (9, 13, 19)
    },
    **{
        f"{name}-search": Benchmark("simulations/s", partial(_search, name, "", 10_000))
        for name in ("connect4", "ultimate")
    },
    "connect4-uniform-search": Benchmark(
        "simulations/s", partial(_search, "connect4", "playout=uniform,", 10_000)
    ),
    "go9-search": Benchmark("simulations/s", partial(_search, "go", "", 10_000)),
    "go9-two-thread-search": Benchmark(
        "simulations/s", partial(_search, "go", "threads=2,", 10_000)
    ),
    "go9-uniform": Benchmark("simulations/s", go.uniform_search),
    "go9-pattern-playouts": Benchmark("playouts/s", _table_playouts),
    "go9-pattern-search": Benchmark(
        "simulations/s", partial(_search, "go", "playout=patterns,prior=patterns,", 10_000)
    ),
    **{
        f"go{size}-{name}": Benchmark("evaluations/s", partial(work, size=size))
        for size in (9, 19)
        for name, work in _NETWORK_WORK.items()
    },
    "go9-training": Benchmark("samples/s", _training),
    "go9-generate": Benchmark("games/s", partial(_generation, "go", 1000)),
    "go9-kept-playouts": Benchmark("playouts/s", go.playouts_from_kept_moves),
    "go9-kept-lists": Benchmark("lists/s", partial(go.move_lists, False)),
    "go9-scanned-lists": Benchmark("lists/s", partial(go.move_lists, True)),
    "go9-planes": Benchmark("positions/s", go.planes),
    "go9-copy": Benchmark("moves/s", go.visits_by_copy),
    "go9-undo": Benchmark("moves/s", go.visits_by_undo),
}
