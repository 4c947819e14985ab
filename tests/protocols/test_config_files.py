import pytest

from alakgo._api.learning.config import read_config


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('sims = "16"', 16),
        ("reuse\xa0=\xa0'0.5'", 0.5),
        ('layers = ["8", 4]', [8, 4]),
        ('suicide = "false"', False),
        ('init = "2024"', "2024"),
        ('init = "a\xa0=\xa0b"', "a\xa0=\xa0b"),
    ],
)
def test_a_value_is_read_as_it_was_meant(tmp_path, line, expected):
    (tmp_path / "run.toml").write_bytes(line.encode())
    options = read_config(tmp_path / "run.toml", ["sims", "reuse", "layers", "suicide", "init"])
    assert list(options.values()) == [expected]
