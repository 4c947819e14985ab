"""What a model's card says. Keys that are not declared here are kept, and not checked."""

from typing import Annotated, Any, NamedTuple, Self

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from training.arena.results import MatchResult
from training.data.manifest import Citation
from training.models.architectures.own import OwnFacts
from training.models.seen_games import UnkeyedData
from training.models.tasks import TASKS, Scores
from training.support.manifests import Amount, Count, FileName, Manifest, Number, Rules


class _Encoding(Struct):
    shape: Annotated[list[Count], Meta(min_length=1)]
    planes: dict[str, Any] | None = None
    names: list[str] = []
    features: str = ""


class SelfPlayWork(Struct):
    """All the self-play behind a network, that of earlier runs included."""

    games: Count = 0
    positions: Count = 0
    samples: Count = 0
    core_hours: Amount = 0
    commands: list[str] = []
    processor: str = ""


class Teacher(Struct, omit_defaults=True):
    name: str
    command: str = ""


class Origin(Struct, kw_only=True):
    """How a model was made."""

    command: str
    backend: str
    data: list[Citation]
    init: str | None = None  # the name of the model that its training began with
    seed: Count | None = None
    samples: Count = 0  # that it was trained on, with those behind `init`
    taught: list[str] = []  # the heads that have had targets
    selfplay: SelfPlayWork | UnsetType = UNSET
    fingerprint: str | UnsetType = UNSET  # where the files' digests would not do
    # The rest is for a model from `train`.
    epochs: Count | UnsetType = UNSET
    training_rows: Count | UnsetType = UNSET
    losses: list[Number] | UnsetType = UNSET
    seconds: Amount | UnsetType = UNSET
    teacher: Teacher | None = None
    class_weights: list[Number] | None = None


class ModelFacts(Origin, kw_only=True):
    """What both a model's card and its summary say."""

    task: str
    game: str
    rules: Rules
    architecture: str
    layers: list[Count]
    encoding: _Encoding
    block: str | None = None
    any_size: bool = False
    outcome: bool = False  # an older card's word for pooled_heads=["outcome"]
    pooled_heads: list[str] = []
    own: OwnFacts | UnsetType = UNSET
    results: Annotated[list[MatchResult], Meta(min_length=1)] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise ValueError("its task is not known")
        if not (self.selfplay or self.own) and UNSET in (
            self.epochs,
            self.training_rows,
            self.losses,
        ):
            raise ValueError("it does not say how it was trained")


class Metrics(NamedTuple):
    """A model's scores on some games. In JSON the main ones lie beside the other two's keys."""

    main: Scores
    unseen: Scores | None  # on the rows that never occur in training, if those are known
    before: Scores | None = None  # of the model that training began with

    @classmethod
    def read(cls, task: str, plain: Manifest) -> Self:
        """Return those of a card's `metrics` or of a summary, or raise msgspec's error."""
        kind = TASKS[task].scores
        others = (plain.get(key) for key in cls._fields[1:])
        unseen, before = (None if each is None else msgspec.convert(each, kind) for each in others)
        return cls(msgspec.convert(plain, kind), unseen, before)

    @property
    def plain(self) -> Manifest:
        main, unseen, before = msgspec.to_builtins(list(self))
        return main | {"unseen": unseen} | ({"before": before} if before else {})


class Card(ModelFacts, kw_only=True):
    metrics: dict[str, Any]
    files: dict[FileName, str]
    unkeyed_data: list[UnkeyedData] = []
    copy_is_unproven: bool = False  # an older card may call a model compiled that is not
    adding: list[FileName] = []  # files that an interrupted command was adding

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.selfplay and (self.metrics or not self.own):
            Metrics.read(self.task, self.metrics)


class UnfinishedCard(Struct):
    adding: list[FileName] = []
