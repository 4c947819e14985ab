"""What `train` can be told. Its flags and keywords both follow from here."""

from dataclasses import dataclass
from typing import Any

from training.support.settings import declared, number, setting, switch, whole

PLANES = "history", "liberty_planes", "ko_plane", "legal_plane", "komi_planes"


def _widths(name: str, layers: Any, job: Any) -> tuple[int, ...]:
    """The architecture checks the numbers. One stands for a list of one."""
    return tuple(layers) if isinstance(layers, list | tuple | range) else (layers,)


@dataclass(frozen=True)
class TrainSettings:
    """None leaves a setting to the architecture, or to the model that training begins with."""

    backend: str | None = setting("keras (default) or sklearn.")
    epochs: int | None = setting("Passes over the training rows.", check=whole(1, 10_000))
    minutes: float | None = setting(
        "keras: fit the steps into this time, if the epochs would take longer.",
        check=number(0.01, 10**6),
    )
    layers: tuple[int, ...] | None = setting(
        "Hidden widths, or each residual block's filters: 64,32.", check=_widths
    )
    batch_size: int | None = setting("Rows in a step.", check=whole(1, 65_536))
    learning_rate: float | None = setting(
        "At the start; with a model to start from, lower.", check=number(1e-7, 1e6)
    )
    class_weights: bool | None = setting("Weigh rare kills up; on.", check=switch)
    max_rows: int | None = setting(
        "Use a random sample of about this many rows; by default all.", check=whole(100, 10**9)
    )
    where: str | None = setting("Only the games that match: 'komi > 6 and size == 9'.")
    unique: bool | None = setting("Leave out games that repeat another.", check=switch)
    size: int | None = setting(
        "Only the games on this board.", check=whole(1, 10_000), flags=("-b", "--size")
    )
    defend: bool | None = setting("playout: teach G2G that defends.", check=switch)
    history: int | None = setting("Go planes: positions shown, 1 to 8; 2, or 1 for a prior.")
    liberty_planes: bool | None = setting("Go planes: liberties; on.", check=switch)
    ko_plane: bool | None = setting("Go planes: the ko point; on.", check=switch)
    legal_plane: bool | None = setting("Go planes: legal points; on.", check=switch)
    komi_planes: bool | None = setting("Go planes: komi, for data with many; off.", check=switch)
    seed: int = setting("The same seed gives the same result; 0.", 0, whole(0, 2**63 - 1))

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of these settings that are not left open."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}


SETTINGS = declared(TrainSettings)
