"""A slow, obvious board that flood-fills: the oracle for the fast ones. It takes any shape."""

from go.board.layout import BLACK, EDGE, EMPTY, WHITE
from go.rules.notation import Point


class SlowBoard:
    def __init__(self, rows: int, columns: int) -> None:
        self.colours = {(row, column): EMPTY for row in range(rows) for column in range(columns)}

    def neighbours(self, point: Point) -> list[Point]:
        row, column = point
        around = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
        return [neighbour for neighbour in around if neighbour in self.colours]

    def flood(self, start: Point) -> tuple[set[Point], set[Point]]:
        """The points of one colour that are connected to `start`, and their border."""
        region, border, frontier = {start}, set(), [start]
        while frontier:
            for neighbour in self.neighbours(frontier.pop()):
                if self.colours[neighbour] != self.colours[start]:
                    border.add(neighbour)
                elif neighbour not in region:
                    region.add(neighbour)
                    frontier.append(neighbour)
        return region, border

    def liberties(self, stone: Point) -> set[Point]:
        return {point for point in self.flood(stone)[1] if self.colours[point] == EMPTY}

    def _remove_if_smothered(self, stone: Point) -> int:
        chain = set() if self.liberties(stone) else self.flood(stone)[0]
        self.colours.update(dict.fromkeys(chain, EMPTY))
        return len(chain)

    def play(self, point: Point, colour: int) -> tuple[int, int]:
        """Return the number of enemy stones, and of own stones, that the move removes."""
        self.colours[point] = colour
        captured = 0
        for neighbour in self.neighbours(point):
            if self.colours[neighbour] == colour ^ EDGE:
                captured += self._remove_if_smothered(neighbour)
        return captured, self._remove_if_smothered(point)

    def stones(self, colour: int) -> list[Point]:
        return [point for point, found in self.colours.items() if found == colour]

    def area_lead(self) -> int:
        """Black's stones and the empty points that reach only Black, less the same for White."""
        lead = len(self.stones(BLACK)) - len(self.stones(WHITE))
        left = set(self.stones(EMPTY))
        while left:
            region, border = self.flood(left.pop())
            reached = {self.colours[stone] for stone in border}
            lead += len(region) * ((BLACK in reached) - (WHITE in reached))
            left -= region
        return lead
