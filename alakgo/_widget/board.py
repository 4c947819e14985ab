"""Carries out the browser's requests, and sends back all that it shows."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from alakgo._pages import paint
from alakgo._pictures import scenes
from alakgo._widget.sitting import Sitting
from mcts.errors import InputError
from mcts.state import State

_HERE = Path(__file__).parent
_PICTURES = _HERE.parent / "_pictures"


class Board(anywidget.AnyWidget):
    _esm = "\n".join(path.read_text() for path in (_PICTURES / "board.js", _HERE / "widget.js"))
    _css = (_PICTURES / "board.css").read_text()
    _view = traitlets.Dict().tag(sync=True)

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self._sitting = sitting
        self._reply_if_due()
        self._show()
        self.on_msg(self._answer)

    @property
    def position(self) -> State:
        """The one that is shown."""
        return self._sitting.state.copy()

    def close(self) -> None:
        if sitting := getattr(self, "_sitting", None):
            sitting.close()
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a picture for readers that have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, **paint(self.position), "text/plain": repr(self.position)}, metadata

    def _show(self, remark: str = "", marks: dict[str, Any] | None = None) -> None:
        sitting = self._sitting
        self._view = {
            "film": {
                **scenes.layout(sitting.game),
                "frames": list(map(scenes.frame, sitting.line)),
            },
            "ply": sitting.ply,
            "marks": marks or {},
            "status": f"{sitting.situation()}\n{remark}",
            "sides": list(sitting.game.player_names),
            "players": [spec.label for spec in sitting.specs],
            "seats": list(sitting.seats),
            "overlays": sitting.overlays,
            "overlay": sitting.overlay,
        }

    def _reply_if_due(self) -> None:
        while self._sitting.is_reply_due:
            self._show("Thinking...")
            self._sitting.move()

    def _carry_out(self, message: dict[str, Any]) -> None:
        sitting, request = self._sitting, message["request"]
        sitting.ply = min(message["ply"], len(sitting.line) - 1)
        if request in ("seat", "move", "overlay"):
            self._show("Thinking... A player's first use may take a minute to compile.")
        if request == "play":
            sitting.play_at(message["cells"])
        elif request == "seat":
            sitting.seat(message["side"], message["index"])
        elif request == "overlay":
            sitting.overlay = message["index"]
        elif request != "look":
            {"undo": sitting.undo, "move": sitting.move, "restart": sitting.restart}[request]()
        if request not in ("look", "overlay"):
            self._reply_if_due()

    def _answer(self, _: Any, message: dict[str, Any], buffers: Any = None) -> None:
        try:
            self._carry_out(message)
            marks, words = self._sitting.thoughts()
            self._show(words, marks)
        except InputError as error:
            self._show(str(error))
        finally:
            self.send({})  # the browser takes no clicks until it hears this
