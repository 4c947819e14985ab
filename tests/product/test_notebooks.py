import ast
import os
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from conftest import CHROMIUM_FLAGS, FIREFOX, ROOT
from nbclient import NotebookClient

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SMALL = {"GAMES": 20, "RANDOM_GAMES": 40, "SEARCH_GAMES": 20, "MATCH_GAMES": 2, "EPOCHS": 1}
SMALL |= {"SIMS": 10, "SECONDS": 0.0002, "POSITIONS": 10, "MINUTES": 0.05}
SMALL |= {"SEEDS": 1, "RUN_GAMES": 2, "PAIR_GAMES": 1, "GAME": "alak"}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_it_is_stored_with_its_outputs_and_holds_no_logic(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert "error" not in {output.output_type for output in outputs}
    assert any("image/png" in output.get("data", {}) for output in outputs)
    texts = (output.get("text") or output["data"]["text/plain"] for output in outputs)
    assert not [text for text in texts if re.search(r"(^|[\s'\"=])/\w+/", text)]  # someone's path
    nodes = ast.walk(ast.parse("\n".join(cell.source for cell in cells)))
    loops = {ast.For} if path.stem != "7-distilling" else set()  # whose subject is one
    assert not {type(node) for node in nodes} & {ast.FunctionDef, ast.ClassDef, ast.If, *loops}


@each_notebook
def test_its_verdicts_are_computed_and_its_text_states_no_result(path):
    *_, heading, verdicts, moral = nbformat.read(path, 4).cells
    assert heading.source.startswith("## What this shows") and ".conclusions" in verdicts.source
    assert "(95%: " in "".join(output.get("text", "") for output in verdicts.outputs)
    assert set(re.findall(r"[\d.]+%", heading.source + moral.source)) <= {"50%"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "changes"),
    [
        *(pytest.param(path, {}, id=path.stem) for path in NOTEBOOKS),
        pytest.param(NOTEBOOKS[3], {"GAME": "go", "GAMES": 2}, id="4-selfplay-in-go"),
    ],
)
def test_it_runs_at_a_small_size_from_any_folder(path, changes, tmp_path):
    notebook = nbformat.read(path, 4)
    (sizes,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    names = re.findall(r"^\w+", sizes.source, re.MULTILINE)
    sizes.source = "\n".join(f"{name} = {(SMALL | changes)[name]!r}" for name in names)
    for cell in notebook.cells if changes else ():  # so that a game of Go ends, however slowly
        cell.source = cell.source.replace("minutes=MINUTES", "games=4")
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert "error" not in {output.output_type for output in outputs}  # as when a picture fails


def test_the_command_copies_them_and_keeps_a_users_changes(cli, tmp_path):
    assert len(cli("notebooks", "--copy-only", "--json").json["copied"]) == len(NOTEBOOKS) == 7
    mine, lost = (tmp_path / "notebooks" / path.name for path in NOTEBOOKS[:2])
    mine.write_text("mine")
    lost.unlink()
    assert cli("notebooks", "--copy-only", "--json").json["copied"] == [lost.name]
    assert mine.read_text() == "mine"


def test_jupyterlab_is_kept_offline_unless_the_user_says_otherwise(cli, monkeypatch):
    launches = []
    monkeypatch.setattr(
        "jupyterlab.labapp.LabApp.launch_instance", lambda words, **_: launches.append(words)
    )
    cli("notebooks")
    cli("notebooks", "--", "--LabApp.extension_manager=pypi")
    managers = [[word for word in words if "extension_manager" in word] for words in launches]
    assert managers == [[f"--LabApp.extension_manager={name}"] for name in ("readonly", "pypi")]


@pytest.mark.slow
def test_jupyterlab_and_our_browser_try_no_other_machine(attempts_to_leave, chromium, tmp_path):
    homes = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA")}
    visit = Path(__file__).with_name("visit_lab.py")
    assert attempts_to_leave(visit, chromium, *CHROMIUM_FLAGS, env=os.environ | homes) == 0


@pytest.mark.slow
@pytest.mark.parametrize("page", ["firefox"], indirect=True)
def test_our_firefox_tries_no_other_machine(attempts_to_leave, page):
    visit = f"""
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    program = {shutil.which("firefox-esr")!r}
    playwright.firefox.launch(executable_path=program, **{FIREFOX}).new_page().wait_for_timeout(5e3)
"""
    assert attempts_to_leave("-c", visit) == 0
