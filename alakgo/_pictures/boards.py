"""Positions and games, and what is drawn over them."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle
from matplotlib.ticker import MaxNLocator

from alakgo._pictures import scenes
from alakgo._pictures.canvas import BLUE, RED, Picture, blank
from alakgo._profile import GRID, LINE
from alakgo._results.tables import printable
from mcts.contract.encoding import Encoding
from mcts.contract.game import State
from mcts.search.decision import Decision
from mcts.support.errors import InputError
from training.arena.played_game import PlayedGame, every_position
from training.data import encoders

_WOOD, _INK = "#dfb56c", "#3b2b12"
_STONE_COLOURS = {1: "#17181a", -1: "#f7f6f2"}
_PEN: dict[str, Any] = {"color": _INK, "linewidth": 0.8, "zorder": 1}
_ARC_ROOM = 3.2  # cells above a line of cells
_PLANES_A_ROW = 5


class _Board:
    """A drawn board, whose cells are centred at whole (column, row), with row 0 on top."""

    def __init__(self, state: State, title: str, headroom: float = 0.0) -> None:
        if not scenes.has_board(state.game):
            raise InputError(f"only alak and go are drawn, not {state.game.name}; print it instead")
        self.layout = scenes.layout(state.game)
        self.is_grid = self.layout.kind == GRID
        self.columns, rows = len(self.layout.columns), len(self.layout.rows)
        self.inches = max(min(0.46, 6.2 / (self.columns + 1)), 0.31)  # a cell's side
        left, top = (-1.2, -1.2) if self.is_grid else (-0.7, -0.7 - headroom)
        right, bottom = self.columns - 1 - left, rows + 0.2
        width = max((right - left) * self.inches, 3.2)
        lines = textwrap.wrap(printable(title), int(width * 13))
        self.picture = blank(width, (bottom - top) * self.inches + 0.2 * len(lines) + 0.1)
        axes = self.axes = self.picture.subplots()
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        axes.set_axis_off()
        axes.set_title("\n".join(lines), fontsize=9)
        corner = left, top + headroom
        axes.add_patch(Rectangle(corner, right - left, bottom - corner[1], color=_WOOD, zorder=0))
        self._draw_lines(rows)
        self.stones = scenes.stones(state)
        self._draw_stones()

    def place(self, cell: int) -> tuple[float, float]:
        return cell % self.columns, cell // self.columns

    def write(self, place: tuple[float, float], text: str, size: float, **style: Any) -> None:
        """Write text on the board, at a size that is a share of a cell."""
        style = {"color": _INK, "zorder": 6, **style}
        self.axes.text(
            *place, text, ha="center", va="center_baseline", size=72 * self.inches * size, **style
        )

    def _draw_lines(self, rows: int) -> None:
        last, pen = self.columns - 1, _PEN
        for column, name in enumerate(self.layout.columns):
            self.write((column, rows - 0.15), name, 0.3)
            if not self.is_grid:
                self.axes.add_patch(Rectangle((column - 0.5, -0.5), 1, 1, fill=False, **pen))
        if self.is_grid:
            self.axes.hlines(range(rows), 0, last, **pen)
            self.axes.vlines(range(rows), 0, last, **pen)
            for row, name in enumerate(self.layout.rows):
                self.write((-0.85, row), name, 0.3)
        for cell in self.layout.stars:
            self.axes.add_patch(Circle(self.place(cell), 0.09, color=_INK, zorder=1))

    def _draw_stones(self) -> None:
        """Draw the stones. Shadows and shine are collections, since patches take seconds."""
        radius, cells = 0.47 if self.is_grid else 0.41, np.flatnonzero(self.stones).tolist()
        places = np.array(list(map(self.place, cells))).reshape(-1, 2)
        layers = [((0.03, 0.04), radius, "black", 0.25, 2.0)]
        layers += [((-0.12, -0.13), shine, "white", 0.06, 3.5) for shine in (0.28, 0.2, 0.12)]
        for shift, size, colour, alpha, order in layers:
            where: Any = {"offsets": places + shift, "offset_transform": self.axes.transData}
            look: Any = {"color": colour, "alpha": alpha, "lw": 0, "zorder": order}
            discs = EllipseCollection(2 * size, 2 * size, 0, units="xy", **where, **look)
            self.axes.add_collection(discs, autolim=False).set_visible(bool(cells))
        for cell in cells:
            place, stone = self.place(cell), self.stones[cell]
            disc = Circle(place, radius, fc=_STONE_COLOURS[stone], ec="#222", lw=0.6, zorder=3)
            self.axes.add_artist(disc).set_in_layout(False)
            if not self.is_grid:
                self.write(place, ".xo"[stone], 0.4, color=_STONE_COLOURS[-stone])

    def mark_last_move(self, state: State) -> None:
        for cell in scenes.frame(state)["last"]:
            ring = Circle(self.place(cell), 0.26, fill=False, color=RED, lw=1.6, zorder=5)
            self.axes.add_patch(ring)


def _situation(state: State) -> str:
    names = state.game.player_names
    if state.is_over:
        return f"{names[(state.result or 0) < 0]} has won" if state.result else "a draw"
    return f"{names[state.to_move]} to move"


def position(state: State) -> Picture:
    board = _Board(state, _situation(state))
    board.mark_last_move(state)
    return board.picture


def played_game(played: PlayedGame) -> Picture:
    """Draw a grid's last position, with each stone's move number, or a line's every position."""
    end = played.position()
    if scenes.layout(end.game).kind == LINE:
        return _through_time(end, played._caption)
    board = _Board(end, played._caption)
    for cell, number in {move: ply + 1 for ply, move in enumerate(end.moves)}.items():
        if cell != end.game.pass_move and board.stones[cell]:
            colour = _STONE_COLOURS[-board.stones[cell]]
            board.write(board.place(cell), str(number), 0.34, color=colour)
    return board.picture


def _through_time(end: State, caption: str) -> Picture:
    history = np.array([scenes.stones(state) for state in every_position(end)])
    picture = blank(min(max(0.16 * len(history) + 1, 6), 11), 0.8 + 0.15 * end.game.cell_count)
    axes, names = picture.subplots(), scenes.layout(end.game).columns
    area = min(80, (650 / len(history)) ** 2)
    for stone, colour in _STONE_COLOURS.items():
        plies, cells = np.nonzero(history == stone)
        axes.scatter(plies, cells, area, colour, edgecolors="#222", linewidths=0.4)
    axes.set(facecolor=_WOOD, xlabel="moves played", ylabel="cell", ylim=(len(names) - 0.3, -0.7))
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_title(textwrap.fill(printable(caption), 80), fontsize=9)
    return picture


def move_shares(state: State, decision: Decision, player: str) -> Picture:
    """Draw each candidate's share: on a grid as a heat map, and on a line as arcs."""
    game, shares = state.game, scenes.shares(decision)
    what = "visits" if decision.is_searched else "prior"
    title = f"{player}, {_situation(state)}: {what} in %"
    if decision.win_rate is not None:
        title += f"; win rate {decision.win_rate:.0%}"
    if shares.get(game.pass_move or -1, 0) >= 0.01:
        title += f"; pass {shares[game.pass_move or -1]:.0%}"
    board = _Board(state, title, 0 if game.moves_are_cells else _ARC_ROOM)
    top = max(shares.values())
    board.mark_last_move(state)
    for move, share in shares.items() if board.is_grid else ():
        if move != game.pass_move:
            (x, y), heat = board.place(move), 0.95 * math.sqrt(share / top)
            square = Rectangle((x - 0.5, y - 0.5), 1, 1, color=BLUE, alpha=heat, lw=0, zorder=4)
            board.axes.add_patch(square)
    for rank, each in enumerate(scenes.likely_moves(game, decision)):
        label, weight = f"{100 * each['share']:.0f}", each["share"] / top
        if len(each["cells"]) == 1:
            colour = "white" if weight > 0.2 else "black"
            board.write(board.place(each["cells"][0]), label, 0.38, color=colour, weight="bold")
        elif each["cells"] and rank < 5:
            _draw_arc(board, each["cells"], weight, label, _ARC_ROOM - 0.5 - 0.55 * rank)
    return board.picture


def _draw_arc(board: _Board, cells: list[int], weight: float, label: str, height: float) -> None:
    style: Any = {"color": BLUE, "alpha": 0.4 + 0.6 * weight, "lw": 0.8 + 3 * weight, "zorder": 5}
    start, end = cells
    bend = f"arc3,rad={-2 * height / (end - start)}"
    board.axes.add_patch(
        FancyArrowPatch(
            (start, -0.45),
            (end, -0.45),
            arrowstyle="-|>",
            connectionstyle=bend,
            mutation_scale=12,
            **style,
        )
    )
    box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": BLUE, "lw": 0.6}
    board.write(((start + end) / 2, -0.45 - height), label, 0.28, color=BLUE, bbox=box)


def ownership(state: State, drawn: np.ndarray, title: str) -> Picture:
    """Draw who owns each point, from +1 for Black to -1 for White."""
    board = _Board(state, title)
    for cell, owner in enumerate(drawn):
        if stone := int(np.sign(owner)):
            (x, y), side = board.place(cell), 0.6 * abs(owner)
            colour = _STONE_COLOURS[stone]
            square = Rectangle((x - side / 2, y - side / 2), side, side, color=colour, zorder=5)
            board.axes.add_patch(square)
    return board.picture


def planes(state: State, encoding: Encoding) -> Picture:
    game = state.game
    (encoded,) = encoders.planes(game, encoding, encoders.records_of([state]))
    width = game.board_shape[-1]
    is_line = len(game.board_shape) == 1
    columns = 1 if is_line else min(encoding.channels, _PLANES_A_ROW)
    rows = math.ceil(encoding.channels / columns)
    picture = blank(5, 0.7 * rows) if is_line else blank(1.65 * columns, 1.8 * rows)
    for channel in range(encoding.channels):
        axes = picture.add_subplot(rows, columns, channel + 1, xticks=[], yticks=[], aspect="equal")
        plane = encoded[:, channel].reshape(-1, width)[::-1]
        axes.pcolormesh(plane, cmap="Blues", vmin=0, vmax=1.2, edgecolors="#d0d7e0", lw=0.3)
        axes.set_title(f"{channel}  {encoding.names[channel]}", fontsize=8)
    return picture
