"""Runs the manual's examples, page by page, and follows its links."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import alakgo
from alakgo import contract

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# Commands are made small by flags at their end, which override those before them.
SMALL = {
    "pipeline": "-n 40 --search-games 4 --match-games 2 --sims 5 --epochs 1",
    "generate": "-n 4",
    "train": "--epochs 1 --max-rows 500",
    "selfplay": "--minutes 0.04 --evaluation-games 0 --parallel-games 4",
    "arena": "-n 2",
    "grade": "-n 5",
    "analyze": "--sims 20",
}
NEEDS_MORE = "--install-completion", "alakgo notebooks", "domineering:"


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for kind, text in found if kind == language]


def commands(page):
    lines = (line for block in blocks(page, "") for line in block.splitlines())
    return [
        line
        for line in lines
        if re.match("alakgo [-a-z]", line) and not any(word in line for word in NEEDS_MORE)
    ]


def pages_with(examples):
    found = [page for page in PAGES if examples(page)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.stem)


@pytest.fixture
def readers_files(tmp_path):
    """What the pages suppose that a reader already has."""
    go = alakgo.generate("go", 15, tmp_path / "data" / "go")
    (tmp_path / "games").mkdir()
    alakgo.export(go, tmp_path / "game.sgf", game=0)
    alakgo.export(go, tmp_path / "games.zip")
    records = tmp_path / "games" / "all.sgf"
    alakgo.export(go, records)
    records.write_text(records.read_text().replace("PB[", "BR[9p]WR[9p]PB["))
    shutil.copy(tmp_path / "games.zip", tmp_path / "more.zip")


@pytest.mark.slow
@pages_with(commands)
def test_the_commands_run(page, cli, gnugo, readers_files, program, monkeypatch):
    monkeypatch.setattr("training.policies.policy_tables.MOST_NUMBERS", 0)  # too few games for any
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or they starve while other tests run
    for line in commands(page):
        words = shlex.split(re.sub(r"sims=\d+", "sims=20", line), comments=True)[1:]
        words += SMALL.get(words[0], "").split()
        if words[0] == "gtp" or "--ray" in words:  # these take over more than a test may
            process = program(*words)
            errors = process.communicate(b"quit\n")[1]
            assert process.returncode == 0, f"{line}: {errors}"
        else:
            outcome = cli(*words, typed="quit\n")
            assert outcome.status == 0, f"{line}: {outcome.err}"


@pytest.mark.slow
@pages_with(lambda page: blocks(page, "python"))
def test_the_python_runs(page, tmp_path):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_every_link_leads_somewhere_and_every_page_is_linked():
    reached = set()
    for page in [*PAGES, *ROOT.glob("*/README.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            reached.add(target := (page.parent / path).resolve() if path else page.resolve())
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall("^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"
    assert {page.resolve() for page in PAGES[1:]} <= reached


def test_the_pages_name_every_public_name_and_command(cli):
    reference = (ROOT / "docs" / "reference.md").read_text()
    names = {*alakgo.__all__, *alakgo.plot.__all__, *contract.__all__} - {"plot"}
    assert [name for name in names if not re.search(f"`{name}[`(]", reference)] == []
    listed = re.findall(r"^  (\w+)  ", cli("--help").out.partition("Commands:")[2], re.MULTILINE)
    assert len(listed) > 15
    contents = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert [name for name in listed if f"`{name}`" not in contents] == []


def test_the_reference_is_that_of_the_docstrings():
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert script["PAGE"].read_text() == script["reference"](), "run docs/make_reference.py"


def test_every_path_that_contributors_are_given_names_a_file():
    page = (ROOT / "docs" / "contributing.md").read_text()
    paths = re.findall(r"`([\w.]+/[\w./]*)`", page)
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists() and path != "../shared"] == []
