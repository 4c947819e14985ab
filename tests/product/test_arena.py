from functools import partial

import pytest

import alakgo
from alakgo._games import make_game
from mcts.players.player import Player
from mcts.search.decision import Decision
from training.arena import round_robin
from training.arena.referee import Entrant
from training.support.jobs import Threads


def played(tournament):
    return tournament.games_table().to_dict("records")


def test_colours_alternate_from_the_initial_position_and_the_counts_add_up():
    tournament = alakgo.arena("alak", "greedy", "random", games=21, max_plies=12)
    (pair,), games = tournament.pairs, tournament.games_table()
    assert games.first_player.tolist() == ["greedy", "random"] * 10 + ["greedy"]
    results = games.result * (1 - 2 * (games.game % 2))
    assert [pair[key] for key in ("wins", "draws", "losses")] == [
        sum(results == each) for each in (1, 0, -1)
    ]
    assert pair["as_first"]["wins"] == sum(results[::2] == 1)
    assert pair["interval"][0] < pair["score"] == pytest.approx((results.mean() + 1) / 2)
    assert pair["opening_plies"] == 0
    assert min(pair["seconds_per_move"]) > 0


def test_jobs_change_no_game():
    matches = (
        alakgo.arena("alak", "mcts", "mcts:playout=g2g", games=6, sims=50, jobs=jobs)
        for jobs in (1, 3)
    )
    assert played(next(matches)) == played(next(matches))


def test_deterministic_players_get_openings_in_colour_swapped_pairs():
    tournament = alakgo.arena("alak", "g2g", "policy", games=30, max_plies=30)
    (pair,), steps = tournament.pairs, tournament.games_table().steps
    openings = [tuple(game[: pair["opening_plies"]]) for game in steps]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 15
    assert pair["distinct_games"] == 30


def test_one_game_replayed_does_not_narrow_the_interval():
    few, many = (
        alakgo.arena("alak", "g2g", "policy", games=games, openings=0, max_plies=30).pairs[0]
        for games in (2, 40)
    )
    assert many["distinct_games"] == 2
    assert many["interval"] == few["interval"]


def test_a_budget_goes_to_searchers_that_name_none():
    tournament = alakgo.arena(
        "tictactoe", "mcts", "mcts:c=1", "mcts:sims=5", "random", games=1, time=0.001
    )
    assert tournament.players == ["mcts:time=0.001", "mcts:c=1,time=0.001", "mcts:sims=5", "random"]


def test_an_illegal_move_forfeits():
    class Stubborn(Player):
        def choose(self, state, stream):
            return Decision(4)

    entrants = [Entrant("a", Stubborn), Entrant("b", Stubborn)]
    tournament = round_robin.run(
        make_game("tictactoe"), entrants, round_robin.Schedule(2), Threads()
    )
    assert [tournament.pairs[0][key] for key in ("forfeits", "wins", "losses")] == [2, 1, 1]
    assert tournament.games_table().result.tolist() == [1, 1]


def test_a_round_robin_has_a_cross_table_and_ratings():
    tournament = alakgo.arena("alak", "mcts:sims=300,cutoff=0", "greedy", "random", games=20)
    table = tournament.cross_table()
    assert table.loc["greedy", "random"] + table.loc["random", "greedy"] == pytest.approx(1)
    assert tournament.to_pandas().score.tolist() == [
        table.iloc[0, 1],
        table.iloc[0, 2],
        table.iloc[1, 2],
    ]
    elos = [rating["elo"] for rating in tournament.ratings]
    assert elos == sorted(elos, reverse=True)


def test_the_sequential_test_stops_a_clear_match_whatever_the_jobs():
    pairs = [
        alakgo.arena("alak", "random", "greedy", games=1000, sprt=50, jobs=jobs).pairs[0]
        for jobs in (1, 2)
    ]
    assert pairs[0]["games"] == pairs[1]["games"] < 30
    assert pairs[0]["stronger"] == "b"


def test_an_interrupted_tournament_resumes_to_the_same_games(tmp_path, monkeypatch):
    def run(name):
        return alakgo.arena(
            "go", "random", "greedy", "random", games=4, size=5, output=tmp_path / name
        )

    store, stored = round_robin._store, []

    def store_and_count(*arguments):
        if len(stored) == 6:
            stored.append(None)
            raise KeyboardInterrupt
        stored.append(store(*arguments))

    whole = run("whole")
    monkeypatch.setattr(round_robin, "_store", store_and_count)
    with pytest.raises(KeyboardInterrupt):
        run("cut")
    with (tmp_path / "cut" / "games.jsonl").open("a") as file:
        file.write('{"a": 0, "b": 2, "numb')
    with pytest.raises(alakgo.InputError, match="unfinished"):
        alakgo.load(tmp_path / "cut")
    assert run("cut").pairs == alakgo.load(tmp_path / "cut").pairs
    assert len(stored) == 12 + 1  # no game was played twice
    assert [game["steps"] for game in played(run("cut"))] == [
        game["steps"] for game in played(whole)
    ]
    assert len(alakgo.info(tmp_path / "cut" / "records")["games"]) == 12


class FirstMove(Player):
    """Repeats itself without saying so, like an engine with a fixed seed."""

    def choose(self, state, stream):
        return Decision(int(state.legal_moves()[0]))


def repeating(games, jobs=1, folder=None, **schedule):
    entrants, plan = (
        [Entrant(name, FirstMove) for name in "ab"],
        round_robin.Schedule(games, **schedule),
    )
    return round_robin.run(make_game("tictactoe"), entrants, plan, Threads(jobs), folder)


def test_replays_count_once_whoever_plays():
    few, many = repeating(2, openings=0), repeating(40, openings=0)
    assert (many.pairs[0]["distinct_games"], many.pairs[0]["opening_plies"]) == (2, 0)
    assert many.pairs[0]["interval"] == few.pairs[0]["interval"]
    assert many.ratings == few.ratings


def test_a_replayed_win_convinces_no_sequential_test():
    match = alakgo.arena("alak", "policy", "g2g", games=60, openings=0, sprt=50).pairs[0]
    assert match["wins"] != match["losses"]
    assert (match["games"], match["stronger"]) == (60, None)


def test_players_that_repeat_themselves_get_openings(tmp_path, capsys):
    match = repeating(40, folder=tmp_path / "t")
    assert "a and b repeat their games" in capsys.readouterr().err
    steps = match.games_table().steps.map(tuple)
    assert (steps[:8].nunique(), steps[8:].nunique()) == (1, 16)
    assert played(match) == played(repeating(40, jobs=3))
    assert alakgo.load(tmp_path / "t").pairs == match.pairs


class Opinionated(FirstMove):
    def __init__(self, value):
        self.value = value

    def choose(self, state, stream):
        return super().choose(state, stream)._replace(value=self.value)


@pytest.mark.parametrize(
    ("values", "resigns"),
    [((-0.9, 0.9), True), ((-0.9, 0.7), False), ((-0.7, 0.9), False), ((-0.9, None), False)],
)
def test_a_player_resigns_only_if_its_opponent_agrees(values, resigns):
    entrants = [Entrant(str(value), partial(Opinionated, value)) for value in values]
    schedule = round_robin.Schedule(2, resign=0.1)
    games = round_robin.run(make_game("tictactoe"), entrants, schedule, Threads()).games_table()
    assert set(games.ending) == {"resignation" if resigns else "finished"}
    assert list(games.result) == ([-1, 1] if resigns else [1, 1])
    assert list(map(len, games.steps)) == ([2, 1] if resigns else [7, 7])


def test_games_that_were_resigned_are_not_reused_by_a_match_that_plays_on(cli):
    words = "arena", "tictactoe", "mcts:sims=50", "mcts:sims=9", "-o", "t"
    assert cli(*words, "-n", 2, "--resign", 0.2).status == 0
    assert cli(*words, "-n", 4, "--resign", 0.2).status == 0
    assert "other settings (games, resign)" in cli(*words, "-n", 6).err
