"""Playout tables: their features, the incremental playout against a plain softmax, and fitting."""

import numpy as np
import pytest
from slow_board import SlowBoard

import alakgo
from alakgo import _shipped
from alakgo._players.playouts import table_weights
from go.board import tactics
from go.board.layout import BLACK
from go.game import Go, colours
from go.playouts import patterns
from mcts.compiled.randomness import new_stream
from mcts.contract import verbs
from mcts.search.playouts import run_playouts
from training.arena.openings import random_opening
from training.data import encoders
from training.models.stored_model import StoredModel
from training.models.tasks import PlayoutTable
from training.models.tasks.task import log_softmax

ANSWER, SELF_ATARI = -2, -1  # columns of a move's features
FEATURES = Go().features()


def random_weights(seed=0):
    weights = np.random.default_rng(seed).normal(0, 0.5, FEATURES.count).astype(np.float32)
    weights[: tactics.ANSWER_KINDS] = [0, 2, 1.5, -1, 2.5]
    weights[tactics.ANSWER_KINDS :][: tactics.SELF_ATARI_KINDS] = [0, -0.5, -1, -2, -1000]
    return weights


def as_array(state):
    return np.frombuffer(bytearray(state.record.tobytes()), state.game.dtype)


def features_of(state):
    is_casual = encoders.legal_masks(state.game, as_array(state), verbs.CASUAL)
    policy = np.where(is_casual, 0, -1).astype(np.float32)
    return PlayoutTable(state.game).features_by_move(as_array(state), policy)[0], is_casual[0]


def plain_odds(state, weights):
    features, is_casual = features_of(state)
    logits = np.where(is_casual, weights[features].sum(axis=1), -1e9)
    logits[-1] = -500  # a playout passes only when it has nothing else
    return np.exp(log_softmax(logits))


def playout_moves(policy, state, stream, cutoff):
    scratch, used = state.game.scratch(), state.game.initial_record()
    *_, plies = run_playouts(policy, state.record, used, stream, cutoff, scratch, 1)
    return scratch.trail[:plies] // 2


def test_there_are_as_many_shapes_as_in_the_literature():
    """1,107 on an open board; ten more have two opposite edges, and occur on no board here."""
    known = patterns.catalogue()
    sides = known.codes[:, None] >> 2 * np.arange(4) & 3 == 3
    is_possible = ~(sides[:, 0] & sides[:, 3] | sides[:, 1] & sides[:, 2])
    assert len(set(known.shape[is_possible])) == 1107


def test_features_turn_with_the_board_and_ignore_which_colour_moves():
    game = Go(7)
    for seed in range(20):
        state = random_opening(game, 30 + seed, new_stream(seed))
        features = features_of(state)[0]
        for turn in game.symmetries():
            image = game.start()
            for move in [game.pass_move] * (seed % 2) + np.argsort(turn.moves)[
                state.moves
            ].tolist():
                image.force(move)
            assert (features_of(image)[0] == features[turn.moves]).all()


@pytest.mark.parametrize(
    ("moves", "answers"),
    [
        ("A2,A1", {"B1": tactics.TAKE_BACK}),
        ("A1,A2", {"B1": tactics.EXTEND_ONE}),
        ("A1,A2,B1,B2", {"C1": tactics.EXTEND_MORE}),
        ("B1,A1,E5,B2", {"A2": tactics.RESCUE, "C1": tactics.EXTEND_ONE}),
        ("A1,A2,C3,C4", {}),
    ],
)
def test_the_answers_to_the_last_move(moves, answers):
    game = Go(5)
    found = features_of(game.position(moves))[0][:, ANSWER]
    assert {game.move_text(move): found[move] for move in np.flatnonzero(found)} == answers


@pytest.mark.parametrize("liberties", ["pseudo", "exact"])
def test_self_ataris_agree_with_trying_the_move(liberties):
    game, seen = Go(6, liberties=liberties), set()
    for seed in range(120):
        state = random_opening(game, 15 + seed % 30, new_stream(seed))
        features, is_casual = features_of(state)
        for move in np.flatnonzero(is_casual[:-1]) if not state.is_over else ():
            slow, point = SlowBoard(6, 6), divmod(move, 6)
            slow.colours = dict(zip(slow.colours, colours(state), strict=True))
            captured, _ = slow.play(point, BLACK + state.to_move)
            stones = len(slow.flood(point)[0]) * (not captured and len(slow.liberties(point)) == 1)
            kind = np.searchsorted([0, 1, 3, 6], stones)
            assert features[move, SELF_ATARI] == (kind and tactics.ANSWER_KINDS + kind)
            seen.add(kind)
    assert len(seen) == tactics.SELF_ATARI_KINDS


@pytest.mark.parametrize("plies", [0, 12, 25, 33, 37])
def test_the_first_move_is_drawn_by_the_softmax(plies):
    weights, stream = random_weights(), new_stream(1)
    policy, state = FEATURES.playout(weights), random_opening(Go(6), plies, new_stream(plies))
    drawn = [playout_moves(policy, state, stream, 1)[0] for _ in range(8000)]
    shares = np.bincount(drawn, minlength=state.game.move_count) / len(drawn)
    assert shares == pytest.approx(plain_odds(state, weights), abs=0.02)


@pytest.mark.parametrize(
    "rules",
    [
        {"size": 5},
        {"size": 9},
        pytest.param({"size": 11, "liberties": "exact"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_kept_weights_equal_fresh_ones_after_every_move(rules):
    game = Go(**rules, repetition="simple")
    kept, fresh = (FEATURES.playout(random_weights()) for _ in range(2))
    for seed in range(6):
        state = game.start()
        for cutoff, move in enumerate(playout_moves(kept, game.start(), new_stream(seed), 999), 1):
            state.play(int(move))
            playout_moves(kept, game.start(), new_stream(seed), cutoff)
            playout_moves(fresh, state, new_stream(0), 0)
            assert (kept.weights.points == fresh.weights.points).all()
            assert (kept.weights.rows == fresh.weights.rows).all()


def test_a_table_learns_the_moves_of_a_dataset(cli):
    cli("generate", "go", "-n", 60, "-o", "greedy", "--player", "greedy")
    scores = cli("train", "playout", "greedy", "-o", "table", "--json").json
    assert scores["cross_entropy"] < scores["baseline_cross_entropy"] - 0.2
    policy = FEATURES.playout(table_weights(StoredModel(alakgo.load("table"), Go(5))))
    state, stream = Go(5).position("A2,A1"), new_stream(0)
    captures = [state.kills(playout_moves(policy, state, stream, 1)[0]) for _ in range(200)]
    assert np.mean(captures) > 0.8
    cli("generate", "go", "-n", 10, "-o", "other", "--player", "greedy", "--seed", 1)
    assert cli("evaluate", "table", "other", "--json").json["rows"] > 500
    assert "playout for go" in cli("info", "table").out
    assert (
        cli("analyze", "go", "--player", "mcts:playout=patterns,model=table,prior=table").status
        == 0
    )
    assert "is a playout table" in cli("analyze", "go", "--player", "az:model=table").err


@pytest.mark.parametrize("teacher", ["go9-kills", "go9-selfplay"])
@pytest.mark.slow
def test_a_table_learns_from_a_network_that_plays_its_own_games(cli, teacher):
    words = (
        "train",
        "playout",
        _shipped.shipped_folder("models") / teacher,
        "-o",
        "table",
        "--max-rows",
        3000,
    )
    card = cli(*words, "--json").json
    assert card["teacher"]["name"] == teacher
    assert card["cross_entropy"] < card["baseline_cross_entropy"] - 0.2


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["train", "playout", "alak", "-o", "m"], "alak has no patterns"),
        (["train", "playout", "go", "-o", "m", "--layers", 8], "--layers does not apply"),
        (["train", "playout", "go", "-o", "m", "--defend"], "kill classifier as --teacher"),
        (["train", "prior", "go", "-o", "m", "--defend"], "--defend does not apply"),
        (["analyze", "alak", "--player", "mcts:playout=patterns"], "alak has no patterns"),
        (["analyze", "go", "--player", "mcts:mix=0.5"], "has none; add prior=shipped"),
        (["analyze", "go", "--player", "az:playout=patterns"], "add mix=0.5"),
    ],
)
def test_what_cannot_work_is_refused(cli, alak_data, go_data, words, reason):
    if words[0] == "train":
        words = [{"alak": alak_data.path, "go": go_data.path}.get(word, word) for word in words]
    outcome = cli(*words)
    assert outcome.status == 2
    assert reason in outcome.err
