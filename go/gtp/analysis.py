"""Leela Zero's analysis format, which Sabaki and Lizzie display."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from go.gtp.protocol import Refusal, read_player, read_whole
from mcts.contract.game import Game
from mcts.search.budget import Request
from mcts.search.decision import Candidate, Decision, win_rate
from mcts.search.driver import Search
from mcts.search.tree import ROOT

VERSION = "0.17"  # Leela Zero's, whose format this is; Lizzie stops at any number under 0.15
SHOWN_MOVES = 40
_TRUSTED_SHARE = 0.5  # of the best move's visits
_SCALE = 10_000
_USUAL_CENTISECONDS, _FEWEST_CENTISECONDS = 100, 5


def read_request(words: list[str], player: int) -> tuple[int, float]:
    """The player to analyse for, and the seconds between reports."""
    rest, centiseconds = list(words), _USUAL_CENTISECONDS
    if rest and rest[0].lower() in ("b", "w", "black", "white"):
        player = read_player(rest.pop(0))
    while rest:
        word = rest.pop(0).lower()
        if word in ("allow", "avoid"):
            raise Refusal(f"{word} is not supported")
        if word in ("interval", "minmoves") and rest:
            number = read_whole(rest.pop(0))
            centiseconds = number if word == "interval" else centiseconds
        else:
            centiseconds = read_whole(word)
    return player, max(centiseconds, _FEWEST_CENTISECONDS) / 100


def _shown(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Sabaki takes the highest win rate for the position's, so a lucky few visits are left out."""
    shown = list(candidates[:1])
    for each in candidates[1:SHOWN_MOVES]:
        best = shown[0]
        is_higher = (each.value or 0.0) > (best.value or 0.0)
        if not is_higher or (each.visits or 0) >= _TRUSTED_SHARE * (best.visits or 0):
            shown.append(each)
    return shown


def info_line(game: Game, decision: Decision) -> str:
    """Rates run from 0 to 10000, for the side to move."""
    candidates = _shown(decision.candidates)
    parts = []
    for order, (move, visits, value, prior, line) in enumerate(
        candidates or [(decision.move, None, None, None, ())]
    ):
        rate = win_rate((decision.value or 0.0) if value is None else value)
        doubt = 1.96 * math.sqrt(max(rate * (1 - rate), 0.25 / (visits or 1)) / (visits or 1))
        parts.append(
            f"info move {game.move_text(move)} visits {visits or 1} winrate {round(rate * _SCALE)} "
            f"prior {round((prior or 0) * _SCALE)} lcb {round(max(rate - doubt, 0) * _SCALE)} "
            f"order {order} pv {' '.join(map(game.move_text, line or [move]))}"
        )
    return " ".join(parts) + "\n"


def while_searching(search: Search, interval: float, write: Callable[[str], None]) -> Request:
    """A request for the search to poll, which never stops it, and reports every `interval`."""
    thread, due = threading.current_thread(), time.monotonic() + interval

    def report() -> bool:
        nonlocal due
        is_due = threading.current_thread() is thread and time.monotonic() >= due
        if is_due and len((reader := search.reader()).ranked(ROOT)):
            write(info_line(search.game, reader.decision(SHOWN_MOVES, temperature=0, stream=None)))
            due = time.monotonic() + interval
        return False

    return report
