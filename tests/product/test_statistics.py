import numpy as np
import pytest

from training.arena.intervals import score_interval, sequential_verdict
from training.arena.ratings import fit_ratings


def test_without_draws_the_interval_is_wilsons():
    assert score_interval([1] * 81 + [0] * 182) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert score_interval([1] * 20) == pytest.approx((0.8389, 1), abs=1e-4)


@pytest.mark.parametrize("games", [30, 100, 400])
@pytest.mark.parametrize(
    ("win", "draw"), [(0.5, 0), (0.9, 0), (0.3, 0.4), (0.15, 0.8), (0.7, 0.25)]
)
def test_intervals_cover_the_true_score_about_95_times_in_100(games, win, draw):
    matches = np.random.default_rng(0).choice(
        [1, 0.5, 0], (2000, games), p=[win, draw, 1 - win - draw]
    )
    low, high = np.array([score_interval(match) for match in matches]).T
    assert 0.93 <= np.mean((low <= win + draw / 2) & (win + draw / 2 <= high)) <= 0.99


def test_intervals_cover_when_openings_decide_most_games():
    generator = np.random.default_rng(0)
    lean = generator.choice([-0.35, 0.35], (2000, 50))
    pairs = np.mean([generator.random((2000, 50)) < 0.6 + side * lean for side in (1, -1)], axis=0)
    low, high = np.array([score_interval(match) for match in pairs]).T
    assert 0.93 <= np.mean((low <= 0.6) & (high >= 0.6)) <= 0.98


def test_elo_intervals_cover_the_true_ratings():
    generator, truth, covered = np.random.default_rng(0), np.array([-150.0, -30, 30, 150]), []
    expected = 1 / (1 + 10 ** ((truth[None] - truth[:, None]) / 400))
    for _ in range(500):
        wins = np.triu(generator.binomial(40, expected), 1)
        elos, widths = fit_ratings(wins + np.triu(40 - wins, 1).T)
        covered += list(np.abs(elos - truth) <= widths)
    assert 0.93 <= np.mean(covered) <= 0.97


def test_elo_is_finite_for_one_who_wins_every_game():
    elos, widths = fit_ratings(np.array([[0, 1e5, 1e5], [0, 0, 1e5], [0, 0, 0]]))
    assert np.isfinite([*elos, *widths]).all()
    assert elos[0] > elos[1] > elos[2]
    assert elos.sum() == pytest.approx(0, abs=1e-6)


def test_the_sequential_test_errs_at_most_one_time_in_twenty():
    generator, verdicts = np.random.default_rng(0), []
    for _ in range(2000):
        wins = losses = 0
        while not (verdict := sequential_verdict(wins, losses, 50)):
            won = float(generator.random()) < 1 / (1 + 10 ** (-50 / 400))
            wins, losses = wins + won, losses + (not won)
        verdicts.append(verdict)
    assert 0.02 < verdicts.count(-1) / 2000 < 0.055
