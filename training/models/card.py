"""What a model's card says. Keys that are not declared here are kept, and not checked."""

import functools
import shlex
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from training.data.encoders import KILL_CLASSES
from training.models.architectures.own import OwnFacts
from training.models.seen_games import UnkeyedData
from training.models.tasks import TASKS, Kills, Task
from training.support.labels import Amount, Count, FileName, Number, Rules, Share

_BY_CLASS = Meta(min_length=KILL_CLASSES, max_length=KILL_CLASSES)


class _Encoding(Struct):
    shape: Annotated[list[Count], Meta(min_length=1)]
    planes: dict[str, Any] | None = None
    names: list[str] = []
    features: str = ""


class _Citation(Struct):
    name: str
    fingerprint: str
    games: Count
    rows: Count
    players: list[str]
    seed: Count | None


class _SelfPlay(Struct):
    games: Count
    positions: Count
    samples: Count
    core_hours: Amount
    commands: list[str]
    processor: str


class _Int8(Struct):
    rows: Count
    same_move: Share
    value_error: Number
    kept: bool


class _Teacher(Struct):
    name: str
    command: str = ""


class MatchResult(Struct):
    """Of a match that a model or a pipeline has played."""

    a: str
    b: str
    games: Count
    wins: Count
    draws: Count
    losses: Count
    distinct_games: Count | None
    score: Share
    interval: tuple[Number, Number]


class _KillScores(Struct):
    recall: Annotated[list[Share | None], _BY_CLASS]
    precision: Annotated[list[Share | None], _BY_CLASS]
    confusion_matrix: Annotated[list[Annotated[list[Count], _BY_CLASS]], _BY_CLASS]


class _Training(Struct):
    """What a model from `train` has, and one from self-play lacks."""

    epochs: Count
    training_rows: Count
    losses: list[Number]
    samples: Count = 0  # in all, with those behind --init


class ModelFacts(Struct, kw_only=True):
    """What a model's summary has too."""

    task: str
    game: str
    rules: Rules
    command: str
    backend: str
    architecture: str
    layers: list[Count]
    encoding: _Encoding
    data: list[_Citation]
    block: str | None = None
    any_size: bool = False
    outcome: bool = False  # stands for pooled_heads=["outcome"]
    pooled_heads: list[str] = []
    taught: list[str] = []  # the heads that have had targets
    init: str | None = None  # the name of the model that its training began with
    selfplay: _SelfPlay | UnsetType = UNSET
    own: OwnFacts | UnsetType = UNSET
    int8: _Int8 | None = None
    teacher: _Teacher | None = None
    class_weights: list[Number] | None = None
    results: Annotated[list[MatchResult], Meta(min_length=1)] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise ValueError("its task is not known")


@functools.cache
def _scores(task: type[Task]) -> type:
    figures: list[Any] = [("rows", Count), *((name, Number | None) for name in task.metric_labels)]
    return msgspec.defstruct("Scores", figures, bases=(_KillScores,) if task is Kills else None)


def check_training(facts: dict[str, Any], metrics: dict[str, Any]) -> None:
    """Raise msgspec's error unless a model from `train` has the figures of its task."""
    if "selfplay" in facts or ("own" in facts and not metrics):
        return
    scores = _scores(TASKS[facts["task"]])
    if "own" not in facts:
        msgspec.convert(facts, _Training)
    msgspec.convert(metrics, scores)
    if metrics.get("unseen", {}) is not None:
        msgspec.convert(metrics.get("unseen", {}), scores)
    if metrics.get("before") is not None:
        msgspec.convert(metrics["before"], scores)


def initial_name(card: dict[str, Any]) -> str | None:
    """Return the name of a model's `--init`. An older card has it only in its command."""
    words = [] if "init" in card else shlex.split(card["command"])
    return words[words.index("--init") + 1] if "--init" in words[:-1] else card.get("init")


class Card(ModelFacts, kw_only=True):
    metrics: dict[str, Any]
    files: dict[FileName, str]
    fingerprint: str | UnsetType = UNSET
    unkeyed_data: list[UnkeyedData] = []
    adding: list[FileName] = []  # files that are being added


class UnfinishedCard(Struct):
    adding: list[FileName] = []
