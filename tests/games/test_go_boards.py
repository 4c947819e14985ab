"""Both fast boards, against a flood-fill referee, sgfmill and GNU Go."""

import collections
import copy
import itertools

import numpy as np
import pytest
from conftest import slow
from sgfmill import boards
from slow_board import SlowBoard

from go.board.layout import BLACK, EDGE, EMPTY, WHITE
from go.game import Go, colours
from go.gtp.connection import Connection
from go.gtp.outside import _script, gnugo_words
from go.playouts import alternatives
from go.rules import undo
from mcts.compiled.randomness import new_stream
from mcts.search.playouts import Light, run_playouts
from training.arena.openings import random_opening

BOARDS = ["pseudo", "exact"]


class SlowReferee:
    """Knows a move is legal by trying it, and comparing whole positions."""

    def __init__(self, game):
        self.game, self.board, self.colour = game, SlowBoard(game.size, game.size), BLACK
        for move in game.handicap_moves:
            self.board.play(divmod(move, game.size), BLACK)
            self.colour = WHITE
        self.captures = {BLACK: 0, WHITE: 0}
        self.history = [(self.stones(self.board), self.colour)]

    @staticmethod
    def stones(board):
        return tuple(board.colours.values())

    def is_legal(self, point):
        if self.board.colours[point] != EMPTY:
            return False
        trial = copy.copy(self.board)
        trial.colours = dict(trial.colours)
        captured, lost = trial.play(point, self.colour)
        stones = self.stones(trial)
        if lost and not self.game.suicide:
            return False
        if self.game.repetition == "simple":
            return not (captured == 1 and len(self.history) > 1 and stones == self.history[-2][0])
        if self.game.repetition == "positional":
            return all(stones != earlier for earlier, _ in self.history)
        return (stones, self.colour ^ EDGE) not in self.history

    def legal_moves(self):
        points = enumerate(self.board.colours)
        return [*(move for move, point in points if self.is_legal(point)), self.game.pass_move]

    def play(self, move):
        captured = lost = 0
        if move != self.game.pass_move:
            captured, lost = self.board.play(divmod(move, self.game.size), self.colour)
        self.captures[self.colour] += captured
        self.colour ^= EDGE
        self.captures[self.colour] += lost
        self.history.append((self.stones(self.board), self.colour))
        return captured

    def margin(self):
        prisoners = self.captures[BLACK] - self.captures[WHITE] - self.game.komi
        if self.game.scoring == "captures":
            return prisoners
        if self.game.scoring == "territory":
            stones = len(self.board.stones(BLACK)) - len(self.board.stones(WHITE))
            return self.board.area_lead() - stones + prisoners
        return self.board.area_lead() - self.game.handicap - self.game.komi


def check_a_random_game(game, seed, plies):
    """Play one game on both fast boards, on the slow one, and on sgfmill's."""
    generator, size = np.random.default_rng(seed), game.size
    states = [game.changed(liberties=liberties).start() for liberties in BOARDS]
    first, slow, outside = states[0], SlowReferee(game), boards.Board(size)
    outside.apply_setup([divmod(move, size) for move in game.handicap_moves], [], [])
    while not first.is_over and len(first.steps) < plies:
        legal, casual = slow.legal_moves(), first.casual_moves().tolist()
        # Half the games fill their own eyes, which leads to large captures and to cycles.
        move = int(generator.choice(legal if seed % 2 else casual))
        if move != game.pass_move:
            outside.play(*divmod(move, size), "bw"[first.to_move])
        kills, stones, margin = slow.play(move), slow.stones(slow.board), slow.margin()
        assert stones == tuple(
            [None, "b", "w"].index(outside.get(*point)) for point in slow.board.colours
        )
        if game.scoring == "area":
            assert margin == outside.area_score() - game.komi - game.handicap
        probe = int(generator.integers(game.cell_count))
        free = slow.board.liberties(divmod(probe, size)) if stones[probe] else ()
        for state in states:
            assert (state.legal_moves().tolist(), state.casual_moves().tolist()) == (legal, casual)
            assert state.kills(move) == kills
            state.play(move)
            assert (tuple(colours(state)), state.margin) == (stones, margin)
            assert undo.liberties(state, probe) == sorted(size * row + at for row, at in free)


@pytest.mark.parametrize("repetition", ["positional", "situational", "simple"])
@pytest.mark.parametrize("suicide", [False, True])
def test_small_boards_agree_after_every_move(repetition, suicide):
    for size, seed in itertools.product([2, 3, 4, 5], range(8)):
        scoring = ["area", "area", "territory", "captures"][seed // 2]
        game = Go(size, scoring=scoring, repetition=repetition, suicide=suicide)
        check_a_random_game(game, seed, plies=100)


@pytest.mark.parametrize(("size", "handicap"), [(7, 4), (9, 0), slow(11, 5), slow(19, 0)])
def test_large_boards_agree_after_every_move(size, handicap):
    for seed in range(2 if size < 19 else 1):
        check_a_random_game(Go(size, handicap=handicap), seed, plies=500)


@pytest.mark.parametrize("suicide", [False, True])
@pytest.mark.parametrize("size", [3, 9, pytest.param(19, marks=pytest.mark.slow)])
def test_undo_restores_every_bit_of_whole_games(size, suicide):
    generator, merges, multiple_captures = np.random.default_rng(size), 0, 0
    for _ in range(300 // size):
        state = Go(size, suicide=suicide, liberties="exact").start()
        snapshots = []
        while not state.is_over:
            snapshots.append(state.record.tobytes())
            before = chain_counts(state)
            state.play(generator.choice(state.legal_moves()))  # a side line, taken back
            state.undo()
            assert state.record.tobytes() == snapshots[-1]
            mover = state.to_move
            state.play(generator.choice(state.casual_moves()))
            lost = before - chain_counts(state)
            merges, multiple_captures = (
                merges + (lost[mover] >= 2),
                multiple_captures + (lost[1 - mover] >= 2),
            )
        assert state.record.tobytes() == state.rewound(len(state.steps)).record.tobytes()
        while snapshots:
            state.undo()
            assert state.record.tobytes() == snapshots.pop()
    assert merges and multiple_captures  # three chains joined, and two taken by one stone


def chain_counts(state):
    is_root = state.record["chain"] == np.arange(len(state.record["chain"]))
    return np.array(
        [np.sum(is_root & (state.record["colour"] == colour)) for colour in (BLACK, WHITE)]
    )


@pytest.mark.parametrize("liberties", BOARDS)
@pytest.mark.parametrize(
    ("size", "count", "length", "black_wins"),
    [(9, 40_000, 111.1, 0.421), pytest.param(19, 30_000, 455.5, 0.460, marks=pytest.mark.slow)],
)
def test_light_playouts_have_the_reference_length_and_result(
    liberties, size, count, length, black_wins
):
    game = Go(size, liberties=liberties)
    _, wins, plies = run_playouts(
        Light(),
        game.initial_record(),
        game.initial_record(),
        new_stream(1),
        game.max_plies,
        game.scratch(),
        count,
    )
    assert plies / count == pytest.approx(length, rel=0.003)
    assert wins / count == pytest.approx(black_wins, abs=0.009)


def playout_from(state, seed, cutoff=1000):
    """Its value and its moves."""
    game, scratch = state.game, state.game.scratch()
    arguments = state.record, game.initial_record(), new_stream(seed), cutoff, scratch, 1
    value, _, plies = run_playouts(Light(), *arguments)
    return value, tuple(scratch.trail[:plies] // 2)


@pytest.mark.parametrize("scoring", ["area", "territory", "captures"])
@pytest.mark.parametrize("size", [2, 5, 9, slow(10)])
def test_a_playout_is_a_game_of_casual_moves_with_that_games_result(size, scoring):
    game = Go(size, komi=0, repetition="simple", scoring=scoring)
    for seed in range(60):
        state = random_opening(game, seed * size * size // 50, new_stream(seed))
        if state.is_over:
            continue
        value, moves = playout_from(state, seed, cutoff=1000 if seed % 3 else 7)
        sign = 1 - 2 * state.to_move
        for move in moves:
            assert state.is_over or move in state.casual_moves()
            state.force(move)
        assert value == sign * np.sign(state.margin)


@pytest.mark.slow
@pytest.mark.parametrize("liberties", BOARDS)
@pytest.mark.parametrize(("size", "games"), [(10, 100), (19, 25)])
def test_a_playout_comes_back_to_every_eye_that_has_opened(size, games, liberties):
    game, filled_eyes = Go(size, repetition="simple", liberties=liberties), 0
    for seed in range(games):
        state, once_closed, closed_before = game.start(), set(), set()
        for move in playout_from(state, seed, cutoff=game.max_plies)[1]:
            casual = set(state.casual_moves().tolist())
            assert move in casual  # so a pass has left nothing to play
            closed = set(np.flatnonzero(colours(state) == EMPTY).tolist()) - casual
            once_closed |= closed & closed_before  # to both colours in turn
            filled_eyes += move in once_closed
            closed_before = closed
            state.force(move)
    assert filled_eyes > 100


@pytest.mark.parametrize(("size", "opening"), [(3, 5), (4, 14), (9, 100), slow(10, 125)])
def test_deep_in_a_playout_every_casual_move_is_as_likely_as_another(size, opening):
    game, checked = Go(size, repetition="simple"), 0
    for seed in range(8):
        start = random_opening(game, opening, new_stream(seed))
        if start.is_over:
            continue
        following = collections.defaultdict(collections.Counter)
        for moves in (playout_from(start, trial, 6)[1] for trial in range(1500)):
            for ply, move in enumerate(moves):
                following[moves[:ply]][move] += 1
        for line, counts in following.items():
            casual = game.after_steps([*start.steps, *line]).casual_moves()
            if (mean := counts.total() / len(casual)) >= 20:
                assert all(abs(counts[move] - mean) < 4.4 * mean**0.5 for move in casual), line
                checked += len(line) > 0
    assert checked > 10


@pytest.mark.parametrize("size", [5, slow(10)])
def test_a_playout_places_a_free_handicap(size):
    start = Go(size, komi=0, handicap=size * size // 2, free_handicap=True).start()
    assert sum(playout_from(start, seed)[0] for seed in range(50)) > 0


def test_the_kept_set_of_moves_is_as_large_as_a_scan_finds():
    game = Go(9)
    states = np.array(
        [random_opening(game, plies, new_stream(plies)).record for plies in range(110)]
    )
    kept, scanned = (
        alternatives.list_moves(states, game.scratch().moves, scans) for scans in (False, True)
    )
    assert kept == scanned > 3000


@pytest.mark.parametrize(
    "rules", [{}, {"size": 4}, {"size": 5, "repetition": "simple", "suicide": True}]
)
def test_gnu_go_agrees_on_the_legal_moves(gnugo, rules):
    game = Go(**rules)
    engine = Connection([word.replace("{seed}", "1") for word in gnugo_words(game, 1)], timeout=60)
    try:
        for seed in range(40):
            state = random_opening(game, game.typical_plies * seed // 40, new_stream(seed))
            if not state.is_over:
                assert all(engine.ask(command)[0] for command in _script(state))
                theirs = engine.ask(f"all_legal {'bw'[state.to_move]}")[1].split()
                assert sorted([*theirs, "pass"]) == sorted(map(game.move_text, state.legal_moves()))
    finally:
        engine.close()
