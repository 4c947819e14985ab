"""The board widget: its requests one by one, and whole games by clicks in JupyterLab."""

import os
import secrets

import nbformat
import pytest
from conftest import free_port, is_listening, wait_until

import alakgo


def ask(board, request, ply=None, **details):
    ply = board._view["ply"] if ply is None else ply
    board._answer(board, {"request": request, "ply": ply, **details})
    return board._view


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
    assert len(moves(board._view)) == len(moves(ask(board, "restart"))) == 1
    assert len(moves(ask(board, "seat", side=1, index=1))) == 1  # two engines wait to be asked
    assert len(moves(ask(board, "move"))) == 2


def test_a_game_is_kept_until_another_move_is_played_in_it(go_data):
    game = go_data.game(0)
    board = alakgo.widget(game, analyst="mcts:sims=50")
    view = ask(board, "overlay", ply=4, index=1)
    assert repr(board.position) == repr(game.position(4))
    assert 0.5 < sum(move["share"] for move in view["marks"]["moves"]) < 1.001
    assert len(ask(board, "overlay", index=2)["marks"]["owners"]) == 25
    same = board.position.game.parse_move(game.moves[4])
    assert moves(ask(board, "play", cells=[same])) == game.moves
    assert moves(ask(board, "play", cells=[])) == [*game.moves[:5], "pass"]


def test_other_games_and_players_are_refused():
    with pytest.raises(alakgo.InputError, match="alak and go"):
        alakgo.widget("tictactoe")
    with pytest.raises(alakgo.InputError, match="only alak"):
        alakgo.widget("go", second="perfect")


@pytest.fixture
def lab(page, program, tmp_path):
    """Runs a cell in the JupyterLab of `alakgo notebooks`, and gives the board that it shows."""

    def show(cell):
        port, token = free_port(), secrets.token_hex()
        (tmp_path / "notebooks").mkdir()
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
        notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, tmp_path / "notebooks" / "board.ipynb")
        options = [f"--port={port}", "--ip=127.0.0.1", "--no-browser", "--allow-root"]
        homes = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA")}
        environment = {**os.environ, **homes, "JUPYTER_TOKEN": token}
        with (tmp_path / "log").open("w") as log:
            servers.append(program("notebooks", "--", *options, env=environment, stderr=log))
        wait_until(lambda: is_listening(port))
        page.set_default_timeout(180_000)
        page.goto(f"http://127.0.0.1:{port}/lab/tree/board.ipynb?token={token}")
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-Cell .cm-content").click()
        page.keyboard.press("Shift+Enter")
        return page.locator(".alakgo-board")

    servers = []
    yield show
    for server in servers:
        server.terminate()
        server.wait(30)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "rules"), [("alak", {}), ("go", {"size": 5})])
def test_a_whole_game_by_clicks(lab, page, tmp_path, game, rules):
    board = lab(f"import alakgo\nalakgo.widget({game!r}, second='az:sims=30', seed=1, **{rules})")
    state = alakgo.position(game, **rules)

    def settled():
        page.locator('.alakgo-board[aria-busy="false"]').wait_for()
        return board.locator(".alakgo-counter").inner_text().split()

    board.get_by_label("show").select_option(label="the engine's moves")
    settled()
    assert board.locator(".alakgo-overlay text").count() > 0
    while not state.is_over:
        move = state.game.move_text(state.casual_moves()[0])
        for name in [move.replace("pass", "Pass")] if game == "go" else move:
            board.get_by_role("button", name=name, exact=True).click()
        state.play(move)
        counter = settled()
        if not state.is_over:
            state.play(counter[-1])
        assert int(counter[0]) == len(state.moves)
        if len(state.moves) == 6:
            page.screenshot(path=tmp_path / f"{game}.png")
    winner = state.game.player_names[state.result < 0]
    assert f"{winner} wins" in board.get_by_role("status").inner_text()

    board.get_by_label("To the start").click()
    for _ in range(3):
        board.get_by_label("Forward").click()
    assert settled() == ["3", "/", str(len(state.moves)), state.game.move_text(state.moves[2])]
    board.get_by_label(state.game.player_names[0], exact=True).select_option(label="greedy")
    settled()
    board.get_by_label("New game").click()
    assert settled() == ["0", "/", "0"]
    assert page.faults == []
