"""What keeps the door thin: where flags, games and kinds of stored folder may be named."""

import ast
import re
import sys
from pathlib import Path

import pytest
import typer
from conftest import ROOT
from msgspec import Struct

import alakgo
from alakgo._cli.commands import app
from alakgo._report import Report
from alakgo._stored import KINDS
from training.support.claims import claim
from training.support.folders import Format, lost
from training.support.manifests import file_digest


def modules(*packages, but):
    """Yield the name and the nodes of each module, unless its name starts with one of `but`."""
    for path in sorted(path for package in packages for path in (ROOT / package).rglob("*.py")):
        if not (name := path.relative_to(ROOT).as_posix()).startswith(but):
            yield name, list(ast.walk(ast.parse(path.read_text())))


def texts(nodes):
    """Return the strings among some nodes, without the docstrings."""
    alone = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in alone)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_message_below_the_command_line_names_a_flag():
    commands = typer.main.get_command(app).commands.values()
    options = (option for command in commands for each in command.params for option in each.opts)
    flags = {option for option in options if option.startswith("-")}
    helps = {each.help for command in commands for each in command.params}
    named = [
        (name, text)
        for name, nodes in modules("alakgo", "training", "alak", "go", "mcts", but="alakgo/_cli")
        for text in texts(nodes)
        if " " in text
        and text not in helps
        and flags & set(re.findall(r"(?<![\w-])--?[a-z][-\w]*", text))
    ]
    assert len(flags) > 60
    assert named == []


def test_a_setting_is_a_keyword_in_python_and_a_flag_on_the_command_line(cli, alak_data):
    Path(name := "it's `seed`, `overwrite`.csv").write_text("mine")
    told = f"'{name}' exists; name a new file, or add "
    with pytest.raises(alakgo.InputError, match=re.escape(f"{told}`overwrite`")):
        alakgo.export(alak_data, name)
    assert cli("export", alak_data.path, "-o", name).err == f"alakgo: {told}--overwrite\n"


def test_a_warning_and_a_reply_in_a_game_name_the_flag_too(cli):
    Path("`komi`.sgf").write_text("(;SZ[5];B[cc])")
    errors = cli("analyze", "go", "`komi`.sgf", "--player", "random").err
    assert "warning: '`komi`.sgf' names no komi, so 7.5 is used; see --komi\n" in errors
    assert (
        "or add --overwrite" in cli("play", "go", "--second", "human", typed="save `komi`.sgf").out
    )


def asks_which_game(node):
    """Return whether a node compares with a game's name, or looks up a game's name or class."""
    if isinstance(node, ast.Compare | ast.Dict | ast.MatchValue):
        parts = node.keys if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
        parts = [each for part in parts for each in getattr(part, "elts", [part])]
        return any(getattr(part, "value", None) in ("go", "alak") for part in parts)
    return isinstance(node, ast.Name) and node.id in ("Go", "Alak")


def test_only_a_game_s_own_modules_ask_which_game_it_is():
    own = "alakgo/_go/", "alakgo/_alak/", "alakgo/_bench/go_workloads.py"
    every = modules("alakgo", "training", "mcts", but=own)
    asking = [name for name, nodes in every for node in nodes if asks_which_game(node)]
    # The first two list the games, and the last knows what earlier releases did in each.
    assert asking == ["alakgo/_games.py", "alakgo/_profile.py", "training/support/migrations.py"]


class Diary(Struct, tag_field="kind", tag="diary"):
    path: str
    words: int

    def __str__(self):
        return f"A diary of {self.words} words."


class DiaryManifest(Struct):
    digest: str


class DiaryFormat(Format):
    name, manifest_name, finished, marks = "diary", "diary.json", DiaryManifest, ("pages/*.csv",)

    def files(self, folder, manifest):
        return [folder / "pages" / "1.csv"]

    def check(self, folder, manifest):
        pages = self.files(folder, manifest)
        return [lost(page) for page in pages if file_digest(page) != manifest["digest"]]

    def store(self, folder, text, overwrite=False):
        with claim(self, folder, job := {"text": text}, overwrite) as (place, is_done):
            if not is_done:
                (place / "pages").mkdir(exist_ok=True)
                (page := place / "pages" / "1.csv").write_text(text)
                self.write(place, job, complete=True, digest=file_digest(page))

    def open(self, folder):
        return Report(Diary(str(folder), len(self.read(folder)["job"]["text"].split())))


def test_a_new_kind_of_stored_folder_is_one_file_and_one_line(cli, alak_data, monkeypatch):
    diary, folder, page = DiaryFormat(), Path("out"), Path("out", "pages", "1.csv")
    monkeypatch.setitem(KINDS, diary, diary.open)

    diary.store(folder, "one")
    with pytest.raises(alakgo.InputError, match="holds a diary made with other settings"):
        diary.store(folder, "one two")
    diary.store(folder, "one two", overwrite=True)
    summary = {"kind": "diary", "path": "out", "words": 2}
    assert alakgo.load(folder) == cli("info", folder, "--json").json == summary
    assert cli("info", folder).out == "A diary of 2 words.\n"

    for target in (page, folder / "pages" / "2.csv"):
        outcome = cli("export", alak_data.path, "-o", target, "--overwrite")
        assert "is inside the diary" in outcome.err
    assert "not a dataset" in cli("generate", "alak", "-o", folder, "--overwrite").err
    assert cli("export", alak_data.path, "-o", folder / "mine.csv").status == 0
    assert page.read_text() == "one two"

    page.write_text("one too")
    assert f"'{page}' is missing or damaged" in cli("info", folder).err
    diary.store(folder, "one two")
    assert cli("info", folder).err == ""
    (folder / "diary.json").unlink()
    assert "diary.json' is missing" in cli("info", folder).err


def test_importing_a_users_module_leaves_the_path_as_it_was(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "first_move.py").write_text("def play(seen): return seen.legal_moves()[0]")
    before = list(sys.path)
    assert alakgo.player("first_move:play").move(alakgo.position("tictactoe")) == "1"
    assert sys.path == before
