import pytest

import alakgo

SMALL = "-n", 60, "--search-games", 6, "--match-games", 2, "--sims", 20, "--epochs", 1


@pytest.mark.parametrize(
    ("game", "matches"),
    [
        (["alak"], 11),
        pytest.param(["go", "-b", 5], 11, marks=pytest.mark.slow),
        pytest.param(["tictactoe"], 6, marks=pytest.mark.slow),
    ],
)
def test_the_main_job_runs_and_the_same_command_reuses_it(cli, tmp_path, game, matches):
    words = "pipeline", *game, "-o", "ein Ordner ü", *SMALL
    report = cli(*words, "--json").json
    assert len(report["matches"]) == matches
    assert {match["b"] for match in report["matches"]} == {"random", "mcts"}
    assert bool(report["grades"]) == (game == ["alak"])
    assert (
        alakgo.load(tmp_path / "ein Ordner ü" / "prior").metrics["rows"]
        == report["stages"]["prior"]["rows"]
    )
    assert "mcts:playout=prior" in cli(*words).out

    # Stopped just before its last write, it goes through every stage and redoes none.
    label = tmp_path / "ein Ordner ü" / "pipeline.json"
    label.write_text(label.read_text().replace('"complete": true', '"complete": false'))
    assert cli(*words, "--json").json["matches"] == report["matches"]
    assert "other settings (seed)" in cli(*words, "--seed", 1).err
