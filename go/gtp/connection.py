"""A running GTP engine, seen from the controller's side: every way it can fail is a Forfeit."""

import contextlib
import os
import queue
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

from go.gtp.protocol import LONGEST_LINE
from mcts.players.player import Forfeit
from mcts.support import interrupts

_REPLY_START = re.compile(r"([=?])[0-9]*(?:\s+(.*))?")
_MOST_LINES = 10_000
_KEPT_BYTES = 400  # of stderr
_POLL_SECONDS, _GRACE_SECONDS = 0.05, 0.3


class Connection:
    def __init__(self, words: Sequence[str], timeout: float) -> None:
        self._timeout, self._is_closed = timeout, False
        try:
            # A session of its own lets us end the engine together with whatever it has started.
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise Forfeit(f"crash: it cannot be started ({error.strerror})") from None
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=100)
        self._commands: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        for work in (self._listen, self._speak):
            threading.Thread(target=work, daemon=True).start()
        self._stderr_end = b""
        self._draining = threading.Thread(target=self._drain, daemon=True)
        self._draining.start()

    def _drain(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as pipe:
            while chunk := os.read(pipe.fileno(), LONGEST_LINE):
                self._stderr_end = (self._stderr_end + chunk)[-_KEPT_BYTES:]

    def last_words(self) -> str:
        """Return the end of a closed engine's stderr, as one line that is safe to print."""
        self._draining.join(_GRACE_SECONDS)
        text = self._stderr_end.decode(errors="replace")
        lines = (
            "".join(mark if mark.isprintable() else " " for mark in line).strip()
            for line in text.splitlines()
        )
        return " | ".join(filter(None, lines))

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            line: bytes | None = None
            while line != b"" and not self._is_closed:
                line = pipe.readline(LONGEST_LINE)
                while not self._is_closed:
                    with contextlib.suppress(queue.Full):
                        text = line.decode(errors="replace").strip() if line else None
                        self._lines.put(text, timeout=_POLL_SECONDS)
                        break

    def _speak(self) -> None:
        """Send the commands, on a thread, since writing blocks once an engine stops reading."""
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (command := self._commands.get()) is not None:
                pipe.write(f"{command}\n".encode())
                pipe.flush()

    def _next_line(self, command: str, deadline: float) -> str:
        while time.monotonic() < deadline:
            interrupts.check()
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if line is None:
                raise Forfeit(f"crash: it stopped at '{command}'")
            return line
        raise Forfeit(f"timeout: no answer to '{command}' in {self._timeout:g} s")

    def ask(self, command: str) -> tuple[bool, str]:
        """Return whether a command succeeded, and its reply. Banners before it are passed over."""
        deadline = time.monotonic() + self._timeout
        self._commands.put(command)
        while not (start := _REPLY_START.fullmatch(self._next_line(command, deadline))):
            pass
        lines = [start[2] or ""]
        while line := self._next_line(command, deadline):
            lines.append(line[:1000])
            if len(lines) > _MOST_LINES:
                raise Forfeit(f"crash: its answer to '{command}' does not end")
        return start[1] == "=", "\n".join(lines).strip()

    def close(self) -> None:
        """Ask it to quit, and then make sure."""
        self._commands.put("quit")
        self._commands.put(None)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
        finally:
            self._is_closed = True
            if hasattr(os, "killpg"):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
