import codecs
import contextlib
import gzip
import io
import json
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf_grammar

import alakgo
from go.game import colours
from go.sgf import final_position, parsing, properties, sources
from go.sgf.final_position import final_stones
from go.sgf.replay import state_of
from mcts.support.errors import InputError

GAME = "(;FF[4]SZ[9]KM[6.5]\nPB[{name}];B[cc]C[{name}]\n;W[gg];B[cg])"


@pytest.fixture
def read(tmp_path):
    def describe(content, name="game.sgf", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return alakgo.info(tmp_path / name, **options)

    return describe


def final_colours(record):
    stones = {point: colour for colour, points in final_stones(record).items() for point in points}
    return [stones.get(divmod(at, record.columns), 0) for at in range(record.rows * record.columns)]


def test_the_reference_cases(shared):
    folder = shared / "go" / "cases"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        if name.endswith(".sgf"):
            games = alakgo.info(folder / name)["games"]
            found = {
                "games": len(games),
                "all_sizes": [game["size"][0] for game in games],
                **games[0],
            }
            found["all_moves"] = [game["moves"] for game in games]
            assert {key: found[key] for key in case["expected"]} == case["expected"], name


def test_the_reference_records(shared):
    folder = shared / "go" / "records"
    found = {
        game["file"].removeprefix(f"{folder}/"): [
            game["size"],
            game["moves"],
            len(game["black"]),
            len(game["white"]),
        ]
        for game in alakgo.info(folder)["games"]
    }
    facts = json.loads((folder / "facts.json").read_text())
    assert found == {
        name: [each[key] for key in ("size", "moves", "black", "white")]
        for name, each in facts.items()
    }


@pytest.mark.slow
def test_the_fast_board_replays_the_reference_records_alike(shared):
    for found in sources.read_games([shared / "go" / "records"]):
        assert colours(state_of(found.record)).tolist() == final_colours(found.record)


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


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (";B[];W[tt];B[aa]", {"moves": 3, "black": ["A9"], "to_play": "W"}),
        (";B[aa];B[bb]", {"black": ["A9", "B8"], "to_play": "W"}),
        ("AB[bb:aa]PL[W]", {"black": ["A8", "A9", "B8", "B9"], "to_play": "W"}),
        (";B[aa];W[bb];AE[aa]AB[bb];W[aa]", {"black": ["B8"], "white": ["A9"]}),
        ("HA[2];W[ee]", {"black": ["C3", "G7"], "handicap": 2}),
        ("HA[2];B[aa];B[bb];W[ee]", {"black": ["A9", "B8"], "handicap": 2}),
        ("HA[2];B[aa];W[ee]", {"black": ["A9"], "handicap": 0}),
        ("HA[0];B[aa];B[bb];B[cc];W[ee];B[ff]", {"handicap": 3, "moves": 5}),
        (";B[aa];B[bb];W[ee];W[ff]", {"handicap": 0, "moves": 4}),
        (";B[aa];B[];W[ee]", {"handicap": 0}),
        (";B[aa][bb]AW[cc];W[ee]", {"moves": 1, "black": ["A9", "B8"], "handicap": 0}),
        (";B[aa]W[bb][cc]PL[W]", {"moves": 0, "white": ["B8", "C7"], "to_play": "W"}),
        (";B[ee];W[aa]B[bb]W[cc]", {"moves": 4}),
        ("KO[6.5];B[aa]", {"komi": 6.5}),
        (";B[aa]KO[]", {"komi": None}),
        ("AP[foxwq]RU[Chinese]RE[W+3.5]", {"result": "W+7"}),
        ("AP[foxwq]RU[Japanese]RE[W+3.5]", {"result": "W+3.5"}),
        ("RU[Chinese]RE[B+0.75]", {"result": "B+1.5"}),
        ("RU[Chinese]RE[B+1.5]", {"result": "B+1.5"}),
        ("AP[alakgo:1]RU[Chinese]RE[B+0.75]", {"result": "B+0.75"}),
        (";B[aa]LZ2[0.7 50]B2[cc];W[bb]", {"moves": 2, "black": ["A9"]}),
        ("HA[5]AB[aa][bb]", {"handicap": 2, "to_play": "W"}),
        ("AW[ba][ab];B[aa]", {"black": [], "moves": 1}),
        ("AB[ab][ba]AW[bb][ca];W[aa];B[ba]", {"black": ["A8", "B9"], "white": ["B8", "C9"]}),
    ],
)
def test_oddities_are_replayed_as_written_on_both_boards(read, tmp_path, nodes, expected):
    (game,) = read(f"(;SZ[9]{nodes})")["games"]
    assert {key: game[key] for key in expected} == expected
    record = sources.first_game(tmp_path / "game.sgf").record
    state = state_of(record)
    assert colours(state).tolist() == final_colours(record)
    assert "BW"[state.to_move] == game["to_play"]


@pytest.mark.parametrize(
    ("text", "program", "komi"),
    [
        *(("", "", None), ("none", "", None), ("nan", "", None), ("0", "", 0), ("-3.5", "", -3.5)),
        *(
            ("6,5", "", 6.5),
            ("6目半", "", 6.5),
            ("3.75", "", 7.5),
            ("375", "", 7.5),
            ("750", "", 7.5),
        ),
        *(
            ("325", "", 6.5),
            ("650", "", 6.5),
            ("50", "foxwq", 0.5),
            ("50", "", 50),
            ("375", "alakgo:1", 375),
        ),
    ],
)
def test_komi(text, program, komi):
    assert properties.read_komi(text, program) == komi


@pytest.mark.parametrize(
    ("result", "texts"),
    [
        (1, ["B+R", "b+3.5", "Black+Time", "黑中盘胜", "黒3目半勝ち", "흑 불계승", "Black wins"]),
        (-1, ["W+", "W+0,5", "白胜1/4子", "White won by resignation"]),
        (-1, ["白胜黑", "黑超时,白胜", "White beats Black", "White wins against Black"]),
        (1, ["黒勝白", "白超时,黑胜", "Black defeated White", "White resigned; Black wins"]),
        (0, ["0", "Draw", "Jigo", "持碁", "무승부"]),
        (None, ["", "?", "Void", "黑负", "Black resigns", "Both lost", "Black or White wins"]),
        (None, ["White defeated by Black", "Black did not beat White", "白未胜黑"]),
    ],
)
def test_results(result, texts):
    assert [properties.read_result(text).result for text in texts] == [result] * len(texts)


def test_ranks_are_in_order():
    ranks = [
        properties.read_rank(text)
        for text in ("18级", "5 kyu", "1k?", "初段", "3 dan", "9d", "1p", "P9段")
    ]
    assert ranks == [-17, -4, 0, 1, 3, 9, 10, 18]
    assert properties.read_rank("Honinbo") is None


@pytest.mark.parametrize(
    ("plain", "texts"),
    [
        ("10k", ["十级", "十級", "십급", "业余10级"]),
        ("15k", ["十五级", "십오급"]),
        ("20k", ["二十级", "이십급"]),
        ("25k", ["二十五级"]),
        ("2k", ["二级", "이급"]),
        (
            "3d",
            [
                "三段",
                "业余3段",
                "業餘三段",
                "아마 3단",
                "아마추어 삼단",
                "アマ三段",
                "amateur 3 dan",
            ],
        ),
        (
            "9p",
            [
                "职业九段",
                "職業9段",
                "프로 9단",
                "9단(프로)",
                "プロ九段",
                "9 dan pro",
                "9d Professional",
            ],
        ),
    ],
)
def test_ranks_in_words(plain, texts):
    assert list(map(properties.read_rank, texts)) == [properties.read_rank(plain)] * len(texts)


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("(;SZ[9];B[aa];W[bb];B[bb])", "move 3: B8 already has a stone"),
        ("(;SZ[9];B[aa];W[kk])", "move 2: 'kk' is not a point"),
        ("(;SZ[9];B[aa];AW[ab][ba];W[ee])", "before move 2: set-up stones"),
        (r"(;SZ[9];B[aa]C[oops\];W[bb];B[cc])", "swallowed a move"),
        ("(;SZ[9];b[aa])", "lower case"),
        ("(;SZ[9];B[aa] 12 ;W[bb])", "not valid SGF"),
        ("(;SZ[0];B[aa])", "board size '0'"),
        ("(;GM[11]SZ[9])", "another game"),
        ("(;SZ[5]HA[3];W[aa])", "no standard points"),
    ],
)
def test_a_broken_game_is_named_and_the_rest_are_kept(read, tmp_path, broken, reason):
    good = GAME.format(name="a")
    described = read(good + broken + good)
    imported = alakgo.import_sgf(tmp_path / "game.sgf", tmp_path / "data").manifest
    assert len(described["games"]) == imported["games"] == 2
    for (problem,) in (described["problems"], imported["problems"]):
        assert "game.sgf', game 2: " in problem["reason"]
        assert reason in problem["reason"]


@pytest.mark.parametrize(("size", "black"), [("9:1", ["J1"]), ("9:4", ["J4"]), ("21", ["J21"])])
def test_other_shapes_are_described_but_not_used(read, tmp_path, size, black):
    (game,) = read(f"(;SZ[{size}];B[ia];W[aa])")["games"]
    assert (game["black"], game["playable"]) == (black, False)
    with pytest.raises(InputError, match="need a square one"):
        alakgo.import_sgf(tmp_path / "game.sgf", tmp_path / "data")


def packed(kind, members):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2", "xz"])
def test_archives_are_read_in_place(read, tmp_path, kind):
    good = GAME.format(name="a").encode()
    members = {
        "a/1.SGF": good,
        "../2.sgf": good,
        "._1.sgf": b"\0",
        "notes.txt": b"",
        "bad.sgf": b"",
        "in.zip": b"",
        "t.gib": b"",
    }
    report = read(packed(kind, members), "games.bin")
    assert [game["file"].partition("games.bin/")[2] for game in report["games"]] == [
        "a/1.SGF",
        "../2.sgf",
    ]
    assert report["skipped"] == 3
    assert [path.name for path in tmp_path.iterdir()] == ["games.bin"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"(;C[" + b" " * parsing.LARGEST_GAME + b"])", "16 MiB"),
        (lambda: b"(;B[]" * 10_001 + b")" * 10_001, "10,001 deep"),
        (lambda: gzip.compress(bytes(200 * 2**20), 1), "no SGF game"),
        (
            lambda: packed("zip", {f"{index}.sgf": bytes(15 * 2**20) for index in range(8)}),
            "unpacks to over",
        ),
        (lambda: packed("gz", {"huge.txt": bytes(150 * 2**20)}), "unpacks to over"),
        (lambda: b"(;C" + b"[]" * 500_000 + b")", "nodes and values"),
        (lambda: b"(;" + b";B[]" * 20_001 + b")", "20,000 moves"),
    ],
)
def test_what_is_past_a_limit_is_refused_in_bounded_memory(read, tmp_path, make, reason):
    read(GAME)  # so that compiling is not measured
    (tmp_path / "large").write_bytes(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=reason):
            alakgo.info(tmp_path / "large")
        assert tracemalloc.get_traced_memory()[1] < 5 * parsing.LARGEST_GAME
    finally:
        tracemalloc.stop()


def test_nesting_up_to_the_limit_is_read(read):
    assert read("(;B[]" * 10_000 + ")" * 10_000)["games"][0]["moves"] == 10_000


PIECES = st.sampled_from(
    [
        *"();[]\\ \n:",
        *("(;", ";B[aa]", ";W[ab]", ";B[ba]", ";W[bb]", ";W[]", "AB[aa:cb]", "AW[ab]", "AE[aa]"),
        *("SZ[3]", "SZ[3:2]", "HA[2]", "PL[W]", "C[", "KM[", "RE[W+", "CA[sjis]"),
        *("9" * 30, "表", "\0", "B", "tt"),
    ]
)


@settings(max_examples=1500)
@given(
    st.lists(PIECES, max_size=14),
    st.sampled_from(["utf-8", "cp932", "utf-16-le"]),
    st.binary(max_size=3),
)
def test_any_input_gives_games_or_reasons_and_both_boards_agree(pieces, codec, noise):
    content = f"(;SZ[3]{''.join(pieces)})".encode(codec)
    results = list(sources.games_in("fuzz", iter([content[:9] + noise[2:] + content[9:] + noise])))
    assert results
    for found in results:
        if isinstance(found, sources.Found) and found.record.rows == found.record.columns == 3:
            fast = slow = None
            with contextlib.suppress(InputError):
                fast = colours(state_of(found.record)).tolist()
            with contextlib.suppress(InputError):
                slow = final_colours(found.record)
            assert fast == slow


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(
            [";B[aa]", ";W[bb] ", ";W[]", "C[;B[cc\\] x]", "C[\\\\]", "TR[aa][bb]", ";"]
        )
    )
)
def test_folding_runs_of_moves_loses_none(pieces):
    source = f"(;{''.join(pieces)})".encode()
    plain = sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(source))
    (found,) = sources.games_in("game", iter([source if b"[" in source else b"(;)"]))
    assert found.record.move_count == sum(len(node.keys() & {"B", "W"}) for node in plain)
    assert len(parsing.main_line(source)) <= source.count(b";")


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["SZ[9]", "AP[a]", "\n", "C[;B[a]", "C[\\]]", "[b]", "Ab[]", "C[(]"])),
    st.lists(st.sampled_from([";B[aa]", "; W[bb]\n", ";B[cc]", ";W[]", "C[]"])),
)
def test_a_plain_game_reads_as_it_does_by_the_whole_grammar(root, moves):
    def outcome(parse):
        with contextlib.suppress(InputError):
            return parse(f"(;{''.join(root + moves)})".encode())

    assert outcome(parsing.main_line) == outcome(parsing.parsed_main_line)


def test_files_that_are_not_read_are_named(cli, tmp_path):
    (tmp_path / "games").mkdir()
    for name in ("a.sgf", "b.GIB", "c.ngf", "d.7z", "e.txt", ".DS_Store"):
        (tmp_path / "games" / name).write_text("(;SZ[5];B[aa])" if name == "a.sgf" else "\\HS")
    for words in (("info",), ("import", "-o", "data")):
        outcome = cli(*words, "games", "--json")
        assert [each["file"][6:] for each in outcome.json["problems"]] == ["b.GIB", "c.ngf", "d.7z"]
        assert all(word in outcome.err for word in ("Tygem", "c.ngf", "d.7z", "e.txt"))
        assert "DS_Store" not in outcome.err
    assert "Tygem" in cli("info", "games/b.GIB").err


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


def test_a_large_chain_is_looked_at_once_and_not_for_each_stone(read, monkeypatch):
    steps, beside = [], final_position._Board._beside
    monkeypatch.setattr(
        final_position._Board, "_beside", lambda *given: steps.append(1) or beside(*given)
    )
    assert len(read("(;SZ[19]AB[aa:sr])")["games"][0]["black"]) == 19 * 18
    assert len(steps) <= 2 * 19
