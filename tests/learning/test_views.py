"""Several datasets as one, filters, and duplicates."""

import numpy as np
import pandas as pd
import pytest

import alakgo
from training.data.source import parse

RECORDS = """
(;SZ[5]KM[6.5]PB[Ann]PW[Bo]BR[3d]WR[1p]DT[1999-03-04,05]RE[B+R];B[bb];W[cc];B[bc])
(;SZ[5]KM[0.5]PB[Bo]PW[O'Cy]BR[12 kyu]WR[2k]DT[2005/7]RE[W+R];B[cc];W[bb])
(;SZ[4]KM[6.5]PB[O'Cy]PW[Ann]BR[5d]DT[ca. 1850]RE[Draw];B[bb];W[cc])
(;SZ[5]KM[7.5]PB[Ann]PW[Di];B[dd];W[cc];B[dc])
"""


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    (file := tmp_path_factory.mktemp("records") / "games.sgf").write_text(RECORDS)
    return alakgo.import_sgf(file, file.with_name("data"))


@pytest.mark.parametrize(
    ("condition", "keywords", "games"),
    [
        (None, {"size": 4}, [2]),
        (None, {"size": np.array([4, 5]), "komi": 6.5}, [0, 2]),
        ("komi > 6", {"size": 5}, [0, 3]),
        (None, {"result": "decisive"}, [0, 1]),
        (None, {"result": -1}, [1]),
        (None, {"players": "O'Cy"}, [1, 2]),
        (None, {"min_rank": "3d"}, [0]),
        (None, {"max_rank": "1K"}, [1]),
        ("rank < '3d'", {}, [1]),
        ("first_rank >= '1d'", {}, [0, 2]),
        ("date < '2000'", {}, [0, 2]),
        (None, {"date": "2005-07"}, [1]),
        ("moves == 3", {}, [0, 3]),
    ],
)
def test_a_filter_keeps_the_games_that_match_with_their_rows(records, condition, keywords, games):
    view, rows = records.filter(condition, **keywords), records.to_pandas()
    assert view.games_table()["game"].tolist() == games
    wanted = rows[rows["game"].isin(games)]
    assert view.to_pandas()["move"].tolist() == wanted["move"].tolist()
    assert (len(view), view.summary()["games"]) == (len(wanted), len(games))


@pytest.mark.parametrize(
    ("condition", "keywords", "words"),
    [
        ("komi > 9", {}, "no game of .* has komi > 9"),
        ("komy > 6", {}, "cannot filter by 'komy > 6'.*komi"),
        ("komi +", {}, "cannot filter"),
        ("komi", {}, "not true or false"),
        (None, {"sise": 9}, "did you mean 'size'"),
        (None, {"min_rank": "strong"}, "unknown rank 'strong'"),
        (None, {}, "says nothing"),
    ],
)
def test_a_filter_that_cannot_work_is_refused(records, condition, keywords, words):
    with pytest.raises(alakgo.InputError, match=words):
        records.filter(condition, **keywords)


def test_several_datasets_are_one_whose_games_are_numbered_on(go_data, records, alak_data):
    both = alakgo.load([go_data.path, records])
    table = both.games_table()
    assert table["game"].tolist() == list(range(34)) and len(both) == len(go_data) + len(records)
    assert both.game(31).players == records.game(1).players
    assert both.to_pandas().groupby("game").size().tolist() == table["steps"].map(len).tolist()
    assert both.filter("game >= 30").filter(size=4).games_table()["game"].tolist() == [32]
    assert both.summary()["rows_by_size"] == {"4": 2, "5": len(both) - 2}
    with pytest.raises(alakgo.InputError, match="holds games of alak"):
        alakgo.load([go_data, alak_data])


def test_duplicates_under_a_symmetry_are_left_out(go_data, records):
    assert records.unique().games_table()["game"].tolist() == [
        0,
        1,
        2,
    ]  # the last mirrors the first
    twice = alakgo.load([go_data, records, go_data]).unique()
    assert twice.games_table()["game"].tolist() == list(range(33))


def test_a_view_goes_wherever_a_dataset_does(cli, go_data, records):
    view, quick = (
        alakgo.load([go_data, records]).filter(size=5),
        {"backend": "sklearn", "epochs": 1},
    )
    model = alakgo.train("kills", view, "model", layers=[4], **quick)
    assert [each["games"] for each in model.card["data"]] == [30, 3]
    assert "--where 'size == 5'" in model.card["command"]
    assert alakgo.evaluate(model, view)["rows"] == model.metrics["rows"]
    assert alakgo.export(view, "games.sgf")["games"] == alakgo.info(view)["games"] == 33
    assert alakgo.report(view, "view.html")["path"] == "view.html"
    words = go_data.path, records.path, "--where", "komi < 7 and size == 5"
    assert cli("export", *words, "-o", "rows.csv", "--json").json["games"] == 2
    assert pd.read_csv("rows.csv")["game"].unique().tolist() == [30, 31]
    with pytest.raises(alakgo.InputError, match="is an input"):
        alakgo.train("kills", view, records.path, overwrite=True)


def test_info_says_which_targets_there_are_and_how_many_positions_repeat(cli, go_data, records):
    found = cli("info", records.path, "--json").json
    assert {
        name: each["rows"] for name, each in found["targets"].items() if name != "ownership"
    } == {
        "policy": 10,
        "value": 7,
        "outcome": 7,
        "score": 2,
    }
    boards = [board.reshape(5, 5) for board in go_data.to_pandas()["board"]]
    kinds = {
        min(np.rot90(b, k).tobytes() for b in (each, each.T) for k in range(4)) for each in boards
    }
    assert alakgo.info(go_data)["repeated_positions"] == pytest.approx(1 - len(kinds) / len(boards))
    text = cli("info", go_data.path).out
    assert "the moves of random" in text and "repeated" in text


def test_a_game_is_found_in_any_order_and_only_its_own_shard_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr("training.data.generator.SLOW_GAMES_IN_A_SHARD", 4)
    data = alakgo.generate("tictactoe", 14, tmp_path / "d", player="random", opponent="random")
    lengths, odd = data.games_table().steps.map(len), data.filter("game % 2 == 1 and game > 4")
    for number in 13, 0, 7, 8, 3, 12:
        assert len(data.game(number).moves) == lengths[number]
    assert odd.game(9).moves == data.game(9).moves
    with pytest.raises(alakgo.InputError, match="no game 6"):
        odd.game(6)
    read = []
    monkeypatch.setattr("training.data.source.parse", lambda file: read.append(1) or parse(file))
    assert (data.game(12).result, data.game(13).result) == tuple(data.games_table().result[12:])
    assert len(read) == 1 + 4  # and the table reads all
