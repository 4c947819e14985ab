"""Saving a resumed or an analysed record keeps all that its file held."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgf_samples import packed
from sgfmill import sgf

import alakgo

CLUB = """From the club (round one)\r
(;FF[4]CA[{codec}]SiZe[5]KM[0.5]PB[本因坊の代表]PW[Ann]{result}XY[ours \\] alone]LZ2[x]
;B[cc]C[a fine start]
(;W[bb];B[dd]TR[aa][ab])
(;W[dd]C[or here]))
(;SZ[9]PB[The other game];B[ee])
-- end
"""
PEOPLE = "play", "go", "--second", "human"


def club(result="RE[B+R]", codec="utf-8"):
    return CLUB.format(result=result, codec=codec).encode(codec)


def resume(cli, typed, *words, name="club.sgf"):
    outcome = cli(*PEOPLE, "--resume", name, *words, typed=typed.replace(",", "\n"))
    assert outcome.status == 0, outcome.err
    return outcome


def first(name):
    return alakgo.info(name)["games"][0]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "shift_jis", "euc_jp", "utf-16"])
@pytest.mark.parametrize(("words", "last"), [(("--save", "./club.sgf"), ""), ((), "save club.sgf")])
def test_new_moves_are_the_only_change(cli, codec, words, last):
    Path("club.sgf").write_bytes(club(codec=codec))
    resume(cli, last, *words)
    assert Path("club.sgf").read_bytes() == club(codec=codec)
    resume(cli, f"A1,E5,{last}", *words)
    expected = club(codec=codec).decode(codec).replace("[ab])", "[ab];W[ae];B[ea])")
    assert Path("club.sgf").read_bytes() == expected.encode(codec)


@pytest.mark.parametrize(
    ("result", "typed", "old", "new"),
    [
        ("RE[B+R]", "undo,A1", ";B[dd]TR[aa][ab]", "(;B[dd]TR[aa][ab])(;B[ae])"),
        ("", "undo,A1", ";B[dd]TR[aa][ab]", "(;B[ae])(;B[dd]TR[aa][ab])"),
        ("RE[B+R]", "undo,undo,A1", "[ab])", "[ab])(;W[ae])"),
        ("", "undo,undo,A1", "(;W[bb]", "(;W[ae])(;W[bb]"),
        ("", "undo,D2,A1", "[ab])", "[ab];W[ae])"),
        ("", "undo,undo", "", ""),
        ("RE[?]", "resign", "RE[?]", "RE[B+R]"),
        ("RE[W+2]", "resign", "", ""),
        ("RE[W+2]", "A1,resign", "[ab])", "[ab];W[ae];C[Result of this line: W+R])"),
    ],
)
def test_a_stated_result_keeps_its_line_and_an_open_game_goes_on(cli, result, typed, old, new):
    Path("club.sgf").write_bytes(club(result))
    resume(cli, typed, "--save", "club.sgf")
    assert Path("club.sgf").read_bytes() == club(result).replace(old.encode(), new.encode())


def test_a_copy_has_the_records_own_information_and_the_played_line(cli):
    Path("club.sgf").write_bytes(club(codec="shift_jis").replace(b"LZ2[x]", b""))
    resume(cli, "A1,save more.sgf,undo,undo,E5,resign", "--save", "other.sgf")
    assert [first("more.sgf")[key] for key in ("moves", "result")] == [4, "B+R"]
    game = sgf.Sgf_game.from_bytes(Path("other.sgf").read_bytes())
    root, start, *rest = game.get_main_sequence()
    assert (root.get("PB"), root.get("XY")) == ("本因坊の代表", "ours ] alone")
    assert root.get("C") == "Result of the original game: B+R"
    assert (start.get("C"), start[1].get("C")) == ("a fine start", "or here")
    assert [node.get_move() for node in rest[0]] == [("b", (4, 4)), ("b", (1, 3))]


def test_the_other_members_of_a_zip_are_kept(cli):
    members = {"a.gib": b"\\HS", "é/": b"", "é/1.sgf": club(), "2.sgf": club(), "x.bin": b"\0\1"}
    Path("club.zip").write_bytes(packed("zip", members))
    with zipfile.ZipFile("club.zip", "a") as archive:
        archive.comment, dates = b"ours", [each.date_time for each in archive.infolist()]
    resume(cli, "A1,E5", "--save", "club.zip", name="club.zip")
    members["é/1.sgf"] = club().replace(b"[ab])", b"[ab];W[ae];B[ea])")
    with zipfile.ZipFile("club.zip") as archive:
        assert [(name, archive.read(name)) for name in archive.namelist()] == list(members.items())
        assert archive.comment == b"ours"
        assert [each.date_time for each in archive.infolist()] == dates


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (packed("gz", {"1.sgf": club()}), "only SGF files and zip"),
        (gzip.compress(club()), "only SGF files and zip"),
        (packed("zip", {"1.sgf": club(), "zzz": b""}).replace(b"zzz", b"\x95z\xe9"), "names in"),
        (club(codec="cp932").replace(b"Ann", b"\xfa\x5b"), "its text would change"),
    ],
    ids=["tar", "gzip", "names", "text"],
)
def test_a_file_that_would_lose_something_is_refused_and_the_remedy_works(cli, content, reason):
    Path("club.x").write_bytes(content)
    for words in (
        (*PEOPLE, "--resume", "club.x", "--save"),
        ("analyze", "go", "club.x", "--player", "mcts:sims=5", "--overwrite", "-o"),
    ):
        outcome = cli(*words, "club.x", typed="A1\n")
        assert (outcome.status, outcome.out) == (2, "")
        assert reason in outcome.err
        assert Path("club.x").read_bytes() == content
        assert cli(*words, "new.sgf", typed="A1\n").status == 0
        assert first("new.sgf")["white_player"] == first("club.x")["white_player"]


def test_another_komi_is_added_but_never_replaces_the_records(cli):
    Path("club.sgf").write_bytes(club())
    words = "--komi", 3, "--suicide", "--save"
    assert "another komi" in cli(*PEOPLE, "--resume", "club.sgf", *words, "club.sgf").err
    resume(cli, "A1", *words, "copy.sgf")
    Path("club.sgf").write_text("(;SZ[5]KM[];B[cc])")
    resume(cli, "A1", *words, "club.sgf")
    for name in ("copy.sgf", "club.sgf"):
        rules = alakgo.position("go", name).game.rules
        assert (rules["komi"], rules["suicide"]) == (3, True)


@pytest.mark.parametrize("text", ["(;B[cc];W[bb])", "(;SZ[5];AB[aa]B[cc];W[bb])"])
def test_a_line_that_fits_no_node_is_saved_elsewhere(cli, text):
    Path("club.sgf").write_text(text)
    out = resume(cli, "undo,undo,A1,save club.sgf,save new.sgf").out
    assert "in the middle of a node" in out
    assert Path("club.sgf").read_text() == text
    assert "A1" in first("new.sgf")["black"]


def test_what_another_program_writes_meanwhile_is_kept(tmp_path, monkeypatch, capsys):
    path = tmp_path / "club.sgf"
    path.write_bytes(club())

    class Keyboard(io.StringIO):
        def readline(self):
            path.write_text("(;C[edited])")
            return super().readline()

    monkeypatch.setattr(sys, "stdin", Keyboard(f"A1\nsave {tmp_path}/new.sgf\n"))
    with pytest.raises(alakgo.InputError, match="another program has changed it"):
        alakgo.play("go", second="human", resume=path, save=path)
    assert "Not saved" in capsys.readouterr().out
    assert (path.read_text(), first(tmp_path / "new.sgf")["moves"]) == ("(;C[edited])", 4)


def is_within(old, new):
    rest = iter(new)
    return all(mark in rest for mark in old)


@pytest.mark.parametrize("output", ["club.sgf", "notes.sgf"])
def test_an_analysis_only_adds_comments(cli, output):
    Path("club.sgf").write_bytes(club())
    before = first("club.sgf")
    words = "analyze", "go", "club.sgf", "--player", "mcts:sims=20", "-o", output, "--overwrite"
    assert cli(*words).status == 0
    once = Path(output).read_text()
    kept = club().decode().replace("\r", "").replace("utf-8", "")
    assert is_within(kept if output == "club.sgf" else kept[26 : kept.index("\n(;SZ[9]")], once)
    assert once.count("Win rate of black") == 3 + 1  # the moves of both games
    assert "C[a fine start\n\n" in once
    assert first(output) == {**before, "file": output}
    assert cli(*words).status == 0
    assert Path(output).read_text() == once


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([";", "(;", ";C[(;\\])];", ";AB[ee];"]), min_size=4, max_size=4),
    st.lists(st.sampled_from(["undo", "undo", "A5", "B5", "C5", "A1", "B1", "pass"]), max_size=7),
)
def test_an_open_game_resumes_where_it_was_left(tmp_path_factory, joints, typed):
    path, moves = tmp_path_factory.mktemp("game") / "a.sgf", ["B[aa]", "W[ba]", "W[ca]", "B[da]"]
    text = "(;SZ[5]KM[1]" + "".join(map(str.__add__, joints, moves))
    text += ")(;B[cc])" * joints.count("(;") + ")"
    path.write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.StringIO("\n".join([*typed, "C1"])))
        played = alakgo.play("go", second="human", resume=path, save=path)["moves"]
    state = alakgo.position("go", path)
    assert list(map(state.game.move_text, state.moves)) == played
    assert is_within(text, path.read_text())


def test_an_empty_file_gets_its_own_message_and_no_other(program, tmp_path):
    (tmp_path / "empty.sgf").touch()
    errors = program("info", "empty.sgf").communicate()[1].decode()
    assert errors.splitlines() == ["alakgo: 'empty.sgf': there is no SGF game in it"]
