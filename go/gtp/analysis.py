"""Leela Zero's analysis format, which Sabaki and Lizzie display."""

import math

from go.gtp.protocol import Refusal, read_player, read_whole
from mcts.contract.game import Game
from mcts.search.decision import Decision, win_rate

SHOWN_MOVES = 40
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


def info_line(game: Game, decision: Decision) -> str:
    """Rates run from 0 to 10000, for the side to move."""
    candidates = decision.candidates[:SHOWN_MOVES]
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
