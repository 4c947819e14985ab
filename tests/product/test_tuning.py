"""Tuning a player, and strength against thinking time."""

import json
from pathlib import Path

import pytest

import alakgo
from alakgo import plot
from alakgo._playing import tuning

WORDS = "tune", "tictactoe", "mcts", "--against", "mcts:sims=30", "--sims", 30, "-n", 20, "-j", 1
VARY = "--vary", "temperature=0.05..20", "--vary", "cutoff=0..9", "--vary", "solver=on,off"


def test_it_finds_what_matters_and_scores_the_winner_on_other_games(cli, monkeypatch):
    seeds, play = [], tuning.Venue.play

    def noted(venue, game, field, schedule):
        seeds.append(schedule.seed)
        return play(venue, game, field, schedule)

    monkeypatch.setattr(tuning.Venue, "play", noted)
    found = cli(*WORDS, *VARY, "--trials", 16, "--json").json
    assert float(found["options"]["temperature"]) < 0.6 and int(found["options"]["cutoff"]) > 1
    assert seeds[-1] not in seeds[:-1] and len(seeds) == 16 + 4 + 1
    again = alakgo.arena("tictactoe", found["player"], "mcts:sims=30", games=80, seed=seeds[-1])
    assert again.pairs[0]["score"] == found["match"]["score"]
    assert found["match"]["simulations_per_move"] == [30, 30]


def test_the_players_own_settings_are_tried_first_and_reach_the_play_off(monkeypatch):
    def score(contest, player, stage, number=0):  # they are unlucky in the search, and yet best
        return float((player["c"] == 1.4) == bool(stage))

    monkeypatch.setattr(tuning.Contest, "score", score)
    found = alakgo.tune("tictactoe", "mcts", vary="c=0.1..9", trials=8, games=2, sims=5)
    assert found["trials"][0] == {"options": {"c": "1.4"}, "scores": [0, 1]}
    assert found["options"] == {"c": "1.4"}


def test_it_resumes_to_the_same_result_and_replaces_no_other_file(cli, monkeypatch):
    whole, score = cli(*WORDS, *VARY, "--trials", 12, "--json").json, tuning.Contest.score
    calls = []

    def stopping(*arguments):
        calls.append(1)
        if len(calls) in (12, 15):
            raise KeyboardInterrupt
        return score(*arguments)

    monkeypatch.setattr(tuning.Contest, "score", stopping)
    statuses = [cli(*WORDS, *VARY, "--trials", 12, "-o", "t.json").status for _ in range(4)]
    assert statuses == [130, 130, 0, 0] and len(calls) == 12 + 4 + 2
    stored = json.loads(Path("t.json").read_text())
    assert (stored["trials"], stored["player"]) == (whole["trials"], whole["player"])
    assert "holds another tuning" in cli(*WORDS, *VARY[:2], "-o", "t.json").err
    Path("mine.json").write_text("{}")
    assert "exists" in cli(*WORDS, *VARY, "-o", "mine.json").err


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ("c=2..1", "is no range"),
        ("c=1", "is no range"),
        ("c=1..", "is no range"),
        ("solver=on..off", "is no range"),
        ("cutoff=0..2.5", "2.5"),
        ("see=1..2", "option of mcts"),
        ("sims=1..9", "has its sims already"),
    ],
)
def test_a_bad_range_is_refused(cli, vary, words):
    outcome = cli(*WORDS, "--vary", vary)
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err


@pytest.mark.slow
def test_alak_is_tuned_and_timed_by_its_grade():
    rules = {"size": 8, "pieces": 3, "jobs": 1}
    found = alakgo.tune(
        "alak", "mcts", vary="temperature=0,50", against="solver", trials=6, sims=200, **rules
    )
    assert found["options"] == {"temperature": "0"} and found["grade"]["positions"] == 400
    grades = alakgo.grade("alak", "mcts", times=[0.002, 0.0005], positions=20, **rules)
    assert [each["player"] for each in grades["grades"]] == ["mcts:time=0.0005", "mcts:time=0.002"]
    others = alakgo.grade("alak", "mcts:tuned=off", times=[0.001], positions=20, **rules)
    wrong, _ = (line.get_ydata() for line in plot.scores(grades, others).axes[0].lines)
    assert list(wrong) == [1 - each["optimal_rate"] for each in grades["grades"]]
    with pytest.raises(alakgo.InputError, match="no exact solver"):
        alakgo.tune("tictactoe", "mcts", vary="c=1..2", against="solver")


def test_each_search_plays_at_each_time(cli):
    players = "mcts", "mcts:c=0,name=bold", "--against", "random"
    words = "arena", "tictactoe", *players, "-n", 2, "-o", "t", "-j", 1
    assert "simulations" in cli(*words, "--times", "0.002,0.0005").out
    played = alakgo.load("t")
    assert played.players[1:] == [
        "mcts:time=0.002",
        "bold at 0.0005 s",
        "bold at 0.002 s",
        "random",
    ]
    assert all(each["simulations_per_move"][0] >= 1 for each in played.pairs)
    assert {each["simulations_per_move"][1] for each in played.pairs} == {None}
    first, second, baseline = plot.elo(played, by="time").axes[0].lines
    drawn = [*first.get_ydata(), *second.get_ydata(), baseline.get_ydata()[0]]
    assert drawn == [each["elo"] for each in played.ratings]
    for times, error in ("soon", "takes seconds"), ("0", "each of --times"):
        assert error in cli(*words, "--times", times).err
    assert "is for searches" in cli("arena", "alak", "random", "greedy", "--times", 1).err
