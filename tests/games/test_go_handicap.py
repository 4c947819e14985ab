"""White's compensation for a handicap, under each rule set and through each door."""

import pytest

import alakgo
from go.game import Go, area_komi
from go.judging.counting import count

# Black has all 81 points, with three stones and no komi.
STONES = "AB[cc][gg][gc]"
MOVES = ";B[cd];B[gf];B[fc];W[]"


@pytest.mark.parametrize(("compensation", "points"), [("n", 3), ("N-1", 2), (0, 0)])
def test_every_count_pays_the_same_for_a_handicap(compensation, points):
    state = Go(komi=0, handicap=3, compensation=compensation).start()
    assert state.margin == count(state, set()).margin == 81 - points
    assert area_komi(state) == points
    assert Go(komi=0, compensation=compensation).start().margin == 0
    by_territory = state.game.changed(scoring="territory").start()
    assert area_komi(by_territory.game.for_search(by_territory)) == area_komi(by_territory) == 2.5


def test_the_usual_compensation_is_not_stored():
    assert "compensation" not in Go().rules
    assert Go(**Go(compensation="n-1").rules).changed(komi=0).compensation == "n-1"


@pytest.mark.parametrize("handicap", [f"HA[3]{STONES}", f"HA[3]{MOVES}", MOVES])
@pytest.mark.parametrize(
    ("facts", "points"),
    [
        ("", 3),
        ("RU[Chinese]", 3),
        ("RU[GOE]", 3),
        ("RU[AGA]", 2),
        ("RU[NZ]", 0),
        ("RU[Tromp-Taylor]", 0),
        ("RU[Tromp-Taylor]XRULES[suicide:true]", 3),  # the nearest name for rules of our own
    ],
)
def test_a_records_rules_set_the_compensation(tmp_path, handicap, facts, points):
    (file := tmp_path / "a.sgf").write_text(f"(;SZ[9]KM[0]{facts}{handicap})")
    assert alakgo.position("go", file).margin == 81 - points
    assert alakgo.position("go", file, compensation="n-1").margin == 79


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        ({"suicide": True}, "Chinese"),
        ({"compensation": "n-1"}, "AGA"),
        ({"compensation": "0"}, "Tromp-Taylor"),
        ({"compensation": "0", "repetition": "situational", "suicide": True}, "NZ"),
    ],
)
def test_a_handicap_game_is_written_under_rules_that_count_it_alike(tmp_path, rules, name):
    data, file = alakgo.generate("go", 1, tmp_path / "d", handicap=3, **rules), tmp_path / "a.sgf"
    alakgo.export(alakgo.load(tmp_path / "d"), file)
    assert f"RU[{name}]" in file.read_text()
    margin = data.game(0).position().margin
    assert alakgo.position("go", file).margin == margin
    file.write_text(file.read_text().replace("XRULES", "XOTHER"))  # as other programs read it
    assert alakgo.position("go", file).margin == margin


def test_a_game_states_its_compensation(cli):
    words = "play", "go", "--handicap", 3, "--compensation", "n-1", "--second", "human"
    assert "3 handicap stones (2 points to white)" in cli(*words, typed="quit\n").out
