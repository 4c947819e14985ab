"""Komi, results and ranks, in the spellings that records use."""

import pytest

from go.sgf import properties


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
