"""How a user's model takes a task's inputs, and what its outputs mean."""

import itertools
import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import scipy

from mcts.compiled.randomness import new_stream
from mcts.support.errors import InputError
from training.arena.openings import random_opening
from training.data import encoders
from training.models.libraries.last_operations import End, keras_end
from training.models.tasks import Task
from training.models.tasks.task import IMPOSSIBLE, log_softmax
from training.models.tower.operations.activations import MOST_VALUE

Library = Literal["keras", "sklearn", "onnx"]
Layout = Literal["board", "flat", "cells", "channels first"]

_PROBES, _AGREEMENT = 64, 1e-3
_ROUNDING, _ROUNDED_SUM = 1e-5, 0.05  # the errors allowed in a probability, and in their sum
_ONE_AT_A_TIME = threading.Lock()  # Keras and scikit-learn do not let threads share a model


@dataclass(frozen=True)
class Interface:
    library: Library
    layout: Layout
    scores: int = 0  # which output has one for each move or class
    value: int | None = None  # which has the value, if any
    gives_probabilities: bool = False  # or else logits
    value_is_logit: bool = False  # it is given before its tanh
    gives_sigmoids: bool = False  # each class has its own, of what then counts as its logit
    value_is_sigmoid: bool = False  # it is the chance of a win, from 0 to 1

    @property
    def outputs(self) -> list[int]:
        """The outputs that play: the scores, and then any value."""
        return [place for place in (self.scores, self.value) if place is not None]


def is_estimator(model: Any) -> bool:
    return hasattr(model, "predict_on_batch") or hasattr(model, "predict_proba")


def library_of(model: Any) -> Library:
    if not hasattr(model, "predict_on_batch"):
        return "sklearn"
    return "onnx" if getattr(model, "library", None) == "onnx" else "keras"


def name_of(model: Any) -> str:
    return "ONNX model" if library_of(model) == "onnx" else type(model).__name__


def one_line(error: BaseException) -> str:
    return " ".join(str(error).replace("\x1b[1m", "").replace("\x1b[0m", "").split())[:200]


def in_order(nest: Any) -> list[Any]:
    """List a model's outputs as Keras does: those in a dict by their names."""
    if isinstance(nest, dict):
        return [nest[name] for name in sorted(nest)]
    return list(nest) if isinstance(nest, list | tuple) else [nest]


def shapes_of(task: Task) -> dict[Layout, tuple[int, ...]]:
    """Return the shapes in which a model may take one input. Of two alike, the first is meant."""
    *board, channels = task.spatial_shape
    return {
        "board": task.spatial_shape,
        "flat": (math.prod(task.input_shape),),
        "cells": task.input_shape,
        "channels first": (channels, *board),
    }


def probe_of(task: Task) -> np.ndarray:
    """Return the inputs of some positions of random games."""
    game, encoding, stream = task.game, task.encoding, new_stream(0)
    plies = [probe * game.typical_plies // _PROBES for probe in range(_PROBES)]
    positions = [random_opening(game, count, stream) for count in plies]
    positions = [state for state in positions if not state.is_over]
    states = encoders.records_of(positions)
    if encoding:
        return encoders.planes(game, encoding, states)
    return encoders.views(game, states, np.array([each.casual_moves()[0] for each in positions]))


def agree(task: Task, interface: Interface, outputs: np.ndarray, others: np.ndarray) -> bool:
    """Whether two networks' logits stand for the same probabilities and values."""

    def meaning(logits: np.ndarray) -> np.ndarray:
        scores, values = np.hsplit(logits, [task.heads[0].size])
        if interface.gives_sigmoids:  # whose rounding near 1 would swamp a softmax
            return np.hstack([scipy.special.expit(scores), np.tanh(values)])
        return np.hstack([np.exp(log_softmax(scores)), np.tanh(values)])

    if outputs.shape != others.shape:
        return False
    return bool(np.abs(meaning(outputs) - meaning(others)).max() < _AGREEMENT)


def _ends_of(model: Any) -> dict[int, End]:
    """Return what the model's class or graph says of each output. A subclass of Model has none."""
    if library_of(model) == "keras":
        return dict(enumerate(map(keras_end, getattr(model, "outputs", None) or ())))
    return dict(enumerate(model.ends)) if library_of(model) == "onnx" else {0: "probabilities"}


def as_declared(model: Any, interface: Interface) -> Interface:
    """Return the interface with all that the model says of itself, which an older card may lack."""
    ends = _ends_of(model)
    scores, value = ends.get(interface.scores), ends.get(interface.value or 0)
    if interface.value is not None and value == "label":
        interface = replace(interface, value=None)
    elif interface.value is not None and value == "sigmoid" and not interface.value_is_logit:
        interface = replace(interface, value_is_sigmoid=True)
    if scores in (None, "label"):
        return interface
    is_sigmoid = scores == "sigmoid"
    return replace(
        interface, gives_probabilities=scores == "probabilities", gives_sigmoids=is_sigmoid
    )


def ends_in_tanh(model: Any, output: int) -> bool:
    return _ends_of(model).get(output) == "tanh"


def _demand(task: Task) -> str:
    return f"as a {task.title} for {task.game.name}"


def _refusal(model: Any, task: Task, wanted: str, found: object) -> InputError:
    return InputError(f"{_demand(task)}, this {name_of(model)} must {wanted}, not {found}")


def _shape_taken(model: Any) -> Any:
    """Return the shape of a batch, or None if the model does not say."""
    if library_of(model) == "sklearn":
        if not hasattr(model, "classes_"):
            raise InputError(f"this {name_of(model)} is not fitted; call its fit first")
        return (None, model.n_features_in_) if hasattr(model, "n_features_in_") else None
    if not model.built:
        raise InputError(f"this {name_of(model)} has no weights yet; give it an Input, or fit it")
    return getattr(model, "input_shape", None)  # a subclass of Model has none


def _inputs_wanted(model: Any, task: Task) -> str:
    shapes, source = shapes_of(task), f'as Dataset.to_numpy("{task.name}"'
    if library_of(model) == "sklearn":
        return f"take {shapes['flat'][0]} features, {source}, flat=True) gives"
    wanted = f"take {(None, *shapes['board'])} or {(None, *shapes['flat'])}, {source}) gives"
    return wanted + f", or {(None, *shapes['channels first'])}" * (library_of(model) == "onnx")


def task_and_layout(model: Any, tasks: Sequence[Task]) -> tuple[Task, Layout]:
    """Return the first of `tasks` whose inputs the model takes, or say what each would need."""
    found, is_sklearn = _shape_taken(model), library_of(model) == "sklearn"
    if found is None:
        return tasks[0], "flat" if is_sklearn else "board"
    step = -1 if library_of(model) == "onnx" and model.has_channels_first else 1
    for task in tasks:
        for layout, shape in list(shapes_of(task).items())[::step]:
            sizes = zip(found[1:], shape, strict=False) if isinstance(found, tuple) else ()
            if sizes and len(found) == 1 + len(shape) and all(a in (None, b) for a, b in sizes):
                return task, layout
    first, *others = (next(alike) for _, alike in itertools.groupby(tasks, key=type))
    more = "".join(f"; {_demand(task)}, it must {_inputs_wanted(model, task)}" for task in others)
    shown = found[1] if is_sklearn else found
    raise _refusal(model, first, _inputs_wanted(model, first), f"{shown}{more}")


def _is_news(record: logging.LogRecord) -> bool:
    """TensorFlow takes the first calls of several models for one model that is traced too often."""
    return "tf.function retracing" not in record.getMessage()


@contextmanager
def _alone() -> Iterator[None]:
    with _ONE_AT_A_TIME:
        (logger := logging.getLogger("tensorflow")).addFilter(_is_news)
        try:
            yield
        finally:
            logger.removeFilter(_is_news)


class LibraryNetwork:
    """A `Network` that asks the model itself, from Python."""

    def __init__(self, model: Any, interface: Interface, task: Task) -> None:
        self.model, self.interface, self._task = model, as_declared(model, interface), task
        self._labels = [place for place, end in _ends_of(model).items() if end == "label"]
        self._classes = task.heads[0].size
        self.input_size, self.output_size = math.prod(task.input_shape), task.output_size

    def _by_class(self, chances: Any) -> np.ndarray:
        classes = self.model.classes_
        if isinstance(chances, list) or not np.isin(classes, range(self._classes)).all():
            wanted = f"have one target, of whole numbers from 0 to {self._classes - 1}"
            found = f"the classes {np.array2string(np.hstack([*classes])[:9])}"
            raise _refusal(self.model, self._task, wanted, found)
        if np.shape(chances)[1:] != (len(classes),):
            raise _refusal(self.model, self._task, "give a number for each class", chances.shape)
        none = 0 if self.interface.gives_probabilities else IMPOSSIBLE
        spread = np.full((len(chances), self._classes), none, np.float32)
        spread[:, np.asarray(classes, int)] = chances
        return spread

    def predictions(self, inputs: np.ndarray) -> list[np.ndarray]:
        """Return the model's own outputs, with a column for every class."""
        model, layout, library = self.model, self.interface.layout, self.interface.library
        shape, inputs = shapes_of(self._task)[layout], inputs.astype(np.float32)
        if layout == "channels first":
            inputs = np.moveaxis(inputs.reshape(len(inputs), *self._task.spatial_shape), -1, 1)
        inputs = np.ascontiguousarray(inputs).reshape(len(inputs), *shape)
        try:
            with nullcontext() if library == "onnx" else _alone():
                ask = model.predict_proba if library == "sklearn" else model.predict_on_batch
                predicted = ask(inputs)
        except Exception as error:  # each library has errors of its own
            failure = f"fail with: {one_line(error)}"
            raise _refusal(model, self._task, f"take {(None, *shape)}", failure) from error
        has_classes = library != "keras" and model.classes_ is not None
        read = self._by_class if has_classes else lambda each: np.asarray(each, np.float32)
        return [
            np.zeros((len(inputs), 0)) if place in self._labels else read(each)
            for place, each in enumerate(
                [predicted] if library == "sklearn" else in_order(predicted)
            )
        ]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        interface, outputs = self.interface, np.zeros((len(inputs), self.output_size), np.float32)
        if not len(inputs):
            return outputs
        predictions = [each.reshape(len(inputs), -1) for each in self.predictions(inputs)]
        if not all(np.isfinite(each).all() for each in predictions):
            found = "NaN or infinity; train it again"
            raise _refusal(self.model, self._task, "give finite numbers", found)
        if _places(self.model, self._task, predictions) != (interface.scores, interface.value):
            raise InputError(f"this {name_of(self.model)} is not as its card says; save it again")
        scores = predictions[interface.scores]
        if interface.gives_probabilities:
            scores = np.log(np.maximum(scores, math.exp(IMPOSSIBLE)))
        elif interface.gives_sigmoids:
            scores = np.clip(scipy.special.logit(np.clip(scores, 0, 1)), IMPOSSIBLE, -IMPOSSIBLE)
        outputs[:, : self._classes] = scores
        if interface.value is not None:
            values = predictions[interface.value]
            values = 2 * values - 1 if interface.value_is_sigmoid else values
            if not interface.value_is_logit:
                values = np.arctanh(np.clip(values, -MOST_VALUE, MOST_VALUE))
            outputs[:, -1:] = values
        return outputs


def _places(model: Any, task: Task, predictions: list[Any]) -> tuple[int, int | None]:
    """Return which output has the scores and which the value; their widths tell them apart."""
    widths = [math.prod(np.shape(each)[1:]) for each in predictions]
    order = sorted(np.flatnonzero(widths).tolist(), key=lambda place: -widths[place])
    sizes = [head.size for head in task.heads]
    if [widths[place] for place in order] not in (sizes[:1], sizes):
        others = task.heads[1:]
        more = "".join(f", and may give a {head.name} (None, {head.size}) too" for head in others)
        shapes = ", ".join(str((None, *np.shape(each)[1:])) for each in predictions if each.size)
        raise _refusal(model, task, f"give (None, {sizes[0]}){more}", shapes or "only labels")
    return order[0], order[1] if len(order) > 1 else None


def interface_of(model: Any, layout: Layout, task: Task, probe: np.ndarray) -> Interface:
    """Ask a model what its outputs mean, or refuse it.

    Only where its last operation does not say, its predictions for `probe` decide.
    """
    interface = Interface(library_of(model), layout, gives_probabilities=True)
    predictions = LibraryNetwork(model, interface, task).predictions(probe)
    scores, value = _places(model, task, predictions)
    if any(len(each) != len(probe) for each in predictions):
        raise _refusal(model, task, "give a row for each input", f"{len(predictions[0])} for all")
    found = predictions[scores].reshape(len(probe), -1)
    is_bounded = bool(found.min() > -_ROUNDING and 0 < found.max() < 1 + _ROUNDING)
    sums_to_one = is_bounded and bool(np.abs(found.sum(axis=1) - 1).max() < _ROUNDED_SUM)
    interface = replace(interface, scores=scores, value=value, gives_probabilities=sums_to_one)
    return as_declared(model, replace(interface, gives_sigmoids=is_bounded and not sums_to_one))
