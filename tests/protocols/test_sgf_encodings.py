"""Records in any encoding give the same game."""
# ruff: noqa: F811 (the fixture is imported)

import codecs
import gzip

import pytest
from sgf_samples import GAME, read  # noqa: F401

import alakgo
from mcts.support.errors import InputError


@pytest.mark.parametrize("declares", [True, False])
@pytest.mark.parametrize(
    ("codec", "name"),
    [
        ("shift_jis", "本因坊の代表"),  # the last byte is a backslash
        ("shift_jis", "これは逆転"),  # a closing bracket
        ("gbk", "中国围棋协会乗"),
        ("big5", "圍棋比賽成功"),
        ("euc_kr", "이세돌 선수의 대국"),
        ("euc_jp", "これは日本の棋士です"),
        ("cp1251", "Александр Динерштейн"),
        ("latin-1", "Müller"),
        *(
            (codec, "Lǐ 表")
            for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32")
        ),
    ],
)
def test_any_encoding_gives_the_same_moves(read, codec, name, declares):
    text = GAME.format(name=name).replace("FF[4]", f"CA[{codec}]" * declares)
    is_too_short_to_guess = name == "これは逆転" and not declares
    if is_too_short_to_guess:
        with pytest.raises(InputError, match="`encoding`"):
            read(text.encode(codec))
    (game,) = read(text.encode(codec), encoding=codec if is_too_short_to_guess else None)["games"]
    assert (game["black"], game["white"], game["komi"]) == (["C3", "C7"], ["G3"], 6.5)
    if declares or codec.startswith(("utf", "latin")):
        assert game["black_player"] == name


@pytest.mark.parametrize(
    "claim", ["Shift_JIS", "GB2312", "ISO-8859-1", "UTF-16", "rot13", "idna", "no-such"]
)
def test_a_file_saved_again_as_utf_8_is_read_despite_its_old_claim(read, claim):
    (game,) = read(GAME.format(name="井山").replace("FF[4]", f"CA[{claim}]"))["games"]
    assert (game["moves"], game["black_player"]) == (3, "井山")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f"From: [club] (see below ;-) \n{text}\n-- bye (;-) [1]",
        lambda text: (
            text.replace(";B[", "; Black [").replace(";W[", ";White[").replace("SZ", "SiZe")
        ),
        lambda text: text.replace("(;FF", "(FF"),
        lambda text: text.replace(";W[gg];B[cg]", "(;W[gg](;B[cg])(;B[aa]))(;W[ab])"),
        lambda text: text.replace("[gg]", "[GG]").replace(";B[cg]", "B[cg]"),
        lambda text: text.replace("C[a]", r"C[see ;W[aa\] (or not\\]"),
        lambda text: codecs.BOM_UTF8 + text.encode() + b"\x00\x1a",
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_other_spellings_of_a_file_give_the_same_game(read, change):
    text = GAME.format(name="a")
    assert read(change(text)) == read(text)


def test_every_command_that_reads_a_record_takes_its_encoding(cli, tmp_path):
    (tmp_path / "a.sgf").write_bytes("(;SZ[5]KM[1]CA[latin-1]PB[成功];B[cc])".encode("big5"))
    for words in (
        ("info", "a.sgf"),
        ("import", "a.sgf", "-o", "data"),
        ("analyze", "go", "a.sgf", "--player", "mcts:sims=5"),
        ("play", "go", "--second", "human", "--resume", "a.sgf", "--save", "b.sgf"),
    ):
        assert "--encoding" in cli(*words).err
        assert "is not written in utf-8" in cli(*words, "--encoding", "utf-8").err
        assert "unknown --encoding 'rot13'" in cli(*words, "--encoding", "rot13").err
        assert cli(*words, "--encoding", "big5").status == 0
    assert alakgo.info("b.sgf")["games"][0]["black_player"] == "成功"
    assert alakgo.load("data").games_table().first_player[0] == "成功"
    assert alakgo.position("go", "a.sgf", encoding="big5").moves == [12]
