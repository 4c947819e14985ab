"""How fast a user's models run, against ours and the reference playout; and how exactly.

python benchmarks/own_models.py [towers] [trees] [errors]

The contenders take turns on one thread, and are timed in CPU time.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.playouts import learned_playout
from mcts.compiled.randomness import new_stream
from mcts.search.playouts import run_playouts
from training.arena.openings import random_opening
from training.models.own_model import OwnModel
from training.support.frameworks import load_keras

BLOCKS, FILTERS, SIMS, TOWER_ROUNDS = 6, 32, 400, 15
TREE_ROUNDS, TURN_SECONDS, REFERENCE_SECONDS = 10, 1.0, 0.1
Work = Callable[[], int]  # does a little, and says how much


def rate(work: Work, seconds: float) -> float:
    began, done = time.process_time(), work()
    while time.process_time() - began < seconds:
        done += work()
    return done / (time.process_time() - began)


def plain_tower() -> Any:
    """As in a tutorial: normalised residual blocks, a softmax and a tanh."""
    keras = load_keras()
    layers, planes = keras.layers, keras.Input((9, 9, 15))

    def normalised(tensor: Any, filters: int = FILTERS, side: int = 3) -> Any:
        convolution = layers.Conv2D(filters, side, padding="same", use_bias=False)
        return layers.BatchNormalization()(convolution(tensor))

    def head(tensor: Any, filters: int) -> Any:
        return layers.Flatten()(layers.ReLU()(normalised(tensor, filters, 1)))

    features = layers.ReLU()(normalised(planes))
    for _ in range(BLOCKS):
        features = layers.ReLU()(features + normalised(layers.ReLU()(normalised(features))))
    policy = layers.Dense(82, "softmax")(head(features, 2))
    value = layers.Dense(1, "tanh")(layers.Dense(64, "relu")(head(features, 1)))
    return keras.Model(planes, [policy, value])


def searches(player: Any) -> Work:
    game, stream = make_game("go"), new_stream(0)
    searcher = entrant(game, player).build()
    searcher.warm_up(game)

    def search() -> int:
        searcher.new_game()
        searcher.choose(random_opening(game, 20, stream), stream)
        return SIMS

    return search


def towers(folder: Path) -> None:
    data = alakgo.generate("go", 30, folder / "go", jobs=1)
    ours = alakgo.train("prior", data, folder / "ours", layers=[FILTERS] * BLOCKS, epochs=1)
    theirs = plain_tower()
    theirs.compile("adam", ["categorical_crossentropy", "mse"])
    theirs.fit(*data.to_numpy("prior")[:2], verbose=0)
    saved = alakgo.save_model(theirs, folder / "saved", "go")
    models = {"ours": ours, "in memory": theirs, "saved": saved}
    for runtime in ("auto", "float32"):
        works = {
            name: searches(alakgo.player("az", model, sims=SIMS, runtime=runtime))
            for name, model in models.items()
        }
        rounds = np.array(
            [[rate(work, 0.1) for work in works.values()] for _ in range(TOWER_ROUNDS)]
        )
        for name, rates in zip(works, rounds.T, strict=True):
            ratio = np.median(rates / rounds[:, 0])
            print(f"{runtime}, {name}: {np.median(rates):,.0f} simulations a second, {ratio:.0%}")


def playouts(policy: Any) -> Work:
    """Whole playouts, each from another random opening, so that the memo has work to do."""
    game, stream = make_game("alak"), new_stream(0)
    starts = [random_opening(game, 1 + number % 20, stream) for number in range(2000)]
    starts = [state.record for state in starts if not state.is_over]
    state, scratch, turn = game.initial_record(), game.scratch(), 0

    def play() -> int:
        nonlocal turn
        start, turn = starts[turn % len(starts)], turn + 1
        if hasattr(policy, "play_out"):
            return policy.play_out(np.array([start])[0], stream, game.max_plies, scratch)[1]
        return run_playouts(policy, start, state, stream, game.max_plies, scratch, 50)[2]

    return play


def trees(folder: Path) -> None:
    x, y, *_ = alakgo.generate("alak", 2000, folder / "alak", jobs=1).to_numpy("kills", flat=True)
    forest = partial(RandomForestClassifier, random_state=0)
    estimators = {"a tree": DecisionTreeClassifier(random_state=0)}
    estimators |= {f"{count} trees": forest(count) for count in (10, 100)}
    for name, estimator in estimators.items():
        model = OwnModel(estimator.fit(x, y), make_game("alak"))
        playouts(learned_playout(model))()  # it may compile
        compiled = playouts(learned_playout(model))
        reference = playouts(learned_playout(model, network=model.network("sklearn")))
        rounds = [
            (rate(compiled, TURN_SECONDS), rate(reference, REFERENCE_SECONDS))
            for _ in range(TREE_ROUNDS)
        ]
        rates, slow = [each for each, _ in rounds], statistics.median(each for _, each in rounds)
        spans = {"first second": rates[:1], f"all {TREE_ROUNDS}": rates}
        ratios = (f"{span} {np.mean(found) / slow:,.0f}x" for span, found in spans.items())
        print(f"{name}: reference {slow:,.0f} moves a second; compiled, {', '.join(ratios)}")


def errors(folder: Path) -> None:
    """The largest difference in any probability or value, over 100 random positions."""

    def positions(name: str) -> list[Any]:
        game, stream = make_game(name), new_stream(0)
        found = (random_opening(game, n * game.typical_plies // 100, stream) for n in range(100))
        return [state for state in found if not state.is_over]

    def numbers(frame: Any) -> np.ndarray:
        return np.append(frame, list(frame.attrs.values()))

    for name in ("alak-kills", "alak-selfplay", "go9-kills", "go9-selfplay"):
        ours, file = alakgo.load(name), alakgo.export(name, folder / f"{name}.onnx")["path"]
        theirs, states = alakgo.load(file), positions(ours.card["game"])
        gap = max(np.ptp([numbers(m.predict(s)) for m in (ours, theirs)], 0).max() for s in states)
        print(f"{name} as ONNX: {gap:.1e}")
    x, y, *_ = alakgo.generate("alak", 200, folder / "few", jobs=1).to_numpy("kills", flat=True)
    for estimator in (RandomForestClassifier(10), MLPClassifier(early_stopping=True)):
        name, gap = type(estimator).__name__, 0.0
        saved = alakgo.save_model(estimator.fit(x, y), folder / name, "alak")
        for state in positions("alak"):
            own = estimator.predict_proba(alakgo.encode(state, "kills", flat=True))
            gap = max(gap, np.abs(saved.predict(state)[estimator.classes_] - own).max(axis=None))
        print(f"predict of a saved {name}: {gap:.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in sys.argv[1:] or ["towers", "trees", "errors"]:
            {"towers": towers, "trees": trees, "errors": errors}[part](Path(temporary))
