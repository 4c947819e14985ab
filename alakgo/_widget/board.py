"""The widget, which carries out the browser's requests, and sends back all that it shows."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from alakgo._pages import paint
from alakgo._pictures import scenes
from alakgo._widget.session import Session
from mcts.contract.game import State
from mcts.support.errors import InputError

_HERE = Path(__file__).parent
_PICTURES = _HERE.parent / "_pictures"


class Board(anywidget.AnyWidget):
    _esm = "\n".join(path.read_text() for path in (_PICTURES / "board.js", _HERE / "widget.js"))
    _css = (_PICTURES / "board.css").read_text()
    _view = traitlets.Dict().tag(sync=True)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._reply_if_due()
        self._show()
        self.on_msg(self._answer)

    @property
    def position(self) -> State:
        """The position that the board shows."""
        return self._session.state.copy()

    def close(self) -> None:
        if session := getattr(self, "_session", None):
            session.close()
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Add a picture of the board, for readers that have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, **paint(self.position), "text/plain": repr(self.position)}, metadata

    def _show(self, remark: str = "", marks: dict[str, Any] | None = None) -> None:
        session = self._session
        self._view = {
            "film": {
                **scenes.layout(session.game),
                "frames": list(map(scenes.frame, session.line)),
            },
            "ply": session.ply,
            "marks": marks or {},
            "status": f"{session.situation()}\n{remark}",
            "sides": list(session.game.player_names),
            "players": [spec.label for spec in session.specs],
            "seats": list(session.seats),
            "overlays": session.overlays,
            "overlay": session.overlay,
        }

    def _reply_if_due(self) -> None:
        while self._session.is_reply_due:
            self._show("Thinking...")
            self._session.move()

    def _carry_out(self, message: dict[str, Any]) -> None:
        session, request = self._session, message["request"]
        session.ply = min(message["ply"], len(session.line) - 1)
        if request in ("seat", "move", "overlay"):
            self._show("Thinking... A player's first use may take a minute to compile.")
        if request == "play":
            session.play_at(message["cells"])
        elif request == "seat":
            session.seat(message["side"], message["index"])
        elif request == "overlay":
            session.overlay = message["index"]
        elif request != "look":
            {"undo": session.undo, "move": session.move, "restart": session.restart}[request]()
        if request not in ("look", "overlay"):
            self._reply_if_due()

    def _answer(self, _: Any, message: dict[str, Any], buffers: Any = None) -> None:
        try:
            self._carry_out(message)
            marks, words = self._session.thoughts()
            self._show(words, marks)
        except InputError as error:
            self._show(str(error))
        finally:
            self.send({})  # the browser takes no clicks until it hears this
