"""Kernels that do one job in both of the ways that the engine could, so that `bench` can choose."""

from go.board import board, journal
from go.board.journal import Journal
from go.board.layout import EMPTY, colour_to_move, move_of
from go.playouts.light_playout import MOVES_A_POINT
from go.rules import rules
from go.rules.repetition import would_repeat
from go.rules.undo import play_undoably
from mcts.compiled.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.compiled.randomness import Stream
from mcts.contract import verbs


@kernel
def playouts_from_kept_moves(
    start: Record, state: Record, stream: Stream, moves: Array, count: int
) -> tuple[int, int]:
    """Playouts that draw from the incremental set of legal moves; return their wins and moves."""
    wins = plies = 0
    for _ in range(count):
        verbs.copy_state(state, start)
        while state.passes < 2 and state.plies < MOVES_A_POINT * state.size * state.size:
            verbs.play(state, verbs.random_move(state, stream, moves))
        wins += verbs.value_for(state, 0) > 0
        plies += state.plies
    return wins, plies


@inline
def _scan_for_moves(state: Record, moves: Array) -> int:
    count, colour = 0, colour_to_move(state)
    for index in range(len(state.colour)):
        point = unsigned(index)
        if state.colour[point] == EMPTY and index != state.ko:
            breathes = board.touches_empty(state, point) or board.would_breathe(
                state, point, colour
            )
            if breathes and not would_repeat(state, point):
                moves[unsigned(count)] = move_of(state, point)
                count += 1
    return count


@kernel
def list_moves(states: Array, moves: Array, scans: bool) -> int:
    """List each state's legal stones, from the kept set or by testing every point; count them."""
    total = 0
    for index in range(len(states)):
        if scans:
            total += _scan_for_moves(states[index], moves)
        else:
            total += rules.list_stone_moves(states[index], moves, False)
    return total


@kernel
def visit_by_undo(states: Array, moves: Array, log: Journal) -> int:
    """Play every legal move of each state, and take it back."""
    total = 0
    for index in range(len(states)):
        for move in moves[: verbs.legal_moves(states[index], moves)]:
            play_undoably(states[index], signed(move), log)
            journal.undo(log, states[index])
            total += 1
    return total


@kernel
def visit_by_copy(states: Array, moves: Array, child: Record) -> int:
    """Play every legal move of each state, on a copy."""
    total = 0
    for index in range(len(states)):
        for move in moves[: verbs.legal_moves(states[index], moves)]:
            verbs.copy_state(child, states[index])
            verbs.play(child, signed(move))
            total += 1
    return total
