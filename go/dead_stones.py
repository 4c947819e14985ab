"""Which stones are dead when the players have stopped, judged by playing the position out."""

from typing import NamedTuple

import numpy as np

from go.board import board, point_sets
from go.board.layout import EDGE, EMPTY, colour_to_move, move_of, neighbours, pass_move, point_of
from go.board.reference import SlowBoard
from go.game import colours
from go.playouts.light_playout import MOVES_A_POINT
from go.rules import edits, scoring
from mcts.compiled.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.compiled.randomness import Stream, below, new_stream
from mcts.compiled.raw_memory import local_like
from mcts.contract import verbs
from mcts.contract.game import State

PLAYOUTS = 600
_DEAD = -0.3  # a chain's mean ownership, from its owner's view, under which it is dead
_LARGEST_SACRIFICE = 4


@inline
def _wastes_a_chain(state: Record, point: int, move: int) -> bool:
    """Whether a move puts a large chain of its own in atari, which is how playouts lose a seki."""
    liberties, stones, last_chain = local_like(state.used), 1, unsigned(0)
    for neighbour in neighbours(state, point):
        chain = unsigned(state.chain[neighbour])
        if state.colour[neighbour] == EMPTY:
            point_sets.add(liberties, neighbour)
        elif state.colour[neighbour] == colour_to_move(state) and chain != last_chain:
            board.add_liberties(state, chain, liberties)
            stones, last_chain = stones + signed(state.stone_count[chain]), chain
    point_sets.discard(liberties, point)
    is_atari = point_sets.count(liberties) < 2 and not verbs.kills(state, move)
    return is_atari and stones > _LARGEST_SACRIFICE


@inline
def _careful_move(state: Record, stream: Stream) -> int:
    """Captures and escapes from atari come first, more often than not."""
    points = local_like(state.used)
    for urgent_only in (True, False):
        point_sets.assign(points, state.playable[colour_to_move(state)])
        point_sets.discard(points, state.ko)
        for word in range(len(points) if urgent_only else 0):
            points[word] &= state.urgent[word]
        if urgent_only and below(stream, 4) == 0:
            continue
        for count in range(point_sets.count(points), 0, -1):
            point = point_sets.nth(points, below(stream, count))
            move = move_of(state, point)
            is_eye = board.is_own_eye(state, point, colour_to_move(state))
            if not is_eye and not _wastes_a_chain(state, point, move):
                return move
            point_sets.discard(points, point)
    return pass_move(state)


@kernel
def _add_owners(start: Record, state: Record, stream: Stream, count: int, totals: Array) -> None:
    for playout in range(count):
        verbs.copy_state(state, start)
        state.passes, state.ko, state.free_stones, state.player = 0, 0, 0, playout % 2
        for _ in range(MOVES_A_POINT * len(totals)):
            verbs.play(state, _careful_move(state, stream))
            if state.passes == 2:
                break
        owners = local_like(state.colour)
        scoring.write_reach(state, owners)
        for move in range(len(totals)):
            totals[move] += board.sign_of(owners[point_of(state, move)])


class Judgement(NamedTuple):
    """Stones, as the moves at their points."""

    alive: list[int]
    dead: list[int]
    seki: list[int]
    margin: float  # Black's, with the dead stones removed
    chains: list[list[int]]


def mean_ownership(state: State) -> np.ndarray:
    """For each point, from +1 if Black has it after every playout to -1 if White has."""
    totals = np.zeros(state.game.cell_count)
    _add_owners(state.record, state.game.initial_record(), new_stream(0), PLAYOUTS, totals)
    return totals / PLAYOUTS


def judge(state: State) -> Judgement:
    game, stones, ownership = state.game, colours(state), mean_ownership(state)
    size = game.board_shape[0]
    slow = SlowBoard(size, size)
    slow.colours = dict(zip(slow.colours, stones.tolist(), strict=True))
    found: dict[str, list[int]] = {"alive": [], "dead": [], "seki": []}
    chains = []
    unjudged, cleared = set(np.flatnonzero(stones).tolist()), state.copy()
    while unjudged:
        start = divmod(min(unjudged), size)
        chain = [row * size + column for row, column in slow.flood(start)[0]]
        unjudged.difference_update(chain)
        colour = slow.colours[start]
        if board.sign_of(colour) * ownership[chain].mean() < _DEAD:
            status = "dead"
            cleared.record["captures"][colour ^ EDGE] += len(chain)
            for stone in chain:
                cleared.force(edits.set_up_step(stone, EMPTY))
        else:  # in seki, a liberty that both sides share stays unfilled by either
            shared = [row * size + column for row, column in slow.liberties(start)]
            status = "seki" if any(_is_unfillable(state, move) for move in shared) else "alive"
        found[status] += chain
        chains.append(sorted(chain))
    statuses = {name: sorted(moves) for name, moves in found.items()}
    return Judgement(**statuses, margin=cleared.margin or 0.0, chains=chains)


@kernel
def _would_be_in_atari(state: Record, move: int) -> bool:
    point = point_of(state, move)
    verbs.play(state, move)
    is_joined = state.stone_count[state.chain[point]] > 1
    return is_joined and board.atari_point(state, state.chain[point]) != 0


def _is_unfillable(state: State, move: int) -> bool:
    """Whether either side would put its own chain in atari by playing there."""
    for player in (0, 1):
        trial = state.copy()
        trial.force(edits.turn_step(player))
        if trial.kills(move) or not _would_be_in_atari(trial.record, move):
            return False
    return True


def warm_up(state: State) -> None:
    """Compile what `judge` needs, given an empty board, without its playouts."""
    totals = np.zeros(state.game.cell_count)
    _add_owners(state.record, state.game.initial_record(), new_stream(0), 0, totals)
    _is_unfillable(state, 0)
