import pytest

from alakgo import InputError
from training.selfplay.config import read_config

TYPES = {"sims": int, "reuse": float, "layers": tuple[int, ...], "suicide": bool, "init": str}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('sims = "16"', 16),
        ("reuse = '0.5'", 0.5),
        ('layers = ["8", 4]', (8, 4)),
        ('suicide = "false"', False),
        ('init = "2024"', "2024"),
        ('init = "a\xa0=\xa0b"', "a\xa0=\xa0b"),
    ],
)
def test_a_value_is_read_as_it_was_meant(tmp_path, line, expected):
    (tmp_path / "run.toml").write_bytes(line.encode())
    assert list(read_config(tmp_path / "run.toml", TYPES).values()) == [expected]


@pytest.mark.parametrize(
    ("line", "shown"), [("reuse\xa0= 1", r"reuse\xa0="), ("init = \u201ca\u201d", r"\u201ca")]
)
def test_a_mark_that_was_pasted_from_a_page_is_shown(tmp_path, line, shown):
    (tmp_path / "run.toml").write_bytes(f"sims = 2\n{line}\n".encode())
    with pytest.raises(InputError, match="line 2") as refusal:
        read_config(tmp_path / "run.toml", TYPES)
    assert shown in str(refusal.value)
