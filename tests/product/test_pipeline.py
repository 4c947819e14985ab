import shlex
import shutil
import sys
from dataclasses import replace

import pytest

import alakgo
from alakgo._pages.rendering import page as page_of
from alakgo._pipeline.stages import Stages
from alakgo._pipeline.storage import PIPELINE
from alakgo._profile import profile_of
from training.support.progress import progress

SMALL = "-n", 60, "--search-games", 6, "--match-games", 2, "--sims", 20, "--epochs", 1


@pytest.fixture(autouse=True)
def short_clocks(monkeypatch):
    """No flag sets the time of the matches at equal time. They are too few to repay tables."""
    monkeypatch.setattr("training.policies.policy_tables.MOST_NUMBERS", 0)
    for profile in map(profile_of, ("go", "tictactoe")):
        usual = profile.scale
        monkeypatch.setattr(profile, "scale", lambda game, f=usual: replace(f(game), seconds=0.001))


@pytest.mark.parametrize(
    ("game", "matches"),
    [
        pytest.param(["alak"], 11, marks=pytest.mark.slow),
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
    assert {each["player"] for each in report["ranking"]} == {
        match[side] for match in report["matches"] for side in "ab"
    }
    assert "\n".join(report["conclusions"]) in cli(*words).out

    # Stopped just before its last write, it goes through every stage and redoes none.
    manifest = tmp_path / "ein Ordner ü" / "pipeline.json"
    PIPELINE.amend(manifest.parent, complete=False)
    assert cli(*words, "--json").json["matches"] == report["matches"]
    page = (manifest.parent / "report.html").read_text()
    assert "<h4>Matches</h4>" in page and "<option>At 20 sims: mcts (" in page


def test_a_second_run_redoes_just_the_stages_whose_settings_changed(cli, tmp_path, monkeypatch):
    def redone(*changes, output="out"):
        manifests = list(tmp_path.glob("out/*/**/*.json"))
        before = {path: path.stat().st_mtime_ns for path in manifests}
        report = cli("pipeline", "alak", "-b", 9, "-o", output, *SMALL, *changes, "--json").json
        changed = [path for path in manifests if path.stat().st_mtime_ns != before[path]]
        return {path.parent.name for path in changed}, report

    _, first = redone("--backend", "sklearn")
    with monkeypatch.context() as patched:
        patched.setattr("alakgo._alak.exact.grade", None)  # so that grading again would fail
        stages, again = redone("--backend", "sklearn", output=tmp_path / "out")
    assert (stages, again["matches"], again["grades"]) == (set(), first["matches"], first["grades"])

    stages, last = redone("--backend", "sklearn", "-n", 70)
    every = enumerate(
        [
            *last["matches"],
            *last["ranking_matches"],
            *last["time_matches"],
            *last["playout_matches"],
        ]
    )
    uses_kills = {f"{n:02d}" for n, match in every if "g2g" in match["a"] + match["b"]}
    assert stages == {"random", "kills", *uses_kills}
    assert last["stages"]["random"]["games"] == 70

    # Each comparison treats both sides alike.
    options = last["options"]
    alone, textbook = options["mcts:playout=g2g,tuned=off"], options["mcts:tuned=off"]
    assert dict(alone.items() - textbook.items()) == {"playout": "g2g", "model": "kills"}
    assert options["mcts"]["cutoff"] != textbook["cutoff"] == "none"
    for words in ("With only the playout changed", "With each side at its best"):
        assert sum(line.startswith(words) for line in last["conclusions"]) == 4

    assert "other settings (game, rules)" in cli("pipeline", "go", "-o", "out").err
    assert alakgo.load("out")["matches"] == last["matches"]

    # A folder with only the main matches still has a report.
    added = (
        "ranking_matches",
        "time_matches",
        "playout_matches",
        "options",
        "ranking",
        "conclusions",
    )
    PIPELINE.amend(tmp_path / "out", report={k: v for k, v in last.items() if k not in added})
    shutil.rmtree(tmp_path / "out" / "matches" / "22")
    assert "cannot say whether heavy playouts paid" in cli("info", "out").out
    assert "<h4>Ranking at 20 sims a move" in page_of(alakgo.load("out"))

    # The report's commands give the same data and the same matches.
    (tmp_path / "out").rename(tmp_path / "first")
    against_random = [each for each in last["commands"] if "matches/01" in each]
    for command in last["commands"][2:5] + against_random:
        assert cli(*shlex.split(command)[1:]).status == 0
    assert alakgo.load("out/search").manifest == alakgo.load("first/search").manifest
    assert alakgo.load("out/matches/01").pairs[0]["wins"] == last["matches"][1]["wins"]


def test_a_stage_that_fails_stops_the_one_beside_it(tmp_path):
    stages, ends = Stages("alak", tmp_path, 2, {}, lambda: None), []

    def endless(_):
        try:
            with progress("games", None) as advance:
                while True:
                    advance(1)
        finally:
            ends.append(sys.exception())

    with pytest.raises(ZeroDivisionError), stages.meanwhile(endless):
        raise ZeroDivisionError
    assert list(map(type, ends)) == [KeyboardInterrupt]
    with pytest.raises(ZeroDivisionError), stages.meanwhile(lambda _: 1 / 0):
        pass
