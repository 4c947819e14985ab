"""The game of domineering.py as an ordinary Python class: nothing to compile, and far slower."""

from alakgo.contract import PythonGame

SIDE = 6
CELLS = SIDE * SIDE


class Domineering(PythonGame):
    """A position is a tuple of cells, and the player to move."""

    player_names = ("upright", "flat")
    board_shape = (SIDE, SIDE)
    move_count = most_legal_moves = CELLS
    typical_legal_moves = 12
    typical_plies = 13
    max_plies = CELLS // 2

    def initial_position(self):
        return (0,) * CELLS, 0

    def legal_moves(self, position):
        cells, player = position
        step = 1 if player else SIDE
        starts = [cell for cell in range(CELLS - step) if not player or (cell + 1) % SIDE]
        return [cell for cell in starts if cells[cell] == cells[cell + step] == 0]

    def after(self, position, move):
        cells, player = list(position[0]), position[1]
        cells[move] = cells[move + (1 if player else SIDE)] = 1 - 2 * player
        return tuple(cells), 1 - player

    def to_move(self, position):
        return position[1]

    def result(self, position):
        return None if self.legal_moves(position) else 2 * position[1] - 1

    def board(self, position):
        cells, player = position
        return [cell * (1 - 2 * player) for cell in cells]

    def move_text(self, move):
        return f"{'abcdef'[move % SIDE]}{move // SIDE + 1}"
