"""No byte of the user's or of a finished result is lost, whatever is aimed at it."""
# ruff: noqa: F811 (the fixture is imported)

import errno
import os
import shutil
import stat
from pathlib import Path

import pandas as pd
import pytest
from changes import before_each_change
from conftest import ROOT
from jobs import CHANGES, HEAVY, TINY, contents, each_tiny_job, finished, tiny  # noqa: F401

import alakgo
from mcts.support import files
from training.data.manifest import DATASET
from training.support.claims import check_output, claim

# Names that are close to ours, and some of ours that these jobs do not write.
STRANGERS = "NOTES.txt", "part-mine.parquet", "part-900001.parquet", "game-900001.sgf"
STRANGERS += "model-int8.tflite", ".writing-my-thesis", "mine/notes.txt", "900001/learner.npz"
FILE_WRITERS = [
    "export data -o {}.csv",
    "report data -o {}",
    "generate alak -n 2 -o new --export {}.npz",
    "analyze go A1 -b 5 --player random -o {}",
    "play go -b 5 --first random --second random --save {}",
]


def scatter(folder):
    """Put a stranger's files into every folder, and return them."""
    places = [folder, *(path for path in folder.rglob("*") if path.is_dir())]
    theirs = [place / name for place in places for name in STRANGERS]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(path))
    return theirs


def works(outcome):
    assert outcome.status == 0, outcome.err
    return outcome


@pytest.mark.slow
@each_tiny_job
def test_a_stranger_s_file_in_every_folder_survives(job, finished, cli):
    out = finished(job)
    copies = {"selfplay": ("networks/000001", "networks/900002")}
    copies["pipeline"] = "matches/00", "matches/77"
    copied = [shutil.copytree(*(out / name for name in copies[job]))] if job in copies else []
    theirs = scatter(out)
    before = [contents(folder) for folder in copied]
    for more in (["--minutes", 0.03] * (job == "selfplay"), [*CHANGES[job], "--overwrite"]):
        works(cli(*tiny(job), *more))
        assert all(path.read_text() == str(path) for path in theirs)
        assert [contents(folder) for folder in copied] == before
        assert works(cli("info", "out")).err == ""
    assert not list(out.glob("_s*"))


@pytest.mark.parametrize(
    ("job", "name", "line"),
    [
        ("generate", "dataset", "generate go -b 5 -n 1"),
        ("train", "prior", TINY["train"]),
        ("arena", "tournament", "arena go -b 5 random greedy -n 1"),
        pytest.param("selfplay", "run", TINY["selfplay"], marks=pytest.mark.slow),
    ],
)
def test_replacing_what_the_first_release_stored_leaves_none_of_it(job, name, line, finished, cli):
    out = shutil.copytree(ROOT / "tests" / "stored" / "v1" / name, Path("out"))
    (out / "_mine").write_text("mine")
    for folder in ("out", "fresh"):
        works(cli(*line.split(), "-o", folder, "--overwrite"))
    left, fresh = (
        {name for name in contents(Path(each)) if "tfevents" not in name and "networks" not in name}
        for each in ("out", "fresh")
    )
    assert left == fresh | {"_mine"}


def test_a_stranger_s_file_in_the_way_is_set_aside(finished, cli):
    out = finished("arena")
    (out / "records" / "game-000003.sgf").write_text("mine")
    assert "moved to 'out/_set-aside-1'" in works(cli(*tiny("arena"), "-n", 4, "--overwrite")).err
    assert (out / "_set-aside-1" / "records" / "game-000003.sgf").read_text() == "mine"


@each_tiny_job
def test_another_program_s_file_with_the_name_of_a_manifest_is_refused(job, finished, cli):
    (out := Path("out")).mkdir()
    for name in ("_manifest.json", "card.json", "run.json", "tournament.json", "pipeline.json"):
        (out / name).write_text('{"mine": true}')
    before = contents(out)
    assert cli(*tiny(job), "--overwrite").status == 2
    assert contents(out) == before


@pytest.mark.slow
@each_tiny_job
def test_no_output_lands_in_a_stored_thing(job, finished, cli):
    """Every command is aimed at each sort of file and folder in it, and into each dataset."""
    out = finished(job)
    (link := Path("link")).symlink_to(out)
    inner = {(len(p.parts), p.suffix): p for p in sorted(out.rglob("*"))}.values()
    datasets = [path.parent for path in out.rglob(DATASET.manifest_name)]
    targets = [*inner, *(link / path.relative_to(out) / "new" for path in datasets)]
    before = contents(out)
    folder_writers = [f"{TINY[each]} -o {{}}" for each in TINY if job in HEAVY or each not in HEAVY]
    for line in [*FILE_WRITERS, *folder_writers]:
        for target in targets:
            is_new_name = "{}." in line and target.name != "new"
            if not is_new_name and (target.name, line.split()[0]) != ("report.html", "report"):
                outcome = cli(*line.format(target).split(), "--overwrite")
                assert outcome.status == 2, (line, target)
    for other in TINY.keys() - {job, *HEAVY * (job not in HEAVY)}:
        if not {job, other} <= {"generate", "import", "label"}:
            assert cli(*tiny(other), "--overwrite").status == 2
    assert contents(out) == before


@each_tiny_job
def test_every_name_that_a_job_writes_is_kept_for_it(job, finished):
    out = finished(job)
    for path in [*out.rglob("*"), out / "_successor" / "new"]:
        with pytest.raises(alakgo.InputError, match="is inside the"):
            check_output(path)


@pytest.mark.parametrize(("job", "place"), [("train", "out"), ("arena", "out/records")])
def test_a_new_name_in_a_stored_folder_is_the_user_s(job, place, finished, cli):
    before = contents(out := finished(job))
    works(cli("export", "data", "-o", f"{place}/mine.csv"))
    works(cli(*tiny("arena", f"{place}/my-match")))
    assert contents(out).items() > before.items()
    assert works(cli("info", "out")).err == ""


def test_a_model_is_trained_further_in_place(finished, cli):
    before = contents(out := finished("train"))
    words = "train", "kills", "data", "--init", "out", "--epochs", 1, "-o"
    works(cli(*words, "elsewhere"))
    assert cli(*words, "out").status == 2
    assert contents(out) == before
    works(cli(*words, "out", "--overwrite"))
    weights = [(folder / "weights.npz").read_bytes() for folder in (out, Path("elsewhere"))]
    assert weights[0] == weights[1] != before["weights.npz"]


@pytest.mark.parametrize(
    ("job", "line"),
    [
        ("train", "train playout data --teacher out -o ./out/"),
        ("train", "train playout out -o out"),
        ("generate", "train kills out -o out"),
        ("generate", "import out -o out"),
        ("train", "generate alak --player g2g:model=out -o out"),
        ("train", "arena alak g2g:model=out random -o out"),
        ("train", "train kills data -o out --epochs 20000"),
        ("arena", "arena go random gtp:./no-such-engine -o out"),
        ("generate", "generate go --player gtp:./no-such-engine -o out"),
        *(
            pytest.param(job, line, marks=pytest.mark.slow)
            for job, line in [
                ("selfplay", "selfplay tictactoe -o out --opponent policy:model=out"),
                ("selfplay", "selfplay tictactoe -o out --init out/networks/000001"),
                ("pipeline", f"{TINY['pipeline']} -o out -n 21 --epochs 20000"),
            ]
        ),
    ],
)
def test_an_output_aimed_at_an_input_or_a_bad_request_changes_nothing(job, line, finished, cli):
    before = contents(out := finished(job))
    for more in ([], ["--overwrite"]):
        assert cli(*line.split(), *more).status == 2
        assert contents(out) == before


def without_successor(folder):
    return {
        name: content
        for name, content in contents(folder).items()
        if not name.startswith(("_successor", ".alakgo.lock"))
    }


@pytest.mark.slow
@each_tiny_job
def test_a_disk_that_fills_in_an_overwrite_leaves_the_old_result(job, finished, cli):
    out = finished(job)
    before, words = contents(out), [*tiny(job), *CHANGES[job], "--overwrite"]
    for allowed in (0, 2, 3) if job in HEAVY else range(100):
        writes = []

        def refuse(event):
            writes.extend([event] * (event == "open"))  # noqa: B023
            if event == "open" and len(writes) > allowed:  # noqa: B023
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with before_each_change("out", refuse):
            outcome = cli(*words)
        if outcome.status == 0:
            break
        assert "No space left on device" in outcome.err
        assert without_successor(out) == before
    assert allowed >= 3
    works(cli(*words))
    assert without_successor(out) == contents(out) != before


@pytest.mark.slow
@each_tiny_job
def test_a_kill_in_an_overwrite_leaves_the_old_result_or_the_new(job, finished, cli, tmp_path):
    """`kill -9` leaves the disk as it is, so a copy before each change gives every such state."""
    out, states = finished(job), []
    (out / "_mine").write_text("mine")
    old = contents(out)

    def keep(_):
        is_swapping = (out / "_successor-ready").exists()
        if is_swapping or job not in HEAVY or len(states) < 5:
            states.append(contents(out))

    with before_each_change("out", keep):
        works(cli(*tiny(job), *CHANGES[job], "--overwrite"))
    new, seen = contents(out), set()
    if job == "selfplay":
        del new["report.html"]  # which is written after the swap
    for state in states[:: 1 + len(states) // 60]:
        shutil.rmtree(out)
        for name, content in state.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(content)
        alakgo.load(out)
        now = {
            name: each for name, each in without_successor(out).items() if ".writing" not in name
        }
        assert now in (old, new)
        seen.add(now == new)
    assert seen == {False, True}


def test_a_replaced_link_stays_a_link_and_a_file_keeps_its_mode(finished, cli, tmp_path):
    out = finished("train")
    (out / "weights.npz").rename("elsewhere.npz")
    (out / "weights.npz").symlink_to(tmp_path / "elsewhere.npz")
    Path("rows.csv").write_text("old")
    Path("link.csv").symlink_to("rows.csv")
    private = [Path("rows.csv"), Path("elsewhere.npz"), out / "card.json"]
    before = [path.chmod(0o600) or path.read_bytes() for path in private]
    works(cli("export", "data", "-o", "link.csv", "--overwrite"))
    works(cli(*tiny("train"), "--seed", 1, "--overwrite"))
    assert Path("link.csv").is_symlink() and (out / "weights.npz").is_symlink()
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o600] * 3
    assert all(path.read_bytes() != old for path, old in zip(private, before, strict=True))
    works(cli("info", "out"))


def test_the_lock_is_in_the_folder_and_hinders_no_reader(finished, cli, monkeypatch, tmp_path):
    out = finished("generate")
    rows = len(pd.read_parquet(out))
    with pytest.raises(KeyboardInterrupt), claim(DATASET, out, {"other": 1}, overwrite=True):
        (tmp_path / "other").mkdir()
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "other"))
        assert "another command is writing" in cli(*tiny("generate"), "--overwrite").err
        assert len(pd.read_parquet(out)) == len(alakgo.load(out)) == rows
        raise KeyboardInterrupt


@pytest.mark.parametrize("job", [job for job in TINY if job not in HEAVY])
def test_a_finished_result_is_read_and_found_done_without_a_write(job, finished, cli):
    finished(job)
    with before_each_change("out", lambda event: pytest.fail(event)):
        works(cli("info", "out"))
        works(cli(*tiny(job)))


def test_what_was_refused_for_no_reason(finished, cli):
    Path("out").mkdir()
    for name in (".DS_Store", "Thumbs.db"):
        Path("out", name).write_text("litter")
    words = "generate", "go", "-b", 5, "-n", 2, "-o", "out"
    for _ in range(2):
        works(cli(*words, *(f"--export=x.{ending}" for ending in ("csv", "npz", "zip", "pkl"))))
    Path("x.csv").write_text("mine")
    assert "'x.csv' exists" in cli(*words, "--export", "x.csv").err
    assert Path("x.csv").read_text() == "mine"


def test_a_temporary_that_is_closed_already_is_removed_too(tmp_path):
    with pytest.raises(FileNotFoundError), files.replacing(tmp_path / "a") as temporary:
        temporary.write_text("half")
        files.remove_temporaries()
    assert not list(tmp_path.iterdir())
