"""The parts of self-play that need no training: searches, targets, the buffer and the store."""

import numpy as np
import pandas as pd
import pytest

import alakgo
from alakgo._games import make_game
from go.game import colours
from mcts.search.variants import gumbel
from training.data import encoders
from training.fitting.learner import scheduled
from training.models.architectures import Dense
from training.models.architectures.towers import Tower
from training.models.tasks import Prior
from training.models.tasks.targets import CUT_OFF, lambda_and_discount, valuation_in
from training.selfplay.actor import Actor, Style, shard_of
from training.selfplay.archive import Archive
from training.selfplay.replay_buffer import ReplayBuffer
from training.selfplay.run_log import has_stalled
from training.selfplay.schedule import Schedule
from training.selfplay.settings import make_settings

TICTACTOE, ALAK, GO = make_game("tictactoe"), make_game("alak"), make_game("go", size=5)


def arbitrary_network(game):
    encoding = game.selfplay_encoding()
    shape = game.cell_count * encoding.channels, game.move_count + 1
    weights = np.random.default_rng(0).normal(0, 0.05, shape)
    return lambda planes: planes.reshape(len(planes), -1) @ weights


def task_of(game):
    return Prior(game, game.selfplay_encoding())


def played(game, count, **options):
    settings = make_settings(game, game.moves_are_cells, {"parallel_games": 8, **options})
    actor, games = (
        Actor(task_of(game), Style.of_run(game, settings), arbitrary_network(game), 0),
        [],
    )
    while len(games) < count:
        games += actor.play(0)
    return games


def replayed(game, steps):
    state = game.start()
    for step in steps:
        state.play(step)
    return state


@pytest.mark.parametrize(
    ("simulations", "width", "visits"),
    [(16, 8, [4, 4, 2, 2, 1, 1, 1, 1]), (8, 4, [3, 3, 1, 1]), (2, 2, [1, 1]), (5, 1, [5])],
)
def test_sequential_halving_shares_out_the_simulations(simulations, width, visits):
    counts = [0] * width
    for done in range(simulations):
        counts[counts.index(gumbel.visits_due(done, simulations, width))] += 1
    assert counts == visits


@pytest.mark.parametrize("options", [{"sims": 32}, {"search": "puct", "sims": 200}], ids=str)
def test_both_searches_put_their_policy_on_a_winning_move(options):
    shares = []
    for game in played(TICTACTOE, 40, **options):
        for ply in np.flatnonzero(game.visits.any(axis=1)):
            count = len(replayed(TICTACTOE, game.log.steps[:ply]).legal_moves())
            moves, steps = game.moves[ply, :count].tolist(), game.log.steps[:ply]
            wins = [bool(replayed(TICTACTOE, [*steps, move]).result) for move in moves]
            assert game.visits[ply].sum() == options["sims"]
            assert game.policies[ply].sum() == pytest.approx(1, abs=1e-4)
            if any(wins):
                shares.append(game.policies[ply, :count][wins].sum())
    assert len(shares) > 10
    assert np.mean(shares) > 0.8


@pytest.mark.slow
def test_with_the_variants_a_win_that_is_proven_is_always_played():
    chances = 0
    for game in played(TICTACTOE, 60, sims=40, variants=["solver", "transpositions"]):
        for ply in np.flatnonzero(game.visits.any(axis=1)):
            steps, tried = game.log.steps[:ply], game.moves[ply][game.visits[ply] > 0]
            if any(replayed(TICTACTOE, [*steps, move]).result for move in tried):
                chances += 1
                assert len(game.log.steps) == ply + 1
    assert chances > 20


def test_a_game_does_not_depend_on_the_others_in_step():
    alone, together = played(ALAK, 3, parallel_games=1), played(ALAK, 40, parallel_games=5)
    assert {tuple(game.log.steps) for game in alone} < {tuple(game.log.steps) for game in together}


@pytest.mark.slow
def test_games_are_legal_pass_late_and_are_cut_off_and_scored():
    games = played(GO, 40, cutoff=36, openings=0)
    assert {game.log.ending for game in games} == {"finished", CUT_OFF}
    for game in games:
        state = replayed(GO, game.log.steps)
        assert state.is_over == (game.log.ending != CUT_OFF)
        assert len(game.log.steps) <= 36
        assert (game.log.margin, game.log.result) == (state.margin, np.sign(state.margin))
        assert GO.pass_move not in game.log.steps[: GO.typical_plies // 2]


@pytest.mark.parametrize("game", [GO, ALAK], ids=["go", "alak"])
@pytest.mark.slow
def test_the_replay_buffer_holds_what_a_plain_replay_gives(game):
    games, encoding, valuation = played(game, 6), game.selfplay_encoding(), valuation_in(game)
    td_lambda, discount = lambda_and_discount(game)
    buffer = ReplayBuffer(task_of(game), 5000)
    rows = iter(buffer._rows[: buffer.add(shard_of(game, games, range(len(games))))])
    for each in games:
        log, plies = each.log, np.flatnonzero(each.visits.any(axis=1))
        margin = np.tanh((log.margin or 0) / valuation.margin_scale)
        later, targets = (
            (1 - valuation.margin_share) * log.result + valuation.margin_share * margin,
            {},
        )
        for ply in plies[::-1]:
            found = each.values[ply] * (-1) ** ply
            later = found if log.ending == CUT_OFF and game is ALAK and not targets else later
            later = targets[ply] = discount * (td_lambda * later + (1 - td_lambda) * found)
        for ply in plies:
            row, state, sign = next(rows), replayed(game, log.steps[:ply]), (-1) ** ply
            planes = encoders.planes(game, encoding, np.array([state.record]))[0]
            assert (np.unpackbits(row["planes"], axis=1)[:, : encoding.channels] == planes).all()
            assert row["value"][0] == pytest.approx(sign * targets[ply], abs=2e-3)
            assert list(row["outcome"]) == [sign * log.result == each for each in (1, -1, 0)]
            assert set(np.flatnonzero(row["policy"] >= 0)) == set(state.legal_moves())
            best = each.policies[ply].argmax()
            assert row["policy"][each.moves[ply, best]] == pytest.approx(
                each.policies[ply, best], abs=0.02
            )
            if game is GO:
                assert row["score"][0] == pytest.approx(sign * margin, abs=2e-3)
                assert row["ownership"].sum() == sign * (log.margin + GO.komi)
                assert (row["ownership"][colours(replayed(GO, log.steps)) == 1] == sign).all()


def test_batches_turn_planes_and_targets_alike_and_come_from_the_newest_rows():
    buffer, shard = ReplayBuffer(task_of(GO), 100), shard_of(GO, played(GO, 20)[:20], range(20))
    assert buffer.add(shard) > 200
    generator = np.random.default_rng(0)
    for _ in range(30):
        planes, targets = buffer.batch(64, 10**6, task_of(GO).heads, generator)
        legal_plane = GO.selfplay_encoding().names.index("legal")
        assert (planes[:, :, legal_plane] == (targets[:, :25] >= 0)).all()
    buffer._rows["value"] = 0
    buffer.add(shard_of(GO, played(GO, 1)[:1], [20]))
    assert 0 < np.count_nonzero(buffer._rows["value"]) <= len(played(GO, 1)[0].log.steps)


def test_the_archive_is_an_ordinary_dataset_that_keeps_the_newest_games(tmp_path):
    games, folder = played(ALAK, 60)[:60], tmp_path / "games"
    for first in range(0, 60, 10):  # opened anew each time, as after a crash
        archive = Archive(folder, ALAK, 0, most_bytes=100_000)
        assert not (folder / "part-000099.parquet").exists()
        archive.add(shard_of(ALAK, games[first : first + 10], range(first, first + 10)))
        assert archive.games == first + 10
        archive.flush()
        (folder / "_journal.txt").write_text(f"\n99 {'0' * 16}")
        (folder / "part-000099.parquet").write_bytes(b"half")
    archive = Archive(folder, ALAK, 0, most_bytes=100_000)
    assert sum(file.stat().st_size for file in folder.rglob("*.parquet")) <= 100_000
    dataset, rows = alakgo.load(folder), pd.read_parquet(folder)
    numbers = dataset.games_table()["game"].tolist()
    assert numbers[0] > 0 and numbers == list(range(numbers[0], 60))
    assert rows[rows.game == 59].action.tolist() == games[59].log.steps
    assert len(rows) == len(dataset)
    assert [shard.games["game"][0].as_py() for shard in archive.newest(1, 60)] == [50]
    assert [shard.games["game"][0].as_py() for shard in archive.newest(1, 50)] == [40]
    assert alakgo.export(dataset, tmp_path / "rows.csv")["games"] == len(numbers)


def test_the_schedule_grows_the_tower_and_lowers_the_rate():
    schedule = Schedule(make_settings(GO, True, {}), Tower((8,) * 4), 900, True)
    assert [len(schedule.architecture_at(seconds).layers) for seconds in (0, 200, 400, 900)] == [
        2,
        3,
        4,
        4,
    ]
    assert scheduled(1, 0) == scheduled(1, 0.5) > 10 * scheduled(1, 1)
    assert [schedule.value_scale(positions) for positions in (0, 10**6, 10**7)] == [12, 1.2, 1.2]
    assert 2 * schedule.simulations(0) == schedule.simulations(300)


def test_a_dense_network_trusts_its_values_less_than_a_tower_at_any_age():
    schedule = Schedule(make_settings(GO, False, {}), Dense((8,)), 900, True)
    assert [schedule.value_scale(positions) for positions in (0, 10**7)] == [0.3, 0.3]


def test_a_stall_is_three_evaluations_without_a_gain():
    def rows(*scores):
        ages = {"minutes": 2, "earlier_minutes": 1}
        return [{} if score is None else {"vs earlier": score, **ages} for score in scores]

    assert has_stalled(rows(0.9, 0.5, None, 0.55, 0.45))
    assert not has_stalled(rows(0.5, 0.5))
    assert not has_stalled(rows(0.5, 0.5, 0.5, 0.7))
