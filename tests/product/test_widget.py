"""The board widget: its requests one by one, and whole games by clicks in JupyterLab."""

import os
import secrets
import signal

import nbformat
import pytest
from conftest import free_port, is_listening, wait_until

import alakgo
from alakgo import plot

COUNT = "Black has 21 points, and white 28 and komi 0.5."
HOW_TO_CORRECT = "Click a stone to change it between dead and alive."


def ask(board, request, ply=None, **details):
    ply = board._view["ply"] if ply is None else ply
    board._answer(board, {"request": request, "ply": ply, **details})
    return {**board._view, "film": board._film}


def moves(view):
    return [frame["move"] for frame in view["film"]["frames"][1:]]


def test_a_move_gets_a_reply_and_an_illegal_one_its_reason():
    board = alakgo.widget("go", second="greedy", size=5, seed=1)
    played = moves(ask(board, "play", cells=[12]))
    assert (played[0], len(played)) == ("C3", 2)
    view = ask(board, "play", cells=[12])
    assert "there is a stone there" in view["status"]
    assert moves(view) == played
    assert moves(ask(board, "undo")) == []
    assert len(moves(ask(board, "seat", side=0, index=0))) == 0


def test_the_engine_opens_when_it_has_the_first_move():
    board = alakgo.widget("alak", "random", "human")
    assert len(moves(ask(board, "look"))) == len(moves(ask(board, "restart"))) == 1
    assert len(moves(ask(board, "seat", side=1, index=1))) == 1  # two engines wait to be asked
    assert len(moves(ask(board, "move"))) == 2


def test_the_engine_replies_in_an_earlier_position_and_keeps_its_own_side():
    board = alakgo.widget("go", second="greedy", size=5, seed=1)
    for _ in range(3):
        played = moves(ask(board, "play", cells=[int(board.position.legal_moves()[0])]))
    view = ask(board, "play", ply=5, cells=[])
    assert moves(view) == played
    assert "white is greedy's side" in view["status"] and "press Engine move" in view["status"]
    view = ask(board, "type", ply=4, text=played[4].lower())
    assert (moves(view)[:5], len(moves(view)), view["ply"]) == (played[:5], 6, 6)
    assert not view["is_variation"]
    assert "is not a" in ask(board, "type", text="nowhere")["status"]


def test_a_move_in_a_game_starts_a_variation_and_the_game_is_kept(go_data):
    game = go_data.game(0)
    board = alakgo.widget(game, analyst="mcts:sims=50")
    view = ask(board, "overlay", ply=4, index=1)
    assert repr(board.position) == repr(game.position(4))
    assert 0.5 < sum(move["share"] for move in view["marks"]["moves"]) < 1.001
    ask(board, "overlay", index=0)
    assert moves(ask(board, "type", text=game.moves[4])) == game.moves
    for way_back, ply in [("undo", 5), ("return", 5), ("restart", 0)]:
        view = ask(board, "play", ply=5, cells=[])
        assert moves(view) == [*game.moves[:5], "pass"]
        assert view["is_variation"] and "A variation from move 5" in view["status"]
        view = ask(board, way_back)
        assert (moves(view), view["ply"], view["is_variation"]) == (game.moves, ply, False)
    assert moves(ask(board, "undo", ply=9)) == game.moves
    ask(board, "play", ply=5, cells=[])
    assert moves(ask(board, "type", ply=5, text=game.moves[5])) == game.moves


def record(tmp_path, result):
    """Two walls, and a dead black stone behind White's. It goes on after two passes."""
    walls = "".join(f";B[c{row}];W[d{row}]" for row in "abcdefg")
    eyes = "AB[bb][bd][bf]AW[fa][fb][fc][gc][ec][ee][fe][ge][ff][fg]"
    (file := tmp_path / "a game.sgf").write_text(
        f"(;SZ[7]KM[0.5]PB[<b>Ann]PW[Bo]RE[{result}]{eyes}{walls};B[];W[];B[fd];W[];B[])"
    )
    return file


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("W+7.5", "white wins by 7.5."),
        ("B+R", "black wins (resignation)."),
        ("?", f"white wins by 7.5. Dead stones: F4. {COUNT} {HOW_TO_CORRECT}"),
    ],
)
def test_a_record_shows_its_own_names_and_result(tmp_path, result, words):
    file = record(tmp_path, result)
    for source in (file, str(file), alakgo.import_sgf(file, tmp_path / "data").game(0)):
        board = alakgo.widget(source, second="random")
        assert board._view["status"].strip() == words
        assert board._film["title"].startswith("<b>Ann (black) against Bo (white), 19 moves")
        assert (f"({result})" in board._film["title"]) == (result != "?")
        assert ask(board, "look", ply=16)["status"].startswith("black to move")
        assert moves(ask(board, "type", text="A1"))[16] == "A1"


def test_a_void_game_is_called_so(tmp_path):
    assert alakgo.widget(record(tmp_path, "Void"))._film["title"].endswith("The game is void.")


def test_a_finished_game_has_one_count_while_ownership_is_shown(tmp_path):
    board = alakgo.widget(record(tmp_path, "?"))
    before = ask(board, "overlay", index=2)["marks"]["owners"]
    view = ask(board, "play", cells=[26])
    assert view["marks"]["owners"] != before and view["status"].count("points") == 1


def test_the_move_that_the_engine_names_is_ringed_and_it_can_be_stopped(monkeypatch):
    board = alakgo.widget("go", second="human", analyst="mcts:sims=9,temperature=9", size=5, seed=1)
    view = ask(board, "overlay", index=1)
    named = board.position.game.move_text(*view["marks"]["chosen"])
    assert f"would play {named} (ringed)" in view["status"]
    monkeypatch.setattr(board._session, "move", lambda: signal.raise_signal(signal.SIGINT))
    assert ask(board, "move")["status"].endswith("Stopped.")


def test_a_click_on_a_dead_stone_brings_it_back_to_life(tmp_path):
    board = alakgo.widget(record(tmp_path, "?"))
    assert board._view["marks"]["owners"][26] == -1
    view = ask(board, "play", cells=[26])
    assert view["status"].startswith("white wins by 3.5. Dead stones: none.")
    assert (view["marks"]["owners"][26], len(moves(view))) == (0, 19)
    assert ask(board, "type", text="F4")["status"].startswith("white wins by 7.5")


def test_ownership_is_counted_as_it_is_drawn(tmp_path):
    board = alakgo.widget(record(tmp_path, "W+7.5"))
    for ply in (3, 19):
        view = ask(board, "overlay", ply=ply, index=2)
        cells = zip(view["film"]["frames"][ply]["cells"], view["marks"]["owners"], strict=True)
        drawn = ["xo"[owner < 0] if owner else stone for stone, owner in cells]
        words = f"black has {drawn.count('x')} points and white {drawn.count('o')}"
        assert words in view["status"]
        assert words in plot.ownership(board.position).axes[0].get_title().replace("\n", " ")
    assert view["status"].endswith("white leads by 7.5 in area.")


@pytest.mark.parametrize(
    ("position", "move", "killed", "told", "kills"),
    [
        (("alak", "x_ooxx___oo___"), "01", [2, 3], "x 01 kills 2.", [2, 0]),
        (("alak", "x_ooxx___oo___"), "56", [], "", [0, 0]),
        (("go", "B9,A9"), "A8", [0], "black A8 captures 1.", [1, 0]),
    ],
)
def test_kills_are_marked_and_told(position, move, killed, told, kills):
    frame = ask(alakgo.widget(alakgo.position(*position)), "type", text=move)["film"]["frames"][-1]
    assert (frame["killed"], frame["told"], frame["kills"]) == (killed, told, kills)


def test_a_suicide_counts_for_the_other_side():
    board = alakgo.widget(alakgo.position("go", "A9,B8,pass,A8,pass,C9", suicide=True))
    frame = ask(board, "type", text="B9")["film"]["frames"][-1]
    assert (frame["told"], frame["kills"]) == ("black B9 loses 2 of its own.", [0, 2])


def test_a_step_does_not_send_the_game_again(go_data):
    board, sent = alakgo.widget(go_data.game(0)), []
    board._send = lambda message, buffers=None: sent.append(set(message["state"]))
    ask(board, "look", ply=3)
    ask(board, "play", cells=[])
    assert sent == [{"_view"}, {"_film", "_view"}]


def test_other_games_and_players_are_refused():
    with pytest.raises(alakgo.InputError, match="alak and go"):
        alakgo.widget("tictactoe")
    with pytest.raises(alakgo.InputError, match="only alak"):
        alakgo.widget("go", second="perfect")
    with pytest.raises(alakgo.InputError, match=r"none\.sgf"):
        alakgo.widget("none.sgf")
    with pytest.raises(alakgo.InputError, match="for an SGF file"):
        alakgo.widget("go", encoding="gbk")


CELLS = (
    "import alakgo\nalakgo.widget('alak', second='az:sims=30', seed=1)",
    "alakgo.widget('go', second='az:sims=30', seed=1, size=5)",
    "alakgo.widget('../a game.sgf')",
)


@pytest.fixture
def lab(page, program, tmp_path):
    """Opens `CELLS` in the JupyterLab of `alakgo notebooks`."""
    port, token = free_port(), secrets.token_hex()
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "notebooks" / "board.ipynb")
    options = [f"--port={port}", "--ip=127.0.0.1", "--no-browser", "--allow-root"]
    homes = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA")}
    environment = {**os.environ, **homes, "JUPYTER_TOKEN": token}
    with (tmp_path / "log").open("w") as log:
        server = program("notebooks", "--", *options, env=environment, stderr=log)
    wait_until(lambda: is_listening(port))
    page.set_default_timeout(180_000)
    page.set_viewport_size({"width": 1200, "height": 2200})
    # JupyterLab would ask before it lets the page be reloaded.
    page.add_init_script("addEventListener('beforeunload', e => e.stopImmediatePropagation())")
    page.goto(f"http://127.0.0.1:{port}/lab/tree/board.ipynb?token={token}")
    page.get_by_text("| Idle").wait_for()
    yield page
    server.terminate()
    server.wait(30)


def run_cell(page, number):
    cell = page.locator(".jp-Cell").nth(number)
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    return cell.locator(".alakgo-board")


def settled(board):
    """Wait for Python's answer, and return the words of the board's counter, and its last move."""
    board.and_(board.page.locator('[aria-busy="false"]')).wait_for()
    played = board.locator(".alakgo-played").inner_text().split()[-1:]
    return board.locator(".alakgo-counter").inner_text().split() + played


def status(board):
    settled(board)
    return board.get_by_role("status").inner_text()


def click(board, *names):
    for name in names:
        board.get_by_role("button", name=name, exact=True).click()
    return settled(board)


def play_a_whole_game(board, state):
    is_go, names = state.game.name == "go", state.game.player_names
    board.get_by_label("show").select_option(label="the engine's moves")
    settled(board)
    assert board.locator(".alakgo-overlay text").count() > 0
    kills = [0, 0]
    while not state.is_over:
        move = state.game.move_text(state.casual_moves()[0])
        counter = click(board, *([move.replace("pass", "Pass")] if is_go else move))
        latest = []
        for side, text in enumerate([move, counter[-1]]):
            if not state.is_over:
                latest.append(state.kills(state.check(text)))
                kills[side] += latest[-1]
                state.play(text)
        assert int(counter[0]) == len(state.moves)
        told = board.locator(".alakgo-kills").inner_text()
        assert told.endswith(f"{names[0]} {kills[0]}, {names[1]} {kills[1]}.")
        if len(latest) == 2:
            assert board.locator(".alakgo-killed").count() == sum(latest)
    assert any(kills) and f"{names[state.result < 0]} wins" in status(board)

    third = state.game.move_text(state.moves[2])
    counter = click(board, "To the start", "Forward", "Forward", "Forward")
    assert counter == ["3", "/", str(len(state.moves)), third]
    reply = state.game.move_text(state.moves[3])
    assert click(board, *([reply.replace("pass", "Pass")] if is_go else reply)) == counter
    assert "Not played" in status(board)
    assert click(board, "Back", *([third] if is_go else third))[:3] == ["4", "/", "4"]
    board.get_by_label(names[0], exact=True).select_option(label="greedy")
    settled(board)
    assert click(board, "New game") == ["0", "/", "0"]


def study_a_record(board):
    page = board.page
    assert "<b>Ann (black) against Bo (white), 19 moves" in board.inner_text()
    assert "(W+7.5)" in board.inner_text() and "white wins by 7.5" in status(board)
    board.get_by_label("show").select_option(label="ownership")
    assert "black has 21 points and white 28" in status(board)
    assert [board.locator(f".alakgo-owned-{mark}").count() for mark in "xo"] == [11, 11]
    board.get_by_label("show").select_option(label="nothing")
    settled(board)

    # A drag is drawn step by step, with no word from Python in between.
    drag = """slider => [...Array(19).keys()].map(ply => {
        slider.value = ply;
        slider.dispatchEvent(new Event("input"));
        const counter = slider.closest("[tabindex]").querySelector(".alakgo-counter");
        return Number.parseInt(counter.textContent);
    })"""
    assert board.get_by_role("slider").evaluate(drag) == list(range(19))
    assert settled(board)[0] == "18"

    click(board, "To the start")
    for key in ("ArrowDown", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert click(board, "A1") == ["11", "/", "11", "A1"]
    page.keyboard.press("ArrowLeft")
    assert settled(board)[:3] == ["10", "/", "11"]
    assert click(board, "Forward", "Undo", "To the end")[:3] == ["19", "/", "19"]
    page.keyboard.press("Home")
    page.keyboard.type("a2\n")  # on the board itself, where JupyterLab's A would insert a cell
    assert page.locator(".jp-Cell").count() == len(CELLS)
    assert settled(board) == ["1", "/", "1", "A2"]
    assert click(board, "Back to the game")[:3] == ["0", "/", "19"]


@pytest.mark.slow
def test_boards_in_jupyterlab(lab, tmp_path):
    record(tmp_path, "W+7.5")
    play_a_whole_game(run_cell(lab, 0), alakgo.position("alak"))
    play_a_whole_game(run_cell(lab, 1), alakgo.position("go", size=5))
    study_a_record(board := run_cell(lab, 2))
    assert lab.locator(".alakgo-still:visible").count() == lab.get_by_text("news").count() == 0

    lab.get_by_role("button", name="Restart the kernel").first.click()
    lab.locator(".jp-Dialog .jp-mod-accept").click()
    board.get_by_text("This board is dead").wait_for()
    assert click(board, "Forward")[0] == "1"
    with lab.expect_response(
        lambda answer: answer.request.method == "PUT" and "contents" in answer.url
    ):
        lab.keyboard.press("Control+s")
    assert lab.faults == []

    # A saved picture is that of the last move, and not the one that the cell began with.
    saved = nbformat.read(tmp_path / "notebooks" / "board.ipynb", 4).cells[2].outputs
    assert saved[0].data["image/png"].strip() not in saved[1].data["text/html"]
    lab.reload()
    for number in range(len(CELLS)):
        cell = lab.locator(".jp-Cell").nth(number)
        cell.get_by_role("img", name="The board").wait_for()
        assert "This board is dead" in cell.inner_text() and "Error" not in cell.inner_text()
