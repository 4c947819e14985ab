"""Where a typed result becomes a dict for its user, and where it is found again."""

from typing import Any

import msgspec

from training.support.manifests import plain


class Report(dict[str, Any]):
    """A dict with the keys of the command's `--json`, which prints as the command's text."""

    def __init__(self, result: object) -> None:
        super().__init__(plain(result))
        self._result = result

    def summary(self) -> dict[str, Any]:
        return dict(self)

    def __repr__(self) -> str:
        return str(self._result)


def result_of(item: Any) -> Any:
    """Return the typed result of what a public function has returned, or None if it has none."""
    if isinstance(item, Report):
        return item._result
    if not (
        type(item).__module__.startswith(("training.", "alakgo.")) and hasattr(item, "summary")
    ):
        return None
    from alakgo._results import matches, runs, stored  # late, since `doctor` must do without numba

    if hasattr(item, "card"):
        return stored.model_result(item.summary(), item.card)
    kinds = stored.DatasetResult | runs.RunResult | matches.TournamentResult
    return msgspec.convert(item.summary(), kinds)
