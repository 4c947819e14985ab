"""The widget, which carries out the browser's requests, and sends back what they change."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import DisplayHandle, display

from alakgo._pages import paint
from alakgo._pictures import scenes
from alakgo._widget.session import Session
from mcts.contract.game import State
from mcts.support.errors import InputError

_HERE = Path(__file__).parent
_PICTURES = _HERE.parent / "_pictures"
_BUSY = "Thinking..."


def _still(png: str) -> dict[str, str]:
    return {"text/html": (_HERE / "still.html").read_text().replace("{png}", png), "text/plain": ""}


class Board(anywidget.AnyWidget):
    _esm = "\n".join(path.read_text() for path in (_PICTURES / "board.js", _HERE / "widget.js"))
    _css = (_PICTURES / "board.css").read_text()
    _film = traitlets.Dict().tag(sync=True)  # apart, so that a step does not send the game again
    _view = traitlets.Dict().tag(sync=True)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._stills = session, list[DisplayHandle]()
        self._heard = self._answered = None  # the `id` of a request
        if session.is_in_play:
            self._reply()
        self._show(marks=session.thoughts()[0])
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

    def _ipython_display_(self) -> None:
        """Follow the board with a picture, which `still.html` shows if the widget's model is gone.

        JupyterLab prefers a widget to a picture in the same output, even one that it cannot show.
        """
        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)
        if handle := display(_still(data["image/png"]), raw=True, display_id=True):
            self._stills.append(handle)

    def _renew_stills(self) -> None:
        if self._stills:
            still = _still(paint(self.position)["image/png"])
            for handle in self._stills:
                handle.update(still, raw=True)

    def _show(self, remark: str = "", marks: scenes.Json | None = None) -> None:
        session, lines = self._session, self._session.lines
        with self.hold_sync():
            self._film = {**scenes.film(session.game, lines.frames), "title": lines.title()}
            self._view = {
                "ply": lines.ply,
                "marks": marks or {},
                "status": remark
                if remark.startswith(_BUSY)
                else f"{session.situation()}\n{remark}",
                "is_variation": lines.is_variation,
                "players": [spec.label for spec in session.specs],
                "seats": list(session.seats),
                "overlays": session.overlays,
                "overlay": session.overlay,
                "heard": self._heard,
                "answered": self._answered,
            }

    def _reply(self) -> None:
        while self._session.is_reply_due:
            self._show(_BUSY)
            self._session.move()

    def _carry_out(self, message: scenes.Json) -> None:
        session, request = self._session, message["request"]
        session.lines.go_to(message["ply"])
        if request in ("seat", "move", "overlay"):
            self._show(f"{_BUSY} A player's first use may take a minute to compile.")
        actions = {
            "look": lambda: None,
            "play": lambda: session.play_at(message["cells"]),
            "type": lambda: session.play(message["text"]),
            "move": session.move,
            "undo": session.undo,
            "restart": session.restart,
            "return": session.lines.return_to_game,
            "seat": lambda: session.seat(message["side"], message["index"]),
            "overlay": lambda: setattr(session, "overlay", message["index"]),
        }
        actions[request]()
        if request in ("play", "type", "move") or (
            request in ("undo", "restart", "seat") and session.is_in_play
        ):
            self._reply()

    def _answer(self, _: Any, message: scenes.Json, buffers: Any = None) -> None:
        self._heard, frames = message.get("id"), self._session.lines.frames
        marks, words = None, "That failed; JupyterLab's log console says why."
        try:
            self._carry_out(message)
            if self._session.overlay:
                self._show(_BUSY)
            marks, words = self._session.thoughts()
        except InputError as error:
            words = str(error)
        except KeyboardInterrupt:
            words = "Stopped."
        finally:
            self._answered = self._heard  # the browser takes no clicks until it sees this
            self._show(words, marks)
        if self._session.lines.frames is not frames:
            self._renew_stills()
