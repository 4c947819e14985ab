"""The result of a call that stores nothing."""

from typing import Any

from alakgo._text import render


class Report(dict[str, Any]):
    """A dict with the keys of the command's `--json`, which prints as the command's text."""

    def summary(self) -> dict[str, Any]:
        return dict(self)

    def __repr__(self) -> str:
        return render(self)
