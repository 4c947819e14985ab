"""What a model can learn."""

from training.models.tasks.kills import Kills
from training.models.tasks.playout_table import PlayoutTable
from training.models.tasks.prior import Prior
from training.models.tasks.task import Examples, Head, Scores, Task

__all__ = ["TASKS", "Examples", "Head", "Kills", "PlayoutTable", "Prior", "Scores", "Task"]
TASKS: dict[str, type[Task]] = {kind.name: kind for kind in (Kills, Prior, PlayoutTable)}
