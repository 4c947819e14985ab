"""Go under the game contract."""

import functools
from types import ModuleType
from typing import Any

import numpy as np

from go.board import board, exact_board, layout, pseudo_board
from go.board.layout import BLACK, WHITE
from go.encoding import planes
from go.playouts import bitboard_playout, features, light_playout
from go.rules import edits, notation, rules, scoring
from go.rules.rule_sets import fixed_moves
from go.rules.undo import JournalledState
from mcts.compiled.families import new_family
from mcts.compiled.jit import Kind, Record, general_kernel, implement
from mcts.contract import verbs
from mcts.contract.encoding import Encoding, Symmetry, square_symmetries
from mcts.contract.features import Features
from mcts.contract.game import Game, State
from mcts.contract.records import clone
from mcts.support.errors import InputError, check_choice, check_number, check_switch, check_whole

REPETITIONS = {
    "positional": layout.POSITIONAL,
    "situational": layout.SITUATIONAL,
    "simple": layout.SIMPLE_KO,
}
SCORINGS = {"area": layout.AREA, "territory": layout.TERRITORY, "captures": layout.CAPTURES}
# By White's points for n handicap stones: how many of the stones earn none.
_UNPAID_STONES = {"n": 0, "n-1": 1, "0": layout.MOST_POINTS}
MOST_KOMI = 1000
_USUAL_KOMI = {"area": 7.5, "territory": 6.5, "captures": 0.0}
_BOARDS = {"pseudo": pseudo_board, "exact": exact_board}
_BOARD_INTERFACE = (
    *(board.clear_liberties, board.place, board.touches_empty),
    *(board.is_last_liberty, board.is_in_atari, board.only_liberty),
    *(board.joins_into_atari, board.add_liberties),
)
_OBSTACLES = {
    rules.OCCUPIED: "there is a stone there",
    rules.KO: "it retakes the ko at once; play elsewhere first",
    rules.SUICIDE: "it is suicide (it captures nothing, and its chain would have no liberty)",
    rules.REPETITION: "it repeats an earlier position (superko)",
    rules.HANDICAP_DUE: "the handicap stones must be placed first",
}


def _register(kind: Kind, liberties: str, playouts: ModuleType) -> None:
    for function in _BOARD_INTERFACE:
        implement(function, kind, getattr(_BOARDS[liberties], function.__name__))
    verbs.register(
        kind,
        *(rules.legal_moves, rules.play, rules.to_move, rules.is_over, rules.key, rules.kills),
        *(rules.candidate_moves, rules.casual_moves, rules.random_move, rules.copy_state),
        *(scoring.result, scoring.estimate, scoring.margin, scoring.write_owners),
        *(playouts.light_playout, edits.edit, features.write_move_features),
        *(planes.write_board, planes.write_planes, planes.write_move_view),
    )


@functools.cache
def _registered_dtypes(liberties: str) -> dict[int, np.dtype]:
    """Return the record of each capacity, with its verbs and those of their family in place."""
    dtypes = {each: layout.state_dtype(each, liberties == "exact") for each in layout.CAPACITIES}
    _register(new_family(dtypes), liberties, light_playout)
    for capacity, dtype in dtypes.items():
        has_bitboards = capacity == bitboard_playout.CAPACITY
        _register(dtype, liberties, bitboard_playout if has_bitboards else light_playout)
    return dtypes


@general_kernel
def _obstacle(state: Record, move: int) -> int:
    return rules.obstacle(state, move)


def obstacle(state: State, move: int) -> int:
    """`go.rules.rules.LEGAL`, or what forbids the move; whether the game is over is not asked."""
    return _obstacle(state.record, int(move))


@general_kernel
def _area_komi(state: Record) -> float:
    return scoring.area_komi(state)


def area_komi(state: State) -> float:
    """Return the lead in area that Black needs at the end for a draw, under the game's scoring."""
    return _area_komi(state.record)


def handicap_points(state: State) -> int:
    """Return the points that area scoring gives White for Black's handicap."""
    return max(int(state.record["handicap"] - state.record["unpaid_stones"]), 0)


def colours(state: State) -> np.ndarray:
    """EMPTY, BLACK or WHITE for each move's point."""
    signs = state.board().ravel() * (1 - 2 * state.to_move)
    return np.where(signs < 0, WHITE, signs)


class Go(Game):
    name = "go"
    player_names = ("black", "white")
    view_shape = (planes.VIEW_SIDE**2, planes.VIEW_CHANNELS)
    moves_are_cells = True
    suits_rave = True
    model_rules = ("size",)
    pass_move: int

    def __init__(
        self,
        size: int = 9,
        komi: float | None = None,
        scoring: str = "area",
        repetition: str = "positional",
        suicide: bool = False,
        handicap: int = 0,
        free_handicap: bool = False,
        liberties: str = "pseudo",
        compensation: str = "n",
    ) -> None:
        self.size = check_whole("`size`", size, layout.SMALLEST, layout.LARGEST)
        self.scoring = check_choice("scoring", scoring, SCORINGS)
        usual_komi = _USUAL_KOMI[self.scoring]
        self.komi = check_number(
            "`komi`", usual_komi if komi is None else komi, -MOST_KOMI, MOST_KOMI
        )
        self.repetition = check_choice("repetition rule", repetition, REPETITIONS)
        self.suicide, self.free_handicap = (
            check_switch("`suicide`", suicide),
            check_switch("`free_handicap`", free_handicap),
        )
        self.liberties = check_choice("kind of liberties", liberties, _BOARDS)
        self.compensation = check_choice("compensation", str(compensation).lower(), _UNPAID_STONES)
        cells = self.size * self.size
        self.handicap = check_whole("`handicap`", handicap, 0, cells - 1)
        if handicap == 1 or (free_handicap and not handicap):
            raise InputError(f"'{handicap}' is not a handicap; give `handicap` 2 or more")
        self.handicap_moves = [] if free_handicap or not handicap else fixed_moves(size, handicap)

        self.dtype = _registered_dtypes(liberties)[layout.capacity_for(self.size)]
        self.board_shape = (self.size, self.size)
        self.pass_move = cells
        self.move_count = self.most_legal_moves = cells + 1
        self.typical_legal_moves, self.typical_plies = cells // 2, cells * 4 // 3
        self.max_plies = layout.move_limit(self.size)

    @property
    def rules(self) -> dict[str, Any]:
        """All but `liberties`, which changes only the speed, and the usual `compensation`."""
        names = ["size", "komi", "scoring", "repetition", "suicide", "handicap", "free_handicap"]
        names += ["compensation"] * (self.compensation != "n")
        return {name: getattr(self, name) for name in names}

    def changed(self, **options: Any) -> "Go":
        return Go(**{**self.rules, "liberties": self.liberties, **options})

    @functools.cached_property
    def _initial(self) -> np.void:
        record = np.zeros(1, self.dtype)[0]
        record["size"], record["komi"], record["move_limit"] = self.size, self.komi, self.max_plies
        record["repetition"], record["allows_suicide"] = REPETITIONS[self.repetition], self.suicide
        record["scoring"], record["handicap"] = SCORINGS[self.scoring], self.handicap
        record["free_stones"] = self.handicap * self.free_handicap
        record["unpaid_stones"] = _UNPAID_STONES[self.compensation]
        edits.begin_game(record)
        state = State(self, record)
        for move in self.handicap_moves:
            state.force(edits.set_up_step(move, BLACK))
        if self.handicap_moves:
            state.force(edits.WHITE_TO_MOVE)
        return record

    def initial_record(self) -> np.void:
        return clone(self._initial)

    def start(self) -> State:
        kind = JournalledState if self.liberties == "exact" else State
        return kind(self, self.initial_record())

    def for_search(self, state: State) -> State:
        """Territory is searched as area, where dead stones cost nothing to capture."""
        if state.record["scoring"] != layout.TERRITORY:
            return state
        twin, origin = state.copy(), state.rewound(0).record
        for record in twin.record, origin:
            record["scoring"] = layout.AREA
            record["komi"] = area_komi(state) - handicap_points(state)
        twin.origin = origin.tobytes()
        return twin

    def move_text(self, move: int) -> str:
        return notation.move_text(move, self.size)

    def parse_move(self, text: str) -> int:
        return notation.parse_move(text, self.size)

    def why_illegal(self, state: State, move: int) -> str:
        return _OBSTACLES[obstacle(state, move)]

    def ending(self, plies: int, result: int) -> str:
        return "move limit" if plies >= self.max_plies else "finished"

    def _diagram(self, stones: np.ndarray, last_move: int | None) -> str:
        return notation.diagram([".XO"[colour] for colour in stones], self.size, last_move)

    def render(self, state: State) -> str:
        moves, captures = state.moves, state.record["captures"]
        return (
            f"{self._diagram(colours(state), moves[-1] if moves else None)}\n"
            f"captured by black (X): {captures[BLACK]}, by white (O): {captures[WHITE]}"
        )

    def render_before_removal(self, state: State, move: int) -> str:
        stones = colours(state)
        stones[move] = BLACK + state.to_move
        return self._diagram(stones, move)

    def encoding(self, **options: Any) -> Encoding:
        return planes.describe(**options)

    def selfplay_encoding(self) -> Encoding:
        return planes.for_selfplay(self.size)

    def features(self) -> Features:
        return features.local_features()

    def symmetries(self) -> list[Symmetry]:
        pairs = zip(square_symmetries(self.size), square_symmetries(planes.VIEW_SIDE), strict=True)
        return [Symmetry(cells, np.append(cells, self.pass_move), view) for cells, view in pairs]
