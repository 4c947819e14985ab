"""Dead stones, counting and passing, as diagrams. X is Black and O is White."""

import numpy as np
import pytest
from conftest import ROOT

import alakgo
from alakgo._go.judges import final_count, shipped_forecast
from alakgo._players.building import entrant
from go.board.layout import BLACK, WHITE
from go.game import Go, area_komi
from go.judging import playouts
from go.judging.counting import count, toggled
from go.judging.forecast import Forecast, with_forecasts
from go.judging.life import dead_stones
from go.judging.passing import Passing, Resigning
from go.rules import edits
from go.rules.avoiding import Avoided, avoiding
from mcts.compiled.jit import kernel
from mcts.compiled.randomness import new_stream
from mcts.search.decision import Decision
from training.arena.openings import random_opening

# Black's stone on G5 is dead, and so is White's on A7.
FINISHED = """
    ...XO.... .X.XO..O. O..XO.... .X.XO.O.. ...XO.X.. .X.XO.O.. ...XO.... .X.XO..O. ...XO....
"""
ONE_DAME = "..X.O.... .XXXOO.O. " + "...XO.... .X.XO..O. " * 3 + "...XO...."
# The network takes this for settled, but White can kill the lower left with A3.
UNSAFE = """
    ....OXX.. .O..OX.X. O.OOOOXX. OOXXOXO.. OXXXOXX.. X.XO.OX.. ..XOO.OX. .XXXO.OX. ..XOOOOX.
"""
# The chains on C9 and E9 share their only two liberties.
SEKI = """
    .OX.OX... .OX.OX.X. .OXXOX... OOOOXXXXX ...OX.... .O.OX..X. ...OXXXXX .O.OX..X. ...OX....
"""
# The groups at the top have an eye each, and share D7.
SEKI_WITH_EYES = ".XX.OO. XXXXOOO OOOOXXX ...OX.. .O.OX.X ...OXX. .O.OX.X"


def position(diagram, to_move=0, **rules):
    rows = diagram.split()
    state = Go(len(rows), **rules).start()
    for move, mark in enumerate("".join(rows)):
        if mark != ".":
            state.force(edits.set_up_step(move, BLACK if mark == "X" else WHITE))
    state.force(edits.turn_step(to_move))
    return state


def named(state, points):
    return sorted(map(state.game.move_text, points))


def all_to(sign, state):
    return np.full(state.game.cell_count, float(sign))


@pytest.mark.parametrize(("scoring", "points"), [("area", (36, 45)), ("territory", (24, 33))])
def test_dead_stones_are_found_and_counted_as_prisoners(scoring, points):
    state = position(FINISHED, scoring=scoring, komi=0.5)
    counted = final_count(state)
    assert named(state, counted.dead) == ["A7", "G5"]
    assert (counted.points, counted.margin) == (points, -9.5)


def test_a_chain_changes_between_dead_and_alive():
    state = position(FINISHED, komi=0)
    first, stone = final_count(state), state.game.parse_move("G5")
    revived = toggled(state, first, stone)
    assert (named(state, revived.dead), revived.points) == (["A7"], (37, 13))
    assert toggled(state, revived, stone).margin == first.margin


def test_what_lives_unconditionally_lives_whatever_the_ownership_says():
    state = position("O.X.X XXXXX OOOOO ..... .....")
    assert named(state, dead_stones(state, all_to(-1, state))) == ["A5"]


@pytest.mark.parametrize("diagram", [SEKI, SEKI_WITH_EYES])
def test_a_seki_lives(diagram):
    counted = final_count(position(diagram))
    assert counted.seki and not counted.dead


@pytest.mark.parametrize(("top", "is_dead"), [(".OO.XO.", True), (".OOO.XO", False)])
def test_two_stones_inside_kill_and_three_in_a_row_make_a_seki(top, is_dead):
    wall = "X" * (top.index("X") + 1)
    state = position(f"{top} {wall:O<7} OOOOOOO O.O.OOO OOOOOOO XXXXXXX X.X.X.X")
    assert ("A6" in named(state, final_count(state).dead)) == is_dead


@pytest.mark.parametrize(
    ("name", "least", "most"), [("corner_seki", -1.5, -1.5), ("dead_cutting_stones", -200, -70)]
)
def test_a_seki_in_the_corner_lives_and_cutting_stones_die(shared, name, least, most):
    state = alakgo.position("go", shared / "go" / "faults" / f"{name}.sgf")
    assert least <= final_count(state).margin <= most


def test_an_eye_in_a_seki_is_area_but_no_territory():
    by_area, by_territory = (
        count(position(SEKI_WITH_EYES, scoring=scoring), set()) for scoring in ("area", "territory")
    )
    assert (by_area.points, by_area.dame) == ((22, 26), set())
    assert by_territory.points == (5, 10)


def test_a_connection_that_the_dame_will_force_is_no_territory():
    """Once C5 is filled, Black's stone on B5 is in atari and must connect at A5."""
    state = position(".X.O. XOOO. XXXO. .XOO. .XO..", scoring="territory")
    assert count(state, set()).points == (2, 6)


@pytest.mark.parametrize("handicap", [0, 3])
def test_territory_is_searched_as_area_within_half_a_point(handicap):
    game = Go(7, scoring="territory", handicap=handicap, suicide=True)
    for seed in range(40):
        state = random_opening(game, 3 * seed, new_stream(seed))
        twin = game.for_search(state)
        assert twin.margin - state.margin == state.to_move - 0.5
        assert area_komi(twin) == area_komi(state)
        assert game.for_search(twin) is twin


@kernel
def stones_sacrificed(state, move):
    return playouts._stones_sacrificed(state, playouts.point_of(state, move), move)


def test_a_chain_that_touches_a_point_from_two_sides_is_counted_once():
    assert stones_sacrificed(position(".XXO. X.XO. OOO.. ..... .....").record, 6) == 5


def test_avoided_moves_come_back_after_their_plies():
    start = Go(5).start()
    state = avoiding(start, Avoided(0, range(1, 26), 2), Avoided(1, range(26), 2))
    assert state.candidate_moves().tolist() == [0]
    assert len(state.legal_moves()) == 26
    state.play(0)
    assert state.candidate_moves().tolist() == [25]  # something must be left
    state.play(1)
    assert len(state.candidate_moves()) == 24
    assert len(start.candidate_moves()) == 26


def move_of(player, state, **options):
    built = entrant(state.game, player, **options).build()
    return state.game.move_text(built.choose(state, new_stream(0)).move)


@pytest.mark.parametrize("player", ["az:sims=300", "policy"])
def test_a_network_does_not_end_an_open_game_that_it_leads_by_komi(player):
    state = alakgo.position("go", "E5,C3,pass")
    assert move_of(player, state) != "pass"


@pytest.mark.parametrize("player", ["az:sims=100", "policy"])
@pytest.mark.parametrize("to_move", [0, 1])
def test_a_network_leaves_dead_stones_where_they_are_counted_so(player, to_move):
    assert move_of(player, position(FINISHED, to_move), leaves_dead_stones=True) == "pass"
    assert move_of(player, position(FINISHED, to_move, scoring="territory")) == "pass"


def test_it_captures_them_where_the_board_is_counted_as_it_stands():
    state = position(FINISHED.replace("O..XO", "...XO"))
    state.play("pass")
    assert move_of("az:sims=200", state) != "pass"
    assert move_of("az:sims=200", state, leaves_dead_stones=True) == "pass"


def test_it_answers_a_stone_in_its_territory_that_could_come_to_life():
    diagram = """
        .O....... O.O...... .OXOO.... XOXXO.... .X.XXOOOO .....XOXX ....XXX.X ......OX. .........
    """
    state = position(diagram, 1, scoring="territory")
    state.play("B4")
    assert move_of("az:sims=100", state) != "pass"


@pytest.mark.parametrize("scoring", ["area", "territory"])
def test_it_does_not_pass_where_its_search_has_found_more(scoring):
    state = position(UNSAFE, 1, scoring=scoring, komi=0.5)
    assert final_count(state).result == 1
    while not state.is_over:
        state.play(move_of("az:sims=200", state, leaves_dead_stones=True))
    assert final_count(state).margin < -5


def test_it_does_not_pass_where_the_opponent_would_then_find_more():
    state = position(UNSAFE, 0, scoring="territory", komi=0.5)
    state.play(move_of("az:sims=1000", state))
    assert move_of("az:sims=200", state) == "pass"


def test_it_may_pass_on_the_last_move_that_the_limit_allows():
    state = position(FINISHED)
    state.record["move_limit"] = 1
    assert move_of("az:sims=50", state, leaves_dead_stones=True) == "pass"


def test_a_pass_is_also_its_first_candidate():
    (found,) = alakgo.analyze("go", position(FINISHED), sims=50)["positions"]
    assert [found["move"], found["candidates"][0]["move"], *found["line"]] == ["pass"] * 3


def test_it_fills_the_last_dame_before_it_passes():
    assert move_of("az:sims=200", position(ONE_DAME), leaves_dead_stones=True) == "D9"


@pytest.mark.parametrize("place", [0, -3])
@pytest.mark.parametrize(("unsure", "allowed"), [([], {"pass"}), ([80], {"D9", "J1", "pass"})])
def test_after_a_pass_it_wastes_no_stone_in_either_territory(unsure, allowed, place):
    """A search by area sees little harm in that, and where it is losing, it puts off the end."""
    state = position(ONE_DAME, 1, scoring="territory")
    state.play("pass")
    ownership = count(state, set()).owners.astype(float)
    ownership[unsure] = 0
    passing = Passing(lambda *_, **__: Forecast(0.1, -9, ownership), leaves_dead_stones=True)
    decision = passing.decide(state, lambda seen: Decision(seen.candidate_moves()[place], -0.8))
    assert state.game.move_text(decision.move) in allowed


def test_komi_moves_the_lead_point_for_point_and_the_win_rate_with_it():
    low, high = (
        shipped_forecast(alakgo.position("go", "E5,C4", komi=k), True) for k in (0.5, 14.5)
    )
    assert low.lead - high.lead == pytest.approx(14, abs=1.5)
    assert low.chance > 0.6 > 0.4 > high.chance


@pytest.mark.parametrize(("moves", "shown"), [("E5,C4", (0.75, 8)), ("E5", (0.25, -8))])
def test_the_networks_own_figures_are_shown_for_the_player_to_move(moves, shown):
    state, forecast = alakgo.position("go", moves), Forecast(0.75, 8.0, np.zeros(81))
    decision = with_forecasts(lambda _: forecast, state, Decision(0), 1)
    assert (decision.win_rate, decision.lead) == shown


@pytest.mark.parametrize("chance", [0, 0.3, 0.5, 0.7, 1])
@pytest.mark.parametrize("lead", [-40, -5.7, -0.5, 0, 1, 12])
@pytest.mark.parametrize("certainty", [0, 0.8, 1])
def test_the_lead_and_the_win_rate_name_the_same_winner(chance, lead, certainty):
    for player in 0, 1:
        rate, own = Forecast(chance, lead, np.full(361, certainty)).for_player(player)
        assert np.sign(rate - 0.5) == np.sign(own) == np.sign(lead) * (1 - 2 * player)


@pytest.mark.parametrize("player", ["az:sims=30", "az:model=go9-selfplay,sims=30", "policy"])
def test_the_win_rate_follows_any_komi(player):
    rates = [
        alakgo.analyze("go", "E5", player=player, komi=komi)["positions"][0]["win_rate"]
        for komi in (-60, -25, -10, 0.5, 7.5, 25, 60)
    ]
    assert rates == sorted(set(rates))
    assert rates[0] < 0.001 and rates[2] < 0.15 and rates[3] < 0.4 < rates[4] < 0.8  # b10: 0.75
    assert rates[-1] > 0.999


def test_a_network_without_ownership_has_win_rates_for_another_komi_too():
    player = f"policy:model={ROOT / 'tests' / 'stored' / 'v1' / 'prior'}"
    usual, low, high = (
        alakgo.analyze("go", "C3", player=player, size=5, komi=komi)["positions"][0]
        for komi in (7.5, -30, 40)
    )
    assert usual["win_rate"] == pytest.approx((1 + usual["value"]) / 2)
    assert low["win_rate"] < 0.01 and high["win_rate"] > 0.99


def test_it_does_not_run_in_a_dead_ladder(shared):
    (found,) = alakgo.analyze("go", shared / "go" / "cases" / "dead_ladder.sgf")["positions"]
    assert found["move"] != "E5"


def test_a_deficit_that_the_open_board_could_make_up_is_not_resigned():
    state = random_opening(Go(), 30, new_stream(0))
    for lead, is_due in [(-3.0, False), (-30.0, True)]:
        resigning, lost = Resigning(0.03), Decision(0, chance=0.01, lead=lead)
        assert [resigning.is_due(state, lost) for _ in range(3)] == [False, False, is_due]


@pytest.mark.slow
def test_gnu_go_counts_territory_games_as_the_referee_does(gnugo, tmp_path):
    match = alakgo.arena(
        "go", "az:sims=50", "gnugo:level=1", games=8, scoring="territory", output=tmp_path / "t"
    )
    games = match.to_pandas()
    assert games["disputed"].sum() <= 1
    assert match.pairs[0]["score"] > 0.6


@pytest.mark.parametrize(
    ("facts", "scoring"),
    [
        ("RU[Japanese]", "territory"),
        ("RU[ korean ]", "territory"),
        ("RU[日本]", "territory"),
        ("RU[AGA]", "area"),
        ("RU[house rules]", "area"),
        ("RU[Japanese]XRULES[scoring:area]", "area"),
    ],
)
def test_a_records_rules_select_the_scoring(tmp_path, facts, scoring):
    (file := tmp_path / "a.sgf").write_text(f"(;SZ[9]KM[6.5]{facts};B[ee])", encoding="utf-8")
    assert alakgo.position("go", file).game.scoring == scoring
    assert alakgo.position("go", file, scoring="captures").game.scoring == "captures"


def test_selfplay_says_that_it_learns_by_area(cli):
    assert "can play by territory" in cli("selfplay", "go", "-o", "r", "--scoring", "territory").err


def test_a_level_sets_the_strength_and_only_in_go(cli):
    assert "both set its strength" in cli("arena", "go", "az:level=2,sims=9", "random").err
    assert "only in go" in cli("arena", "alak", "az:level=2", "random").err
    assert "from 1 to 10" in cli("arena", "go", "az:level=11", "random").err


def test_a_level_plays_with_the_network_that_its_strength_was_set_for():
    level, old, default = (
        alakgo.analyze("go", "E5,C4", player=player, seed=1)["positions"][0]["candidates"]
        for player in ("az:level=6", "az:model=go-selfplay,sims=12", "az:sims=12")
    )
    assert level == old != default


@pytest.mark.slow
def test_the_weakest_level_varies_beats_random_and_loses_to_a_higher_one():
    against_random, against_higher = (
        alakgo.arena("go", "az:level=1", other, games=20, sims=5000).pairs[0]
        for other in ("random", "az:level=5")
    )
    assert against_random["score"] > 0.9
    assert against_higher["score"] < 0.2
    assert against_higher["distinct_games"] == 20
