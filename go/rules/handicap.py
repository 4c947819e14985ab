"""Where fixed handicap stones go, as the Go Text Protocol lays down."""

from mcts.support.errors import InputError

MOST_UNSTATED_STONES = 9  # more of Black's moves in a row are a position that is being set up


def most_fixed_stones(size: int) -> int:
    if size < 7:
        return 0
    return 9 if size % 2 and size > 7 else 4


def fixed_moves(size: int, stones: int) -> list[int]:
    most = most_fixed_stones(size)
    if not 2 <= stones <= most:
        allowed = f"2 to {most}" if most else "a free one (`free_handicap`)"
        raise InputError(
            f"a {size}x{size} board has no fixed handicap of '{stones}'; use {allowed}"
        )
    top = left = 3 if size >= 13 else 2
    bottom = right = size - 1 - top
    middle = size // 2
    corners = [(bottom, left), (top, right), (top, left), (bottom, right)]
    sides = [(middle, left), (middle, right), (bottom, middle), (top, middle)]
    has_centre = stones > 4 and stones % 2
    places = [*corners, *sides][: stones - has_centre] + [(middle, middle)] * has_centre
    return [row * size + column for row, column in places]
