"""A whole game, judged move by move."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from alakgo._analysis.analyst import Analyst
from alakgo._profile import profile_of
from alakgo._results.positions import Mistake, Review, ReviewedMove
from mcts.contract.game import Game, State
from mcts.search.decision import Decision, win_rate
from mcts.support.errors import InputError, check_choice
from training.arena.played_game import every_position

_SUSPECTS_A_MISTAKE = 3  # that get a second look, if only some are wanted
_LEAST_MISTAKE = 2.0  # points, beyond the review's own error
_NEARBY = 4  # plies, either way
_MISTAKES_BY_WIN_RATE = 5
_LONGEST_LINE = 10


class Scope(NamedTuple):
    """What a review is to cover."""

    mistakes: int | None  # the most
    side: str | None  # whose mistakes
    first: int = 1  # move, counted from 1
    last: int | None = None


def scope_of(game: Game, mistakes: int | None, colour: str | None, moves: str | None) -> Scope:
    side = None if colour is None else check_choice("colour", colour.lower(), game.player_names)
    if moves is None:
        return Scope(mistakes, side)
    found = re.fullmatch(r"([1-9][0-9]{0,5})?-([1-9][0-9]{0,5})?", moves.strip())
    first, last = (int(found[1] or 1), int(found[2] or 0) or None) if found else (1, 0)
    if last is not None and last < first:
        raise InputError(f"`moves` '{moves}' is no range of moves; write 20-60, 20- or -60")
    return Scope(mistakes, side, first, last)


class Reviewed(NamedTuple):
    """A review, with the positions and decisions behind it."""

    review: Review
    end: State
    states: Sequence[State]  # of the whole game: before each move, and the last
    decisions: dict[int, Decision]  # by the number of moves played

    def better_line(self, mistake: Mistake) -> list[State]:
        """Return the position before a mistake, and those after each move of the engine's line."""
        line = [self.states[mistake.number - 1]]
        for move in mistake.line:
            if not line[-1].is_over:
                line.append(line[-1].copy())
                line[-1].play(move)
        return line


def _standing(state: State, decision: Decision | None) -> tuple[float, float | None]:
    """Return the first player's win rate and lead. A finished game has no decision."""
    if decision is None:
        return win_rate(state.result or 0), None
    assert decision.win_rate is not None
    if not state.to_move:
        return decision.win_rate, decision.lead
    return 1 - decision.win_rate, None if decision.lead is None else -decision.lead


def _judged_move(states: Sequence[State], decisions: dict[int, Decision], ply: int) -> ReviewedMove:
    """Judge a move by the positions before and after it. The engine's own loses no points."""
    state, sign = states[ply], 1 - 2 * states[ply].to_move
    (before, lead), (after, next_lead) = (
        _standing(states[each], decisions.get(each)) for each in (ply, ply + 1)
    )
    move, lost = states[ply + 1].moves[-1], None
    if lead is not None and next_lead is not None:
        lost = max(sign * (lead - next_lead), 0.0) * (move != decisions[ply].move)
    figures = ply + 1, state.game.move_text(move), before, after, sign * (before - after)
    return ReviewedMove.of(state, decisions[ply], *figures, lead, next_lead, lost)


def _errors(moves: list[ReviewedMove], first_player: str) -> dict[int, float]:
    """Return by move number the review's largest error near that move, plus its mean error.

    A right lead would never rise for the mover, nor change with the engine's own move.
    """
    seen = []
    for each in moves:
        rise = (each.lead_after or 0) - (each.lead_before or 0)
        rise *= 1 if each.to_move == first_player else -1
        seen.append(abs(rise) if each.played == each.move else max(rise, 0))
    usual = sum(seen) / max(len(seen), 1)
    return {
        each.number: usual + max(seen[max(place - _NEARBY, 0) : place + _NEARBY + 1])
        for place, each in enumerate(moves)
    }


def _look_again(suspects: list[ReviewedMove], states: Sequence[State], analyst: Analyst) -> None:
    """Correct what each move lost, by searching the engine's move as deeply as the played one.

    Otherwise a move is blamed for whatever comes into sight just after it.
    """
    others = [states[each.number - 1].copy() for each in suspects]
    for each, other in zip(suspects, others, strict=True):
        other.play(each.move)
    others = [profile_of(each.game.name).reopened(each) for each in others]
    for each, other, found in zip(suspects, others, analyst.ask(others, "mistakes"), strict=True):
        sign = 1 - 2 * states[each.number - 1].to_move
        each.points_lost = max(
            sign * ((_standing(other, found)[1] or 0) - (each.lead_after or 0)), 0.0
        )
        reply = found.candidates[0].line or [found.move]
        each.line = [each.move, *map(other.game.move_text, reply)]


def _sure_mistakes(
    moves: list[ReviewedMove], states: Sequence[State], analyst: Analyst, scope: Scope
) -> list[ReviewedMove]:
    """Return the moves that lose clearly more than the review errs by, at both of two looks."""
    errors = _errors(moves, states[0].game.player_names[0])

    def sure_of(suspects: Iterable[ReviewedMove]) -> list[ReviewedMove]:
        sure = (m for m in suspects if (m.points_lost or 0) - errors[m.number] >= _LEAST_MISTAKE)
        return sorted(sure, key=attrgetter("points_lost"), reverse=True)

    suspects = sure_of(each for each in moves if scope.side in (None, each.to_move))
    suspects = suspects[: scope.mistakes and _SUSPECTS_A_MISTAKE * scope.mistakes]
    _look_again(suspects, states, analyst)
    return sure_of(suspects)[: scope.mistakes]


def _mistakes(
    moves: list[ReviewedMove], states: Sequence[State], analyst: Analyst, scope: Scope
) -> list[Mistake]:
    """Return the largest mistakes: by points if the player knows them, and else by win rate."""
    if all(each.points_lost is not None for each in moves):
        worst = _sure_mistakes(moves, states, analyst, scope)
    else:
        own = (each for each in moves if scope.side in (None, each.to_move))
        falls = (each for each in own if each.loss > 0 and each.played != each.move)
        most = _MISTAKES_BY_WIN_RATE if scope.mistakes is None else scope.mistakes
        worst = sorted(falls, key=attrgetter("loss"), reverse=True)[:most]
    found = []
    for each in worst:
        line = each.line[:_LONGEST_LINE] if each.line[:1] == [each.move] else [each.move]
        facts = each.number, each.to_move, each.played, each.move, each.loss, each.points_lost
        found.append(Mistake(*facts, line))
    return found


def review(
    end: State, names: Sequence[str], analyst: Analyst, scope: Scope, is_record: bool
) -> Reviewed:
    """Review a game. A record may end with dead stones on the board, so its end is judged too."""
    states, label = every_position(end), analyst.player(end.game).label
    last = min(scope.last or len(states), len(states) - 1)
    if scope.first > max(last, 1):
        raise InputError(f"`moves` begins at '{scope.first}', but the game has {len(end.moves)}")
    reopened = profile_of(end.game.name).reopened(end)
    states[-1] = reopened if is_record else end
    plies = [ply for ply in range(scope.first - 1, last + 1) if not states[ply].is_over]
    decisions = dict(zip(plies, analyst.ask([states[ply] for ply in plies]), strict=True))
    if any(each.win_rate is None for each in decisions.values()):
        raise InputError(f"'{label}' gives no win rates; use mcts, az or policy")
    if last not in decisions and any(each.lead is not None for each in decisions.values()):
        states[last] = reopened
        (decisions[last],) = analyst.ask([states[last]])
    positions = [_judged_move(states, decisions, ply) for ply in range(scope.first - 1, last)]
    mistakes = _mistakes(positions, states, analyst, scope)
    game, sides = end.game.name, end.game.player_names
    players = dict(zip(sides, names, strict=True))
    found = Review(game, label, players, sides[0], scope.side, positions, mistakes)
    found.network = analyst.network(end.game)
    return Reviewed(found, end, states, decisions)
