"""A whole game, judged move by move."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from alakgo._api.playing.analyst import Analyst
from alakgo._records import reopened
from alakgo._thoughts import describe
from mcts.contract.game import Game, State
from mcts.search.decision import Decision, win_rate
from mcts.support.errors import InputError, check_choice, check_whole
from training.arena.played_game import every_position

_SUSPECTS_A_MISTAKE = 3  # that get a second look
_LEAST_MISTAKE = 0.5  # points
_LONGEST_LINE = 10
_MISTAKE_KEYS = "number", "to_move", "played", "move", "loss", "points_lost"


class Scope(NamedTuple):
    """What a review is to cover."""

    mistakes: int
    side: str | None  # whose mistakes
    first: int = 1  # move, counted from 1
    last: int | None = None


def scope_of(game: Game, mistakes: int, colour: str | None, moves: str | None) -> Scope:
    check_whole("`mistakes`", mistakes, 0, 1000)
    side = None if colour is None else check_choice("colour", colour.lower(), game.player_names)
    if moves is None:
        return Scope(mistakes, side)
    found = re.fullmatch(r"([1-9][0-9]{0,5})?-([1-9][0-9]{0,5})?", moves.strip())
    first, last = (int(found[1] or 1), int(found[2] or 0) or None) if found else (1, 0)
    if last is not None and last < first:
        raise InputError(f"`moves` '{moves}' is no range of moves; write 20-60, 20- or -60")
    return Scope(mistakes, side, first, last)


class Review(NamedTuple):
    summary: dict[str, Any]
    states: Sequence[State]  # of the whole game: before each move, and the last
    decisions: dict[int, Decision]  # by the number of moves played


def _standing(state: State, decision: Decision | None) -> tuple[float, float | None]:
    """Return the first player's win rate and lead. A finished game has no decision."""
    if decision is None:
        return win_rate(state.result or 0), None
    assert decision.win_rate is not None
    if not state.to_move:
        return decision.win_rate, decision.lead
    return 1 - decision.win_rate, None if decision.lead is None else -decision.lead


def _judged_move(
    states: Sequence[State], decisions: dict[int, Decision], ply: int
) -> dict[str, Any]:
    """A move's *loss* is how far its maker's win rate falls. The engine's own loses no points."""
    state, sign = states[ply], 1 - 2 * states[ply].to_move
    (before, lead), (after, next_lead) = (
        _standing(states[each], decisions.get(each)) for each in (ply, ply + 1)
    )
    move, lost = states[ply + 1].moves[-1], None
    if lead is not None and next_lead is not None:
        lost = max(sign * (lead - next_lead), 0.0) * (move != decisions[ply].move)
    return {
        "number": ply + 1,
        "played": state.game.move_text(move),
        **describe(state, decisions[ply]),
        "win_rate_before": before,
        "win_rate_after": after,
        "loss": sign * (before - after),
        "lead_before": lead,
        "lead_after": next_lead,
        "points_lost": lost,
    }


def _confirmed(
    suspects: list[dict[str, Any]], states: Sequence[State], analyst: Analyst
) -> list[dict[str, Any]]:
    """Search the engine's move as deeply as the played one, and return those that still lose.

    Otherwise a move is blamed for whatever comes into sight just after it.
    """
    others = [states[each["number"] - 1].copy() for each in suspects]
    for each, other in zip(suspects, others, strict=True):
        other.play(each["move"])
    others = list(map(reopened, others))
    for each, other, found in zip(suspects, others, analyst.ask(others, "mistakes"), strict=True):
        sign = 1 - 2 * states[each["number"] - 1].to_move
        each["points_lost"] = max(sign * (_standing(other, found)[1] - each["lead_after"]), 0.0)
        reply = found.candidates[0].line or [found.move]
        each["line"] = [each["move"], *map(other.game.move_text, reply)]
    return [each for each in suspects if each["points_lost"] >= _LEAST_MISTAKE]


def _mistakes(
    positions: list[dict[str, Any]], states: Sequence[State], analyst: Analyst, scope: Scope
) -> list[dict[str, Any]]:
    """Rank by points where the player knows them, and else by win rate."""
    key = "loss" if any(each["points_lost"] is None for each in positions) else "points_lost"
    own = (each for each in positions if scope.side in (None, each["to_move"]))
    errors = [each for each in own if each[key] > 0 and each["played"] != each["move"]]
    errors.sort(key=lambda each: -each[key])
    if key == "points_lost":
        errors = _confirmed(errors[: _SUSPECTS_A_MISTAKE * scope.mistakes], states, analyst)
        errors.sort(key=lambda each: -each[key])
    found = []
    for each in errors[: scope.mistakes]:
        line = each["line"] if each["line"][:1] == [each["move"]] else [each["move"]]
        found.append({name: each[name] for name in _MISTAKE_KEYS} | {"line": line[:_LONGEST_LINE]})
    return found


def review(
    end: State, names: Sequence[str], analyst: Analyst, scope: Scope, is_record: bool
) -> Review:
    """A record may end with dead stones on the board, so the player is asked about its end."""
    states, label = every_position(end), analyst.player(end.game).label
    last = min(scope.last or len(states), len(states) - 1)
    if scope.first > max(last, 1):
        raise InputError(f"`moves` begins at '{scope.first}', but the game has {len(end.moves)}")
    states[-1] = reopened(end) if is_record else end
    plies = [ply for ply in range(scope.first - 1, last + 1) if not states[ply].is_over]
    decisions = dict(zip(plies, analyst.ask([states[ply] for ply in plies]), strict=True))
    if any(each.win_rate is None for each in decisions.values()):
        raise InputError(f"'{label}' gives no win rates; use mcts, az or policy")
    if last not in decisions and any(each.lead is not None for each in decisions.values()):
        states[last] = reopened(end)
        (decisions[last],) = analyst.ask([states[last]])
    positions = [_judged_move(states, decisions, ply) for ply in range(scope.first - 1, last)]
    mistakes = _mistakes(positions, states, analyst, scope)
    summary = {
        "kind": "review",
        "game": end.game.name,
        "player": label,
        "players": dict(zip(end.game.player_names, names, strict=True)),
        "first_player": end.game.player_names[0],
        "colour": scope.side,
        "positions": positions,
        "mistakes": mistakes,
    }
    return Review(summary, states, decisions)
