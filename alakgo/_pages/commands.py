"""The commands that make a stored result again, in an empty folder."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from alakgo._arguments import command_line
from alakgo._datasets import Dataset, open_dataset
from alakgo._players.specs import parse
from alakgo._report import result_of
from alakgo._results.pipeline import PipelineResult
from alakgo._results.stored import ModelResult
from mcts.support.errors import InputError
from training.arena.tournament import Tournament
from training.data.manifest import Citation


def _generating(data: Dataset) -> list[str]:
    """Return nothing for games that were imported, labelled, or played by what has no text."""
    job = {} if data._is_view else data.manifest["job"]
    if job.get("command") != "generate":
        return []
    try:
        players = [parse(name).text for name in job["players"]]
    except InputError:
        return []
    options = dict(zip(("player", "opponent"), players, strict=False)) | job["rules"]
    plan = {
        key: job.get(key) for key in ("seed", "openings", "decisive_only", "varied", "labelled")
    }
    options |= {key: each for key, each in plan.items() if each is not False}
    options["keep_quiet"] = job["keep_quiet"] if job["keep_quiet"] < 1 else None
    words = job["game"], "-n", str(job["games"]), "-o", Path(data.path).name
    return [command_line("generate", *words, **options)]


def _making(cited: Citation, beside: Path) -> list[str]:
    """Return the command for a model's dataset if that still lies beside it, and else a comment."""
    with suppress(InputError):
        if (data := open_dataset(beside / cited.name))._citations() == [cited]:
            return _generating(data) or [f"# It needs the dataset {cited.name!r}."]
    players = f" by {' and '.join(cited.players)!r}" * bool(cited.players)
    return [f"# It needs the dataset {cited.name!r}: {cited.games:,} games{players}."]


def commands_for(item: Any) -> list[str]:
    if isinstance(item, Dataset):
        return _generating(item)
    if isinstance(item, Tournament):
        return [item._manifest.command] if item._manifest.command else []
    if not isinstance(result := result_of(item), ModelResult):
        return result.commands if isinstance(result, PipelineResult) else []
    if (card := result.card).selfplay:
        return card.selfplay.commands
    needs = [line for each in card.data for line in _making(each, Path(result.path).parent)]
    needs += [f"# It needs the model {card.init!r}."] * bool(card.init)
    return [] if card.own else [*needs, card.command]
