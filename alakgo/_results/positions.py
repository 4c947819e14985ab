"""What players say of positions, and of the moves of a whole game."""

from collections.abc import Sequence
from typing import Any, Self

from msgspec import UNSET, Struct, UnsetType

from alakgo._results.tables import Table, number, printable, table
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.search.decision import Decision
from training.data.manifest import Problem

_SHOWN_CANDIDATES = 8


def explained(player: Player, state: State, decision: Decision) -> Decision:
    """Return a player's last decision, with all that it can say of the moves that it weighed."""
    count = len(decision.candidates) if decision.is_searched else _SHOWN_CANDIDATES
    return player.explain(state, decision, count)


def lead_words(names: Sequence[str], lead: float) -> str:
    """Say who leads and by how much, given the first player's `lead`."""
    return f"{names[lead < 0]} leads by {abs(lead):.1f}" if round(lead, 1) else "the game is level"


class Candidate(Struct):
    move: str
    visits: int | None
    value: float | None
    win_rate: float | None
    lead: float | None
    prior: float | None


class Thoughts(Struct):
    """A player's decision, in the game's own notation."""

    to_move: str
    move: str
    value: float | None
    win_rate: float | None
    lead: float | None
    candidates: list[Candidate]
    line: list[str]

    @classmethod
    def of(cls, state: State, decision: Decision, *more: Any) -> Self:
        """Describe a decision. `more` are the fields that a subclass adds."""
        text, side = state.game.move_text, state.game.player_names[state.to_move]
        candidates = [
            Candidate(
                text(each.move), each.visits, each.value, each.win_rate, each.lead, each.prior
            )
            for each in decision.candidates
        ]
        line = [text(move) for best in decision.candidates[:1] for move in best.line]
        figures = decision.value, decision.win_rate, decision.lead
        return cls(side, text(decision.move), *figures, candidates, line, *more)

    def __str__(self) -> str:
        has_leads, head = self.lead is not None, f"{self.to_move} plays {self.move}"
        head += "" if self.win_rate is None else f", win rate {self.win_rate:.1%}"
        head += f", lead {self.lead:+.1f}" if has_leads else ""
        rows = [
            [each.move, number(each.visits, ","), number(each.win_rate, ".1%")]
            + [number(each.lead, "+.1f")] * has_leads
            + [number(each.prior, ".1%")]
            for each in self.candidates[:_SHOWN_CANDIDATES]
        ]
        header = ["move", "visits", "win rate", *["lead"] * has_leads, "prior"]
        line = f"main line: {' '.join(self.line)}" if self.line else ""
        return "\n".join(filter(None, [head, table(header, rows) if rows else "", line]))


class AnalysedPosition(Thoughts):
    position: str
    board: str


class Analysis(Struct, tag_field="kind", tag="analysis"):
    game: str
    player: str
    positions: list[AnalysedPosition]
    skipped: int
    problems: list[Problem]

    def __str__(self) -> str:
        return "\n\n".join(f"{each.board}\n{each}" for each in self.positions)


class ReviewedMove(Thoughts):
    """A move that was played. Its win rates and leads, before and after, are the first player's."""

    number: int
    played: str
    win_rate_before: float
    win_rate_after: float
    loss: float  # how far its maker's win rate falls
    lead_before: float | None
    lead_after: float | None
    points_lost: float | None


class Mistake(Struct):
    number: int
    to_move: str
    played: str
    move: str
    loss: float
    points_lost: float | None
    line: list[str]


def cost(move: ReviewedMove | Mistake) -> str:
    """Say what a move of a review loses: in points if they are known, or else in win rate."""
    return f"{move.loss:.1%}" if move.points_lost is None else f"{move.points_lost:.1f} points"


class Review(Struct, tag_field="kind", tag="review"):
    game: str
    player: str
    players: dict[str, str]  # their names, by side
    first_player: str
    colour: str | None
    positions: list[ReviewedMove]
    mistakes: list[Mistake]
    network: str | None = None  # the player's
    file: str | UnsetType = UNSET  # of one among many

    @property
    def judge(self) -> str:
        is_named = self.network is None or self.network in self.player
        return printable(self.player if is_named else f"{self.player} with {self.network}")

    @property
    def finding(self) -> str:
        """Return the heading of the mistakes, which says who found them, or that none was found."""
        if self.mistakes:
            return f"The largest mistakes, as judged by {self.judge}"
        return f"No clear mistake, as judged by {self.judge}"

    @property
    def opponents(self) -> str:
        named = (f"{name} ({side})" if name else side for side, name in self.players.items())
        return printable(" against ".join(named))

    @property
    def has_leads(self) -> bool:
        return any(each.lead_after is not None for each in self.positions)

    def course(self, figure: str) -> dict[int, float]:
        """Return the first player's `win_rate` or `lead` where it is known, by the moves played."""
        found = {each.number - 1: getattr(each, f"{figure}_before") for each in self.positions[:1]}
        found |= {each.number: getattr(each, f"{figure}_after") for each in self.positions}
        return {ply: each for ply, each in found.items() if each is not None}

    def mistake_lines(self) -> list[str]:
        return [self.finding + (":" if self.mistakes else ".")] + [
            f"  move {each.number}: {each.to_move} played {each.played} and lost {cost(each)}; "
            f"better was {each.move}"
            for each in self.mistakes
        ]

    def moves_table(self, text_columns: int = 3) -> Table:
        first, has_leads, rows = self.first_player, self.has_leads, []
        for each in (each for each in self.positions if self.colour in (None, each.to_move)):
            row = [each.number, each.to_move, each.played, each.move, f"{each.win_rate_after:.1%}"]
            in_points = [number(each.lead_after, "+.1f"), number(each.points_lost, ".1f")]
            rows.append([*row, *(in_points if has_leads else [f"{each.loss:+.1%}"])])
        header = ["move", "by", "played", "engine's", f"{first} wins"]
        header += [f"{first} leads", "points lost"] if has_leads else ["loss"]
        return Table(header, rows, text_columns)

    def __str__(self) -> str:
        parts = [str(self.moves_table(4)), "", *self.mistake_lines()]
        return "\n".join([self.opponents, ""] * any(self.players.values()) + parts)


class Reviews(Struct, tag_field="kind", tag="reviews"):
    game: str
    reviews: list[Review]
    skipped: int
    problems: list[Problem]

    def __str__(self) -> str:
        return "\n\n".join(
            "\n".join([f"{printable(each.file)}: {each.opponents}", *each.mistake_lines()])
            for each in self.reviews
        )
