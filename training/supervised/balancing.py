"""`balance`: simulation balancing of a playout table. It has not been seen to gain."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mcts.compiled.jit import Array, Record, inline, kernel, signed
from mcts.compiled.randomness import Stream, fraction, new_stream
from mcts.contract import verbs
from mcts.contract.features import ABSENT, Features, Table, write_logits
from mcts.contract.game import Game
from mcts.support import interrupts
from training.data.dataset import StoredGames
from training.data.game_keys import NO_KEYS
from training.models.tasks import Examples, Task
from training.supervised import examples as data
from training.supervised.distilling import PriorTeacher
from training.supervised.splitting import Split, no_rows
from training.supervised.table_fitting import Fit, exponentiate
from training.support.progress import progress

_BALANCING_PLAYOUTS, _BALANCING_RATE = 32, 0.3


def valued_positions(
    task: Task,
    datasets: Sequence[StoredGames],
    training: Examples,
    teacher: PriorTeacher,
    count: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return about `count` states from the training games, shuffled, and the teacher's values."""

    def encode(states: np.ndarray, rows: pa.Table) -> Examples:
        whole = states.view(np.uint8).reshape(len(states), -1)  # joining records would repack them
        return {"state": whole, "value": np.tanh(teacher.outputs(states)[:, -1])}

    split = Split(np.unique(training["game_key"]), NO_KEYS, 0)
    share = min(count / data.training_rows(task.game, datasets, split), 1)
    found = data.joined(data.stream(task, datasets, split, False, share, seed, encode))
    if not found:
        raise no_rows(datasets, task.game)
    rows = np.random.default_rng(seed).permutation(len(found["value"]))
    return found["state"][rows].view(task.game.dtype).ravel(), found["value"][rows]


@inline
def _traced_playout(
    table: Table, state: Record, stream: Stream, moves: Array, chances: Array, trace: Array
) -> float:
    """A playout by the table, the slow and plain way. `trace` gets its log-odds' gradient."""
    player = verbs.to_move(state)
    for feature in range(len(trace)):
        trace[feature] = 0
    while not verbs.is_over(state):
        count = verbs.casual_moves(state, moves)
        write_logits(table, state, moves, count)
        for index in range(count):
            chances[index] = table.logits[moves[index]]
        total = exponentiate(chances, count)
        drawn, chosen = total * fraction(stream), 0
        while chosen < count - 1 and drawn >= chances[chosen]:
            drawn -= chances[chosen]
            chosen += 1
        for index in range(count):
            for feature in table.features[index]:
                trace[feature] += (index == chosen) - chances[index] / total
        verbs.play(state, signed(moves[chosen]))
    return verbs.value_for(state, player)


@kernel
def _balance(
    table: Table,
    fit: Fit,
    start: Record,
    state: Record,
    wanted: float,
    stream: Stream,
    moves: Array,
    traces: Array,
) -> float:
    """The error and the gradient come from separate playouts, or their product would be biased."""
    trace, gradient, mean = traces[0], traces[1], 0.0
    for feature in range(len(gradient)):
        gradient[feature] = 0
    for playout in range(2 * _BALANCING_PLAYOUTS):
        verbs.copy_state(state, start)
        value = _traced_playout(table, state, stream, moves, fit.chances, trace)
        if playout < _BALANCING_PLAYOUTS:
            mean += value / _BALANCING_PLAYOUTS
        else:
            for feature in range(len(gradient)):
                gradient[feature] += (value - mean) * trace[feature] / _BALANCING_PLAYOUTS
    for feature in range(ABSENT + 1, len(gradient)):
        step = _BALANCING_RATE * (wanted - mean) * gradient[feature]
        table.weights[feature] = min(table.weights[feature] + step, fit.ceilings[feature])
    return wanted - mean


def balance(
    game: Game,
    features: Features,
    weights: np.ndarray,
    states: np.ndarray,
    values: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, list[float]]:
    """Simulation balancing (Silver and Tesauro, 2009): make the playouts' mean result each value.

    Return the new weights, and the mean squared error in the first and second half of the way.
    """
    table, stream = features.table(weights, game.move_count), new_stream(seed)
    fit = Fit(table.weights, features.ceilings, np.ones(0, np.float32), np.zeros(game.move_count))
    state, moves, traces = game.initial_record(), game.scratch().moves, np.zeros((2, len(weights)))
    errors = []
    with progress("balancing", len(states)) as advance:
        for start, wanted in zip(states, values.tolist(), strict=True):
            interrupts.check()
            errors.append(_balance(table, fit, start, state, wanted, stream, moves, traces))
            advance(1)
    return table.weights, [float(np.mean(half**2)) for half in np.array_split(np.array(errors), 2)]
