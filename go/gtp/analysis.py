"""The analysis formats of Leela Zero and KataGo, which Sabaki and Lizzie display."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from go.gtp.protocol import Refusal, read_player, read_whole
from go.rules.avoiding import Avoided
from mcts.contract.game import Game, State
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Request
from mcts.search.decision import Candidate, Decision
from mcts.search.tree import ROOT
from mcts.support.errors import InputError

VERSION = "0.17"  # Leela Zero's, whose format this is; Lizzie stops at any number under 0.15
SHOWN_MOVES = 40
_TRUSTED_SHARE = 0.5  # of the best move's visits
_SCALE = 10_000
_USUAL_CENTISECONDS, _FEWEST_CENTISECONDS = 100, 5
_COLOUR_WORDS = "b", "w", "black", "white"


class Wishes(NamedTuple):
    """What the arguments of an analysis command ask for."""

    player: int
    interval: float  # seconds between reports
    most_moves: int
    avoided: Sequence[Avoided]
    in_points: bool  # KataGo's format
    with_ownership: bool


def _avoided(game: Game, is_allowed: bool, colour: str, vertices: str, plies: str) -> Avoided:
    try:
        moves = {game.parse_move(each) for each in vertices.split(",") if each.lower() != "resign"}
    except InputError:
        raise Refusal("syntax error") from None
    if read_whole(plies) < 1:
        raise Refusal("syntax error")
    return Avoided(read_player(colour), moves, read_whole(plies), is_allowed)


def read_wishes(words: list[str], state: State, in_points: bool) -> Wishes:
    """Read the arguments of an analysis command. KataGo's other switches change nothing."""
    rest, player, avoided, switches = [word.lower() for word in words], state.to_move, [], {}
    numbers = {"interval": _USUAL_CENTISECONDS, "minmoves": 0, "maxmoves": SHOWN_MOVES}
    if rest and rest[0] in _COLOUR_WORDS:
        player = read_player(rest.pop(0))
    while rest:
        word = rest.pop(0)
        if word in ("allow", "avoid") and len(rest) >= 3:
            avoided.append(_avoided(state.game, word == "allow", *rest[:3]))
            del rest[:3]
        elif word in numbers and rest:
            numbers[word] = read_whole(rest.pop(0))
        elif in_points and rest[:1] in (["true"], ["false"]):
            switches[word] = rest.pop(0) == "true"
        else:
            numbers["interval"] = read_whole(word)
    seconds = max(numbers["interval"], _FEWEST_CENTISECONDS) / 100
    most = min(max(numbers["maxmoves"], 1), SHOWN_MOVES)
    return Wishes(player, seconds, most, avoided, in_points, switches.get("ownership", False))


def _shown(candidates: Sequence[Candidate], most: int) -> list[Candidate]:
    """Leave out the moves that look better than the best after a few lucky visits.

    Sabaki takes the highest win rate listed for the position's, and the highest lead.
    """
    shown = list(candidates[:1])
    trusted = _TRUSTED_SHARE * max((each.visits or 0 for each in candidates), default=0)
    for each in candidates[1:most]:
        figures = (each.win_rate, shown[0].win_rate), (each.lead, shown[0].lead)
        is_higher = any((own or 0.0) > (best or 0.0) for own, best in figures)
        if not is_higher or 0 < trusted <= (each.visits or 0):
            shown.append(each)
    return shown


def lower_bound(rate: float, visits: int) -> float:
    return max(rate - 1.96 * math.sqrt(max(rate * (1 - rate), 0.25 / visits) / visits), 0)


def _figures(candidate: Candidate, rate: float, in_points: bool) -> str:
    """Return a move's figures. Leela Zero's rates run from 0 to 10000, and KataGo's to 1."""
    visits = candidate.visits or 1
    rates = {"winrate": rate, "prior": candidate.prior or 0, "lcb": lower_bound(rate, visits)}
    texts = {
        name: f"{share:.6f}" if in_points else round(share * _SCALE)
        for name, share in rates.items()
    }
    if in_points:
        texts |= dict.fromkeys(("scoreMean", "scoreLead"), f"{candidate.lead:.2f}")
    return " ".join(f"{name} {text}" for name, text in {"visits": visits, **texts}.items())


def info_line(game: Game, decision: Decision, wishes: Wishes) -> str:
    """Return one report of an analysis, from the view of the side to move."""
    parts, usual = [], 0.5 if decision.win_rate is None else decision.win_rate
    candidates = _shown(decision.candidates, wishes.most_moves) or [Candidate(decision.move)]
    for order, each in enumerate(candidates):
        rate = usual if each.win_rate is None else each.win_rate
        parts.append(
            f"info move {game.move_text(each.move)} {_figures(each, rate, wishes.in_points)} "
            f"order {order} pv {' '.join(map(game.move_text, each.line or [each.move]))}"
        )
    if wishes.with_ownership and decision.ownership is not None:
        owners = decision.ownership * (1 - 2 * wishes.player)
        parts += ["ownership", *(f"{owner:.3f}" for owner in owners)]
    return " ".join(parts) + "\n"


def while_searching(
    player: SearchPlayer, state: State, interval: float, tell: Callable[[Decision], None]
) -> Request:
    """Return a request for the search to poll, which reports every `interval` and never stops."""
    thread, due = threading.current_thread(), time.monotonic() + interval

    def report() -> bool:
        nonlocal due
        is_due = threading.current_thread() is thread and time.monotonic() >= due
        if is_due and len((reader := player.search.reader()).ranked(ROOT)):
            tell(player.so_far(state, reader.decision(SHOWN_MOVES, temperature=0, stream=None)))
            due = time.monotonic() + interval
        return False

    return report
