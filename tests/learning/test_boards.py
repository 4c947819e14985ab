"""Self-play on several boards, and with any komi."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import alakgo
from alakgo._profile import profile_of
from go.game import Go
from go.rules import edits
from go.starts import varied_start
from training.data import encoders
from training.fitting.learner import Learner
from training.models.architectures.towers import Tower
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tasks.targets import lambda_and_discount, valuation_in
from training.models.tower.network import CompiledNetwork
from training.selfplay import schedule
from training.selfplay.actor import Actor, Style, shard_of
from training.selfplay.checkpoints import Checkpoints
from training.selfplay.curriculum import Board, board_in_turn
from training.selfplay.experience import Experience
from training.selfplay.planning import Plan
from training.selfplay.replay_buffer import ReplayBuffer, window_rows
from training.selfplay.settings import make_settings

TOWER = Tower((8, 8))


def curriculum(size=9, is_from_zero=True, **asked):
    game = Go(size)
    initial = None if is_from_zero else "a model"
    planned = Plan(make_settings(game, True, asked), TOWER, initial, None, None)
    return profile_of(game.name).curriculum(game, planned)


def komi_task(size, **rules):
    game = Go(size, **rules)
    return Prior(game, game.encoding(**game.selfplay_encoding().options, komi_planes=True))


def planes_of(task, *states):
    return encoders.planes(task.game, task.encoding, encoders.records_of(states))


@pytest.mark.parametrize(
    ("asked", "sizes"),
    [
        ({}, [6, 9]),
        ({"size": 19}, [6, 19]),
        ({"size": 8}, [8]),
        ({"minutes": 1}, [9]),
        ({"games": 10**5}, [9]),
        ({"is_from_zero": False}, [9]),
        ({"first_size": 9}, [9]),
        ({"first_size": 5, "games": 10}, [5, 9]),
        ({"sizes": [19, 9, 13, 9]}, [6, 9, 13, 19]),
    ],
)
def test_only_a_long_timed_run_from_zero_begins_on_a_smaller_board_unasked(asked, sizes):
    assert [game.size for game in curriculum(**asked).played] == sizes


def test_boards_join_from_the_smallest_and_at_once_for_an_experienced_network():
    plan = curriculum(sizes=[9, 13, 19])
    joined = [np.flatnonzero(plan.shares(at, 3600, 0)).tolist() for at in (0, 300, 800, 1500)]
    assert joined == [[0], [1], [1, 2], [1, 2, 3]]
    grown = curriculum(sizes=[9, 13, 19], is_from_zero=False).shares(0, 3600, 10**7)
    assert grown == pytest.approx(np.array([9, 13, 19]) / 41)


def test_any_few_turns_go_to_the_boards_by_their_weights():
    weights = np.array([0, 0.2, 0.5, 0, 0.3])
    for first in 0, 977, 10**8:
        turns = [board_in_turn(turn, weights) for turn in range(first, first + 50)]
        assert np.bincount(turns, minlength=5) == pytest.approx(50 * weights, abs=2)
        assert not {0, 3} & set(turns)


def test_values_look_further_ahead_on_a_larger_board():
    sizes = 7, 9, 19
    assert [lambda_and_discount(Go(n))[0] for n in sizes] == pytest.approx(
        [0.92, 0.92, 0.982], 1e-3
    )
    assert [valuation_in(Go(n)).margin_scale for n in sizes] == [12.25, 20.25, 42.75]


@pytest.mark.parametrize(
    ("komi", "handicap", "shown"),
    [(7.5, 0, 7.5), (0, 0, 0), (-3, 0, -3), (0.5, 4, 4.5), (100, 0, 20), (-100, 0, -20)],
)
def test_the_planes_add_up_to_the_points_that_the_mover_is_given(komi, handicap, shown):
    task = komi_task(9, komi=komi, handicap=handicap)
    for state in task.game.start(), task.game.position("A1"):
        points = 81 * planes_of(task, state)[0] @ task.encoding.head_starts
        assert points == pytest.approx(shown if state.to_move else -shown, abs=0.1)


def test_most_games_start_near_the_komi_and_some_with_a_handicap():
    generator = np.random.default_rng(0)
    starts = [varied_start(Go(9), generator) for _ in range(1000)]
    given = [state for state in starts if state.steps]
    even = np.array([state.game.komi for state in starts if not state.steps])
    assert 50 < len(given) < 110 and not (2 * even % 1).any()
    assert np.median(even) == 7.5 and even.min() < 0 < 15 < even.max()
    assert 0.3 < np.mean([state.game.komi == 0.5 for state in given]) < 0.7
    for state in given:
        assert (state.to_move, state.board().sum()) == (1, -2)
        assert state.margin == 81 - 2 - state.game.komi


def test_each_game_is_played_stored_and_encoded_with_its_own_komi_and_handicap():
    task = komi_task(9)
    settings = make_settings(task.game, True, {"parallel_games": 8, "sims": 2, "cutoff": 12})
    actor = Actor(
        task, Style.of_run(task.game, settings), lambda x: np.zeros((len(x), 83)), 0, varied_start
    )
    games, buffer = actor.play_out(range(60)), ReplayBuffer(task, 1000)
    shard = shard_of(task.game, games, range(60))
    rows = iter(buffer._rows[: buffer.add(shard)])
    assert len(set(shard.games["komi"].to_pylist())) > 10
    assert any(edits.HANDICAP_POINT in each.log.steps for each in games)
    for each, stored in zip(games, shard.games.to_pylist(), strict=True):
        state = Go(9, stored["komi"]).start()
        for step in stored["steps"]:
            if step >= 0 and each.visits[len(state.moves)].any():
                planes = np.unpackbits(next(rows)["planes"], axis=1)[:, : task.encoding.channels]
                assert (planes == planes_of(task, state)[0]).all()
            state.force(step if step < 0 else state.check(step))
        assert state.margin == stored["margin"]


def test_the_window_is_the_newest_games_of_all_boards():
    buffers = [ReplayBuffer(komi_task(5), 50) for _ in range(3)]
    for buffer, games in zip(buffers, ([0, 1, 4], [2, 3, 5], []), strict=True):
        buffer.added = 10 * len(games)
        buffer._rows["game"][: buffer.added] = np.repeat(games, 10)
    found = [window_rows(buffers, rows).tolist() for rows in (10, 15, 40, 1000)]
    assert found == [[0, 10, 0], [10, 10, 0], [10, 30, 0], [30, 30, 0]]
    assert window_rows([buffers[2], buffers[2]], 10).tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(10))
def test_the_window_of_rings_that_wrap_is_that_of_a_sorted_list(seed):
    generator = np.random.default_rng(seed)
    buffers, held = [ReplayBuffer(komi_task(5), 60) for _ in range(3)], [[], [], []]
    for game in range(60):
        buffer = buffers[board := generator.integers(3)]
        for _ in range(generator.integers(1, 12)):
            buffer._rows["game"][buffer.added % 60] = game
            buffer.added += 1
            held[board] = [*held[board], game][-60:]
        rows = int(generator.integers(1, 200))
        oldest = sorted(sum(held, []))[-rows:][0]  # noqa: RUF017
        expected = [sum(each >= oldest for each in games[-rows:]) for games in held]
        assert window_rows(buffers, rows).tolist() == expected


def test_a_board_that_the_window_has_left_behind_gives_up_its_rows(tmp_path):
    asked = {"parallel_games": 8, "sims": 2, "cutoff": 12, "window": 1000}
    settings, tasks = make_settings(Go(9), True, asked), (komi_task(5), komi_task(9))
    job = SimpleNamespace(settings=settings, architecture=TOWER, folder=tmp_path, game=Go(9))
    experience = Experience(job, [Board(task, settings, None) for task in tasks])
    small, large = (
        Actor(
            task,
            Style.of_run(task.game, settings),
            lambda x, moves=task.game.move_count: np.zeros((len(x), moves + 1)),
            0,
        )
        for task in tasks
    )
    rows = experience.add(small.play_out(range(5)), 0, 0)
    experience.add(large.play_out(range(5, 10)), 5, rows)
    assert experience.buffers[0].added == experience.window[0] == rows > 0
    experience.add(large.play_out(range(10, 110)), 10, rows)
    assert experience.buffers[0].added == 0 and experience.window.tolist() == [0, 1000]


@pytest.mark.slow
def test_a_network_gains_komi_planes_with_its_policy_unchanged():
    model, task = StoredModel(alakgo.load("go9-selfplay"), Go(9), Prior), komi_task(9)
    learner = Learner(task, model.architecture.with_every_head(), 0)
    learner.start_from(model)
    network = CompiledNetwork(learner.averaged().steps())
    states = [Go(9, komi).position("E5,C3,G4") for komi in (0, 7.5, 15)]
    before, after = (
        model.network("float32")(planes_of(model.task, *states)),
        network(planes_of(task, *states)),
    )
    assert after[0] == pytest.approx(before[0], abs=1e-3)
    assert after[:, :81] == pytest.approx(before[:, :81], abs=1e-3)
    assert after[0, -1] < after[1, -1] < after[2, -1]


@pytest.mark.slow
def test_a_run_on_several_boards_has_a_dataset_for_each_and_repeats_after_a_crash(
    cli, monkeypatch, tmp_path
):
    monkeypatch.setattr(schedule, "_CHECKPOINTS", 4)
    words = (
        "selfplay",
        "go",
        "--games",
        240,
        "--layers",
        "8,8",
        "--sims",
        4,
        "--evaluation-games",
        0,
    )
    words += "--sizes", "6,5", "--first-size", 4
    assert cli(*words, "-o", "whole", "-j", 1).status == 0
    store, calls = Checkpoints.store, itertools.count()

    def crash_twice(*arguments):
        return 1 / 0 if next(calls) in (1, 3) else store(*arguments)

    monkeypatch.setattr(Checkpoints, "store", crash_twice)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            alakgo.selfplay(
                "go",
                "broken",
                games=240,
                layers=[8, 8],
                sims=4,
                evaluation_games=0,
                sizes=[5, 6],
                first_size=4,
            )
    alakgo.selfplay("go", "broken", games=240, evaluation_games=0, jobs=2)

    def made(run):
        tables = [alakgo.load(f"{run}/games{end}").games_table() for end in ("-4x4", "", "-6x6")]
        assert [set(table["size"]) for table in tables] == [{4}, {5}, {6}]
        assert sorted(np.concatenate([table["game"] for table in tables])) == list(range(240))
        with np.load(alakgo.load(run).model.path / "learner.npz") as learner:
            return [each.to_json() for each in tables], [learner[n].tobytes() for n in learner]

    assert made("broken") == made("whole")
    run = alakgo.load("whole")
    assert run.summary()["samples"] > 0 and "--sizes 6,5" in run.model.card["command"]
    assert run.dataset.game(int(run.dataset.games_table()["game"][0])).position().game.size == 5
    values = [run.model.predict(alakgo.position("go", komi=k)).attrs["value"] for k in (0, 15)]
    assert values[0] != values[1]
    (tmp_path / "whole" / "games-6x6" / "part-000000.parquet").unlink()
    assert "games-6x6" in cli("info", "whole").err
    assert cli("selfplay", "tictactoe", "-o", "whole", "--games", 9, "--overwrite").status == 0
    assert not list(tmp_path.glob("whole/games-*"))


@pytest.mark.slow
def test_a_run_that_has_not_reached_its_own_board_says_where_its_games_are(cli, monkeypatch):
    store = Checkpoints.store
    monkeypatch.setattr(Checkpoints, "store", lambda *arguments: store(*arguments) and 1 / 0)
    with pytest.raises(ZeroDivisionError):
        alakgo.selfplay(
            "go", "run", games=200, layers=[8], size=5, first_size=4, evaluation_games=0
        )
    assert cli("info", "run").status == 0
    assert "games-4x4" in cli("export", "run", "-o", "games.sgf").err


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["alak", "--sizes", "9"], "--sizes is for Go"),
        (["amazons", "--first-size", "4"], "--first-size is for Go"),
        (["go", "--sizes", "9,20"], "each of --sizes must be a whole number from 2 to 19"),
        (["go", "--sizes", "9 13"], "--sizes takes numbers and commas, like 9,13"),
        (["go", "--sizes", "9,13", "-b", "19"], "is not among --sizes"),
        (["go", "--first-size", "10"], "--first-size must be a whole number from 2 to 9"),
    ],
)
def test_boards_that_do_not_fit_are_refused(cli, tmp_path, words, reason):
    outcome = cli("selfplay", *words, "-o", "run")
    assert (outcome.status, reason in outcome.err) == (2, True), outcome.err
    assert not (tmp_path / "run").exists()
