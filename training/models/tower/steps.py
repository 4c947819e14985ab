"""Rewrites a graph's layers as a few kinds of step, and fuses those that can run as one."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from training.models.tower.graph import Call, Graph, Layer, UnsupportedLayerError
from training.models.tower.program import Kind

Node = TypeVar("Node")
Shape = tuple[int, ...]


@dataclass(eq=False)
class Step:
    """One tensor of one position, and how to work it out. Its last axis is the channels.

    CONVOLVE, MULTIPLY and MAP go on to `result * scale + bias + addend`, and then perhaps a ReLU.
    """

    kind: Kind
    shape: Shape
    sources: list["Step"]
    # CONVOLVE's and MULTIPLY's kernel. For COPY, each number's index in the flattened sources.
    table: np.ndarray = field(default_factory=lambda: np.empty(0))
    scale: np.ndarray | float = 1.0
    bias: np.ndarray | float = 0.0
    addend: "Step | None" = None
    has_relu: bool = False
    layer: str = ""  # the name of the one whose kernel it has

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    def operands(self) -> list["Step"]:
        return [self.addend, *self.sources] if self.addend else self.sources


def _in_order(last: Iterable[Node], before: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """List all that `last` depend on, each after its own operands. A tower may be too deep for
    recursion."""
    ordered: dict[Node, None] = {}
    waiting = list(last)
    while waiting:
        if missing := [node for node in before(waiting[-1]) if node not in ordered]:
            waiting += missing
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def _rearranged(sources: list[Step], arrange: Callable[[list[np.ndarray]], np.ndarray]) -> Step:
    """Do to the sources' numbers what `arrange` does to arrays of their indices."""
    ends = np.cumsum([math.prod(source.shape) for source in sources])
    parts = zip(np.split(np.arange(ends[-1]), ends[:-1]), sources, strict=True)
    indices = arrange([part.reshape(source.shape) for part, source in parts])
    return Step(Kind.COPY, indices.shape, sources, indices)


def _reshaped(source: Step, shape: Sequence[int]) -> Step:
    copy = _rearranged([source], lambda parts: parts[0].reshape(shape))
    return Step(Kind.VIEW, copy.shape, [source]) if copy.shape[-1] == source.shape[-1] else copy


def _added(one: Step, other: Step) -> Step:
    shape = np.broadcast_shapes(one.shape, other.shape)

    def widened(step: Step) -> Step:
        return _rearranged([step], lambda parts: np.broadcast_to(parts[0], shape))

    if one.shape != shape:
        one, other = (other, one) if other.shape == shape else (widened(one), other)
    addend = other if other.shape[-1] == shape[-1] else widened(other)
    return Step(Kind.MAP, shape, [one], addend=addend)


def _activated(source: Step, activation: str) -> Step:
    if activation == "linear":
        return source
    if activation == "tanh":
        return Step(Kind.TANH, source.shape, [source])
    return Step(Kind.MAP, source.shape, [source], has_relu=True)


def _weighted(layer: Layer, source: Step) -> Step:
    """A Dense layer and a 1x1 convolution are the same matrix product."""
    kernel = layer.weights[0]
    if kernel.shape[-2] != source.shape[-1]:
        raise ValueError(f"it takes {kernel.shape[-2]} channels, not {source.shape[-1]}")
    kind = Kind.CONVOLVE if kernel.shape[:-2] == (3, 3) else Kind.MULTIPLY
    bias = layer.weights[1] if layer.settings["use_bias"] else 0.0
    shape = *source.shape[:-1], kernel.shape[-1]
    step = Step(kind, shape, [source], kernel, bias=bias, layer=layer.name)
    return _activated(step, layer.settings["activation"])


def _normalised(layer: Layer, source: Step) -> Step:
    settings, weights = layer.settings, iter(layer.weights)
    if settings["axis"] not in (-1, len(source.shape)):
        raise ValueError("it normalises another axis than the channels")
    gamma = next(weights) if settings["scale"] else 1.0
    beta = next(weights) if settings["center"] else 0.0
    mean, variance = next(weights), next(weights)
    scale = gamma / np.sqrt(variance + settings["epsilon"])
    return Step(Kind.MAP, source.shape, [source], scale=scale, bias=beta - mean * scale)


def _planes(layer: Layer, board_shape: Shape) -> Step:
    *board, channels = layer.settings["batch_shape"][1:]
    shape = board_shape if len(board) == 2 else (math.prod(board_shape),)
    if not channels or len(board) != len(shape):
        raise ValueError("it takes neither (cells, channels) nor (rows, columns, channels)")
    if any(size not in (None, wanted) for size, wanted in zip(board, shape, strict=True)):
        raise ValueError(f"it takes a board of {tuple(board)}, not {shape}")
    return Step(Kind.INPUT, (*shape, channels), [])


def _step_of(layer: Layer, sources: list[Step]) -> Step:
    settings, source = layer.settings, sources[0]
    match layer.kind:
        case "Conv2D" | "Dense":
            return _weighted(layer, source)
        case "BatchNormalization":
            return _normalised(layer, source)
        case "Rescaling":
            scale, bias = (
                np.broadcast_to(np.asarray(settings[name], float), source.shape[-1])
                for name in ("scale", "offset")
            )
            return Step(Kind.MAP, source.shape, [source], scale=scale, bias=bias)
        case "ReLU":
            return _activated(source, "relu")
        case "Activation":
            return _activated(source, settings["activation"])
        case "Add":
            for other in sources[1:]:
                source = _added(source, other)
            return source
        case "GlobalAveragePooling2D" | "GlobalMaxPooling2D":
            kind = Kind.MAXIMUM if layer.kind == "GlobalMaxPooling2D" else Kind.AVERAGE
            kept = (1, 1) if settings["keepdims"] else ()
            return Step(kind, (*kept, source.shape[-1]), [source])
        case "Concatenate":
            axis = settings["axis"] % (len(source.shape) + 1) - 1  # Keras counts the batch's too
            if axis < 0:
                raise ValueError("it joins positions")
            return _rearranged(sources, lambda parts: np.concatenate(parts, axis))
        case "Reshape" | "Flatten":
            return _reshaped(source, settings.get("target_shape", [-1]))
    assert layer.kind == "Dropout"
    return source


def _merged(first: Step, then: Step) -> Step | None:
    """Return one step for `first` and the MAP that follows it, if there is such a step."""
    if first.kind not in (Kind.CONVOLVE, Kind.MULTIPLY, Kind.MAP) or first.has_relu:
        return None
    if first.shape != then.shape or (first.addend and (then.addend or np.any(then.scale != 1))):
        return None
    return replace(
        first,
        scale=first.scale * then.scale,
        bias=first.bias * then.scale + then.bias,
        addend=first.addend or then.addend,
        has_relu=then.has_relu,
    )


def _fused(last: Step) -> Step:
    """Fold each MAP into the step before it, where nothing else reads that step."""
    steps = _in_order([last], Step.operands)
    readers = Counter(operand for step in steps for operand in step.operands())
    fused: dict[Step, Step] = {}
    for step in steps:
        sources, addend = [fused[each] for each in step.sources], step.addend and fused[step.addend]
        fused[step] = then = replace(step, sources=sources, addend=addend)
        if step.kind != Kind.MAP:
            continue
        choices = [(step.sources[0], then)]
        if step.addend:  # a plain sum, which may fold into either of its terms
            choices.append((step.addend, replace(then, addend=sources[0])))
        for first, rest in choices:
            if readers[first] == 1 and (merged := _merged(fused[first], rest)):
                fused[step] = merged
                break
    return fused[last]


def steps_of(graph: Graph, board_shape: Shape, outputs: Sequence[int]) -> list[Step]:
    """The first step is the INPUT. The last is the OUTPUT, which joins the wanted outputs."""
    wanted = [graph.outputs[index] for index in outputs]
    steps: dict[Call, Step] = {}
    for call in _in_order(wanted, lambda call: graph.layers[call].sources):
        layer = graph.layers[call]
        sources = [steps[source] for source in layer.sources]
        try:
            steps[call] = _step_of(layer, sources) if sources else _planes(layer, board_shape)
        except (ValueError, TypeError) as error:
            raise UnsupportedLayerError(layer.name, str(error)) from error
    joined = _rearranged([steps[call] for call in wanted], lambda parts: np.concat(parts, None))
    return _in_order([_fused(replace(joined, kind=Kind.OUTPUT))], Step.operands)
