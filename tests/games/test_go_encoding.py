import itertools
import re

import numpy as np
import pytest
from conftest import ROOT, slow
from slow_board import SlowBoard

import alakgo
from go.board.layout import BLACK
from go.encoding.planes import switches
from go.game import Go, colours
from mcts.compiled.randomness import new_stream
from training.arena.openings import random_opening
from training.data import encoders


def planes_of(state, **options):
    return encoders.planes(state.game, state.game.encoding(**options), np.array([state.record]))[0]


def plain_planes(state, history):
    game, mover = state.game, BLACK + state.to_move
    planes = []
    for age in range(history):
        stones = colours(state.rewound(len(state.steps) - age)) * (age <= len(state.steps))
        planes += [stones == mover, stones == 3 - mover]
    has_passed = state.steps[-1:] == [game.pass_move]
    planes += [np.full(game.cell_count, flag) for flag in (True, mover == BLACK, has_passed)]
    stones, slow = colours(state), SlowBoard(game.size, game.size)
    slow.colours = dict(zip(slow.colours, stones, strict=True))
    liberties = np.array([min(len(slow.liberties(point)), 3) for point in slow.colours])
    planes += [
        (stones == colour) & (liberties == count)
        for colour in (mover, 3 - mover)
        for count in (1, 2, 3)
    ]
    legal = state.legal_moves()
    is_ko = [
        move not in legal and "the ko" in game.why_illegal(state, move)
        for move in range(game.cell_count)
    ]
    return np.column_stack([*planes, is_ko, np.isin(range(game.cell_count), legal)])


@pytest.mark.parametrize("liberties", ["pseudo", "exact"])
def test_planes_agree_with_a_plain_encoder(liberties):
    game, kos = Go(5, liberties=liberties), 0
    for seed in range(150):
        state = random_opening(game, seed % 38, new_stream(seed))
        if not state.is_over:
            planes = planes_of(state, history=1 + seed % 8)
            assert (planes == plain_planes(state, 1 + seed % 8)).all()
            kos += planes[:, -2].sum()
    assert kos


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"liberty_planes": False}, [*range(7), 13, 14]),
        ({"ko_plane": False}, [*range(13), 14]),
        ({"legal_plane": False, "history": 1}, [0, 1, *range(4, 14)]),
    ],
)
def test_options_only_leave_planes_out(options, kept):
    state = random_opening(Go(5), 20, new_stream(0))
    assert (planes_of(state, **options) == planes_of(state)[:, kept]).all()


def plain_tactics(state):
    game, mover = state.game, BLACK + state.to_move
    slow = SlowBoard(game.size, game.size)
    slow.colours = dict(zip(slow.colours, colours(state), strict=True))

    def after(point, colour):
        """The new stone's liberties, with the captured stones next to it; and those stones."""
        slow.colours[point] = colour
        enemies = [each for each in slow.neighbours(point) if slow.colours[each] == 3 - colour]
        taken = [each for each in enemies if not slow.liberties(each)]
        count = len(slow.liberties(point)) + len(taken)
        slow.colours[point] = 0
        return max(count, 1), taken

    rows = []
    for move, (point, colour) in enumerate(list(slow.colours.items())):
        row = [state.moves[-1:] == [move], state.moves[-2:-1] == [move]]
        if colour:
            rows.append([*row, len(slow.liberties(point)) == 3, *[0] * 8])
            continue
        reached = {slow.colours[each] for each in slow.flood(point)[1]}
        (own, taken), (enemy, _) = after(point, mover), after(point, 3 - mover)
        row += [0, reached == {mover}, reached == {3 - mover}, bool(taken)]
        rows.append([*row, own == 1, own == 2, own == 3, enemy == 1, enemy == 2])
    return np.array(rows)


@pytest.mark.parametrize("liberties", ["pseudo", "exact"])
def test_tactic_planes_agree_with_a_plain_encoder(liberties):
    game, seen = Go(6, liberties=liberties), 0
    for seed in range(100):
        state = random_opening(game, seed % 50, new_stream(seed))
        if not state.is_over:
            planes = planes_of(state, tactic_planes=True)
            assert (planes == np.hstack([planes_of(state), plain_tactics(state)])).all()
            seen |= planes.max(axis=0)
    assert seen.all()


def test_a_view_is_the_square_round_the_move():
    state = Go(5).position("A2,A1,E5")  # White's A1 is in atari
    view = encoders.views(state.game, np.array([state.record]), [state.game.parse_move("B1")])
    view = view.reshape(9, 9, 5)
    assert view[4, 3].tolist() == [1, 0, 0, 1, 0]
    assert view[3, 3].tolist() == [0, 1, 0, 0, 0]
    assert view[4, 4].tolist() == [0, 0, 1, 0, 0]
    assert not view[5:].any() and not view[:, :3].any()


def test_the_manual_lists_the_planes_in_their_order():
    table = (ROOT / "docs" / "games.md").read_text().partition("## Encoding")[2]
    listed = re.findall("`([^`]+)`", " ".join(re.findall(r"^\| ([^|]*)", table, re.MULTILINE)))
    assert tuple(listed) == Go().encoding(**dict.fromkeys(switches(), True)).names


def test_the_plot_shows_the_planes_of_the_shipped_network():
    titles = [axes.get_title() for axes in alakgo.plot.planes(alakgo.position("go")).axes]
    assert len(titles) == alakgo.load(ROOT / "models" / "go9-selfplay").card["encoding"]["shape"][1]
    assert titles[18] == "18  captures"


@pytest.mark.parametrize("sizes", [(2, 9), slow((10, 13, 14, 19))])
def test_one_general_kernel_writes_the_planes_that_each_board_s_own_does(sizes):
    options, compiled = dict.fromkeys(switches(), True) | {"history": 3}, set()
    for size, seed in itertools.product(sizes, range(12)):
        state = random_opening(Go(size), seed * size * size // 8, new_stream(seed))
        found = np.zeros_like(expected := planes_of(state, **options))
        encoders.write_planes(state.record, state.game.encoding(**options).layout, found)
        assert (found == expected).all()
        compiled.add(len(encoders.write_planes.overloads))
    assert len(compiled) == 1
