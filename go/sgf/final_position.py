"""The stones at the end of a record, on a board of any shape and without the compiler.

A set of points is one integer, with a bit for each point and a spare one after each row.
"""

from go.board.layout import BLACK, EDGE, EMPTY, WHITE
from go.rules import notation
from go.rules.notation import Point
from go.sgf.record import MOVE, SET_UP, GameRecord, occupied, smothered


class _Board:
    def __init__(self, rows: int, columns: int) -> None:
        self.stride = columns + 1
        self._points = sum((2**columns - 1) << row * self.stride for row in range(rows))
        self.stones = {BLACK: 0, WHITE: 0}

    @property
    def empty(self) -> int:
        return self._points ^ self.stones[BLACK] ^ self.stones[WHITE]

    def _beside(self, points: int) -> int:
        return points << 1 | points >> 1 | points << self.stride | points >> self.stride

    def without_liberties(self, colour: int) -> int:
        """Return the stones of a colour that no liberty reaches, from stone to stone."""
        left, reached = self.stones[colour], self.empty
        while reached := self._beside(reached) & left:
            left ^= reached
        return left

    def set_up(self, point: int, colour: int) -> None:
        self.stones[BLACK] &= ~point
        self.stones[WHITE] &= ~point
        if colour != EMPTY:
            self.stones[colour] |= point

    def play(self, point: int, colour: int) -> None:
        self.stones[colour] |= point
        for loser in (colour ^ EDGE, colour):
            self.stones[loser] ^= self.without_liberties(loser)


def final_stones(record: GameRecord) -> dict[int, list[Point]]:
    """Return Black's and White's points at the end of the main line, in reading order."""
    board, number, is_checked = _Board(record.rows, record.columns), 1, True
    for kind, colour, point in [*record.events, (MOVE, EMPTY, None)]:
        bit = 1 << point[0] * board.stride + point[1] if point else 0
        if kind == SET_UP:
            board.set_up(bit, colour)
            is_checked = False
        elif kind == MOVE:
            if not is_checked and any(map(board.without_liberties, board.stones)):
                raise smothered(number)
            if point and not bit & board.empty:
                raise occupied(number, notation.vertex(*point, record.rows))
            if point:
                board.play(bit, colour)
            number, is_checked = number + 1, True
    return {
        colour: [
            divmod(at, board.stride) for at, bit in enumerate(f"{stones:b}"[::-1]) if bit == "1"
        ]
        for colour, stones in board.stones.items()
    }
