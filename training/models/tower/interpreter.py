"""The one kernel that runs every tower, an instruction at a time."""

from mcts.compiled.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.compiled.vectors import LANES, load, maximum, minimum, store
from training.models.tower.products import Product, multiply
from training.models.tower.program import Kind
from training.models.tower.winograd import convolve

_SATURATED = 9.0  # from here on tanh is 1, in float32
_DOUBLINGS = 4


@inline
def _read_planes(step: Record, planes: Array, memory: Array) -> None:
    if planes.size != step.rows:
        raise ValueError("the planes do not fit the network")
    numbers, target = planes.flat, memory[step.target :]
    for index in range(planes.size):
        target[index] = numbers[index]


@inline
def _multiply(step: Record, weights: Array, memory: Array) -> None:
    source, stride, target = signed(step.source), signed(step.stride), signed(step.target)
    rows, depth, width = signed(step.rows), signed(step.depth), signed(step.width)
    multiply(
        memory, weights, Product(source, stride, rows, depth, signed(step.factors), target, width)
    )


@inline
def _map(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    source, stride, target, width = step.source, step.stride, step.target, step.width
    addends, floor = tables[step.addends :], step.floor
    for channel in range(0, width, LANES):
        scale, bias = load(weights, step.factors + channel), load(weights, step.bias + channel)
        for row in range(step.rows):
            result = load(memory, source + row * stride + channel) * scale + bias
            result = result + load(memory, addends[row] + channel)
            store(memory, target + row * width + channel, maximum(result, floor))


@inline
def _tanh(step: Record, memory: Array) -> None:
    """Take Lambert's fraction for a small share of x, then tanh 2x = 2 tanh x / (1 + tanh^2 x)."""
    for row in range(step.rows):
        for channel in range(0, step.width, LANES):
            x = load(memory, step.source + row * step.stride + channel)
            x = minimum(maximum(x, -_SATURATED), _SATURATED) * 0.5**_DOUBLINGS
            above, below = x + x * x * x * (1 / 15), 1 + x * x * (6 / 15)
            for _ in range(_DOUBLINGS):
                above, below = 2 * above * below, above * above + below * below
            store(memory, step.target + row * step.width + channel, above / below)


@inline
def _pool(step: Record, memory: Array) -> None:
    for channel in range(0, step.width, LANES):
        total = largest = load(memory, step.source + channel)
        for row in range(1, step.rows):
            numbers = load(memory, step.source + row * step.stride + channel)
            total, largest = total + numbers, maximum(largest, numbers)
        pooled = largest if step.kind == Kind.MAXIMUM else total / step.rows
        store(memory, step.target + channel, pooled)


@inline
def _copy(step: Record, tables: Array, memory: Array, target: Array) -> None:
    if len(target) < step.rows:
        raise ValueError("there is no room for the outputs")
    sources, targets = tables[step.sources :], tables[step.targets :]
    for index in range(step.rows):
        target[unsigned(targets[index])] = memory[unsigned(sources[index])]


@kernel
def interpret(
    instructions: Array, tables: Array, weights: Array, memory: Array, planes: Array, outputs: Array
) -> None:
    for index in range(len(instructions)):
        step = instructions[index]
        if step.kind == Kind.CONVOLVE:
            convolve(step, tables, weights, memory)
        elif step.kind == Kind.MULTIPLY:
            _multiply(step, weights, memory)
        elif step.kind == Kind.MAP:
            _map(step, tables, weights, memory)
        elif step.kind == Kind.TANH:
            _tanh(step, memory)
        elif step.kind == Kind.AVERAGE or step.kind == Kind.MAXIMUM:
            _pool(step, memory)
        elif step.kind == Kind.INPUT:
            _read_planes(step, planes, memory)
        else:
            _copy(step, tables, memory, outputs if step.kind == Kind.OUTPUT else memory)
