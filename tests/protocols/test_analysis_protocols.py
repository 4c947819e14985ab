"""KataGo's two analysis protocols, as Lizzie and KaTrain use them."""

import json
import re

import msgspec
import numpy as np
import pytest
from test_gtp_engine import DEAD, stones, talk

from go.gtp.queries import Query, positions

BLACK_LEADS = "play b E5;play b C7;play b G3;play b G7;play w A1"


def reported(reply):
    """Return the last report of a reply: each move's fields, and the ownership."""
    line = [line for line in reply.splitlines() if line.startswith("info")][-1]
    moves, _, owners = line.partition(" ownership ")
    words = [part.partition(" pv ")[0].split() for part in moves.split("info ")[1:]]
    fields = [dict(zip(each[::2], each[1::2], strict=True)) for each in words]
    return fields, np.array(owners.split(), float)


@pytest.mark.parametrize("player", ["az:sims=50", "mcts:sims=50", "policy"])
@pytest.mark.parametrize(("colour", "sign"), [("b", 1), ("w", -1)])
def test_kata_analysis_is_from_the_movers_view(player, colour, sign):
    command = f"kata-genmove_analyze {colour} 50 ownership true pvVisits true maxmoves 3"
    moves, owners = reported(talk(f"{BLACK_LEADS};{command}", player=player)[-1])
    assert 1 <= len(moves) <= 3
    assert sign * float(moves[0]["scoreLead"]) > 10
    assert sign * (float(moves[0]["winrate"]) - 0.5) > 0.2
    assert (len(owners), np.sign(owners[40])) == (81, sign)


@pytest.mark.parametrize("player", ["az:sims=50", "mcts:sims=200", "policy"])
def test_allow_and_avoid_limit_one_search_and_not_the_next(player):
    script = (
        "lz-analyze b 5 allow b A1,B2 1;name;"
        "lz-genmove_analyze b avoid b A1,pass 1 allow b a1,J9 1;"
        "undo;genmove b;lz-analyze avoid b Z9 1;lz-analyze allow b A1"
    )
    limited, _, played, _, free, *refused = talk(script, player=player)
    assert {each["move"] for each in reported(limited)[0]} <= {"A1", "B2"}
    assert played.endswith("play J9")
    assert free not in ("= J9", "= A1")
    assert refused == ["? syntax error"] * 2


def test_kgs_rules_and_a_records_rules_set_the_scoring(tmp_path):
    counts = "final_score;kgs-rules japanese;final_score;kgs-rules new_zealand;final_score"
    replies = talk(f"{stones(DEAD)};komi 0;{counts};kgs-rules mine")
    assert replies[-6:] == ["= B+7", "=", "= B+4", "=", "= B+7", "? unknown rules"]
    for name, facts in ("a", "RU[Japanese]"), ("b", ""):
        (tmp_path / name).write_text(f"(;SZ[5]KM[0]{facts};B[cc])")
    loads = ";".join(f"loadsgf {tmp_path / name};final_score" for name in "bab")
    assert talk(loads)[1::2] == ["= B+25", "= B+24", "= B+24"]


def test_it_captures_all_dead_stones_only_when_told_to(cli):
    script = f"{stones(DEAD)};komi 0.5;genmove b".replace(";", "\n")
    assert cli("gtp", "--sims", 200, typed=script).out.endswith("= pass\n\n")
    assert not cli("gtp", "--sims", 200, "--capture-all-dead", typed=script).out.endswith(
        "pass\n\n"
    )


def query(**fields):
    """As KaTrain sends it."""
    return {
        "id": "QUERY:1",
        "rules": "japanese",
        "priority": 1001,
        "maxVisits": 40,
        "komi": 6.5,
        "boardXSize": 9,
        "boardYSize": 9,
        "initialPlayer": "W",
        "includePolicy": True,
        "includeOwnership": True,
        "includeMovesOwnership": True,
        "initialStones": [["B", "C7"], ["B", "G3"], ["B", "G7"]],
        "moves": [["W", "A1"], ["B", "E5"]],
        "overrideSettings": {"reportAnalysisWinratesAs": "BLACK", "wideRootNoise": 0.04},
        **fields,
    }


@pytest.fixture
def answers(cli):
    def ask(*queries):
        typed = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in queries)
        outcome = cli("gtp", "--protocol", "katago", typed=typed)
        assert outcome.status == 0, outcome.err
        return list(map(json.loads, outcome.out.splitlines()))

    return ask


def test_every_turn_is_answered_from_blacks_view(answers):
    found = sorted(answers(query(analyzeTurns=[0, 1, 2])), key=lambda each: each["turnNumber"])
    assert [each["rootInfo"]["currentPlayer"] for each in found] == ["W", "B", "W"]
    for each in found:
        assert (each["id"], each["isDuringSearch"]) == ("QUERY:1", False)
        assert each["rootInfo"]["winrate"] > 0.7 and each["rootInfo"]["scoreLead"] > 5
        assert [move["order"] for move in each["moveInfos"]] == [*range(len(each["moveInfos"]))]
        assert all(move["pv"][0] == move["move"] for move in each["moveInfos"])
        policy = np.array(each["policy"])
        assert policy[policy >= 0].sum() == pytest.approx(1, abs=1e-3)
        assert (len(policy), policy[20]) == (82, -1)
        assert each["ownership"][20] > 0 and len(each["moveInfos"][0]["ownership"]) == 81
    view = {"reportAnalysisWinratesAs": "SIDETOMOVE"}
    (white,) = answers(query(overrideSettings=view))
    assert white["rootInfo"]["scoreLead"] == pytest.approx(-found[2]["rootInfo"]["scoreLead"])


def test_a_region_of_interest_keeps_the_search_inside_it(answers):
    outside = [f"{column}{row}" for column in "ABCDEFGH" for row in range(1, 10)]
    (found,) = answers(query(avoidMoves=[{"moves": outside, "player": "W", "untilDepth": 1}]))
    assert all(re.fullmatch(r"J\d|pass", move["move"]) for move in found["moveInfos"])


def test_avoided_moves_leave_the_policy_and_the_priors_as_they_are(answers):
    (free,) = answers(query())
    best = free["moveInfos"][0]["move"]
    (found,) = answers(query(avoidMoves=[{"moves": [best], "player": "W", "untilDepth": 1}]))
    assert found["policy"] == pytest.approx(free["policy"], abs=1e-6)
    assert all(
        each["move"] != best and each["prior"] in found["policy"] for each in found["moveInfos"]
    )


def set_up(diagram):
    plays = [each.split()[1:] for each in stones(diagram).split(";")[1:]]
    size = len(diagram.split())
    return {"initialStones": plays, "boardXSize": size, "boardYSize": size, "moves": []}


@pytest.mark.parametrize("rules", ["japanese", "chinese"])
def test_a_finished_game_is_passed(answers, rules):
    for player in "BW":
        (found,) = answers(query(**set_up(DEAD), rules=rules, initialPlayer=player, komi=0.5))
        assert found["moveInfos"][0]["move"] == "pass"


def test_running_analysis_answers_a_pass_in_a_finished_game():
    reply = talk(f"{stones(DEAD)};komi 0.5;play w pass;kata-analyze b 5", player="az:sims=50")[-1]
    assert reported(reply)[0][0]["move"] == "pass"


def test_the_initial_player_has_the_first_turn_whoever_moves_first(answers):
    (found,) = answers(query(initialPlayer="B", analyzeTurns=[0]))
    assert found["rootInfo"]["currentPlayer"] == "B"


def test_a_history_may_retake_a_ko_and_hold_a_suicide(answers):
    ko = query(**set_up(".XO.. XO.O. .XO.. ..... .....")) | {"moves": [["B", "C4"], ["W", "B4"]]}
    suicide = query(**set_up("X.O.. OO... ..... ..... .....")) | {"moves": [["B", "B5"]]}
    (retaken,), (emptied,) = answers(ko), answers(suicide)
    assert retaken["policy"][6] == retaken["policy"][7] == -1
    assert emptied["policy"][0] >= 0 and emptied["policy"][1] >= 0


THREE = [["B", "C7"], ["B", "G3"], ["B", "F6"]]


@pytest.mark.parametrize(
    "handicap",
    [
        {"initialStones": THREE, "moves": []},
        {"initialStones": [], "moves": THREE},
        {"initialStones": THREE[:1], "moves": [THREE[1], ["W", "pass"], THREE[2], ["W", "A1"]]},
    ],
)
@pytest.mark.parametrize(
    ("fields", "points"),
    [
        ({"rules": "chinese"}, 3),
        ({"rules": "aga"}, 2),
        ({"rules": "new_zealand"}, 0),
        ({"rules": "tromp-taylor"}, 0),
        ({"rules": "chinese", "whiteHandicapBonus": "0"}, 0),
        ({"rules": {"scoring": "AREA"}}, 0),
        ({"rules": {"scoring": "AREA", "whiteHandicapBonus": "N-1"}}, 2),
        ({"rules": '{"whiteHandicapBonus": "N-1"}'}, 2),
        ({"rules": "japanese"}, 0),
        ({"rules": "japanese", "whiteHandicapBonus": "N"}, 3),
    ],
)
def test_white_is_paid_for_a_handicap_as_the_query_says(handicap, fields, points):
    def margin(**more):
        ((*_, state),) = positions(msgspec.convert(query(**handicap, **fields) | more, Query))
        return state.margin

    assert margin(whiteHandicapBonus="0") - margin() == points


def test_a_query_may_give_coordinates_priorities_and_the_length_of_lines(answers):
    asked = query(moves=[["white", "(0,8)"], ["B", "(4, 4)"]], analysisPVLen=1, maxVisits=100)
    (found,) = answers(asked)
    assert found["policy"] == pytest.approx(answers(query())[0]["policy"], abs=1e-6)
    assert [len(each["pv"]) for each in found["moveInfos"][:2]] == [2, 2]
    ranked = positions(msgspec.convert(query(analyzeTurns=[2, 0], priorities=[5, 7]), Query))
    assert [each[:2] for each in ranked] == [(0, 7), (2, 5)]


def test_a_bad_query_gets_an_error_and_the_next_an_answer(answers):
    bad = [
        query(id="a", moves=[["B", "C7"]]),
        query(id="b", boardYSize=13),
        query(id="c", maxVisits="many"),
        query(id="d", analyzeTurns=[3]),
        query(id="e", rules="stone_scoring"),
        {"id": "f", "action": "dance"},
        "{not json",
        "[]",
    ]
    *errors, version, good = answers(*bad, {"id": "v", "action": "query_version"}, query())
    assert [(each.get("id"), "error" in each) for each in errors] == [
        (name, True) for name in [*"abcdef", None, None]
    ]
    fields = ["moves", "boardYSize", "maxVisits", "analyzeTurns", "rules", "action", None, None]
    assert [each.get("field") for each in errors] == fields
    assert "Illegal move" in errors[0]["error"]
    assert "version" in version and good["moveInfos"]


@pytest.mark.slow
def test_an_endless_query_reports_lets_others_by_and_ends_when_told(program):
    process = program("gtp", "--protocol", "katago", text=True)

    def send(sent, until):
        print(json.dumps(sent), file=process.stdin, flush=True)
        return next(reply for reply in map(json.loads, process.stdout) if until(reply))

    endless = query(id="endless", maxVisits=10_000_000, reportDuringSearchEvery=0.05)
    assert send(endless, lambda reply: True)["isDuringSearch"]
    assert send(query(), lambda reply: reply["id"] == "QUERY:1")["moveInfos"]
    stop = {"id": "stop", "action": "terminate", "terminateId": "endless"}
    assert send(stop, lambda reply: reply.get("isDuringSearch") is False)["id"] == "endless"
    assert (process.communicate()[1], process.returncode) == ("", 0)
