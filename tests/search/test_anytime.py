"""Stopping on request, pondering, and keeping pace with the opponent. No test waits on a clock."""

import io
import queue
import subprocess
import sys
import threading
import time

import pytest
from conftest import slow

import alakgo
from alakgo._games import make_game
from alakgo._go.gtp import finished
from alakgo._go.judges import shipped_forecast
from alakgo._players.building import entrant
from alakgo._playing.terminal import Seats, TerminalGame
from go.gtp.engine import Engine
from mcts.compiled.randomness import new_stream
from mcts.search.budget import Budget
from mcts.search.tree import ROOT

CONNECT4, GO = make_game("connect4"), make_game("go", size=5)
FOR_EVER = "mcts:time=86400"


def build(game, player):
    return entrant(game, player, may_ponder=True).build()


def wait_until(condition):
    for _ in range(20_000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never came to pass")


def visits_in(thoughts):
    return sum(each["visits"] for each in thoughts["candidates"])


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("connect4", ""),
        ("connect4", ",threads=2"),
        slow("amazons", ""),
        ("phantom", ",hidden=separate"),
    ],
)
def test_a_search_that_is_stopped_at_once_has_a_move(game, options):
    state, player = make_game(game).start(), build(make_game(game), FOR_EVER + options)
    player.hurry = lambda: True
    assert player.choose(state, new_stream(0)).move in state.legal_moves()


def test_slices_shrink_to_the_time_that_is_left(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    budget, slices = Budget(None, 0.1), []
    while count := budget.claim(rate=100_000, most=10**9, threads=1):
        slices.append(count)
        now[0] += count / 100_000
    assert max(slices) == 1000
    assert now[0] == pytest.approx(0.1, abs=2e-5)


@pytest.mark.skipif(sys.platform == "win32", reason="its clock for threads is too coarse")
@pytest.mark.parametrize(
    ("stall", "forgives", "left"), [(0.005, True, 0.001), (0.005, False, -0.004), (1, True, -0.979)]
)
def test_a_short_stall_is_given_back(monkeypatch, stall, forgives, left):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "thread_time", lambda: 7.0)
    budget = Budget(None, 0.001, forgives_stalls=forgives)
    now[0] += stall
    assert budget.seconds_left == pytest.approx(left)


def test_a_player_that_is_stalled_before_its_search_still_searches():
    player = build(CONNECT4, "mcts:time=0.002")
    player.warm_up(CONNECT4)
    move_to = player.search.move_to
    player.search.move_to = lambda *given: (time.sleep(0.003), move_to(*given))
    visits = []
    for seed in range(20):
        player.new_game()
        candidates = player.choose(CONNECT4.start(), new_stream(seed)).candidates
        visits.append(sum(each.visits for each in candidates))
    assert max(visits) > 50


def test_an_engine_runs_until_it_is_stopped_and_keeps_its_tree():
    engine = alakgo.Engine("connect4", position="4,4")
    assert visits_in(engine.think(sims=300)) == 300
    engine.start()
    wait_until(lambda: engine._player.search.tree.visits[ROOT] > 50_000)
    thoughts = engine.stop()
    assert visits_in(thoughts) > 50_000
    engine.start()
    engine.play(thoughts["move"])
    assert visits_in(engine.think(sims=1)) > 5000
    assert (engine.result, len(engine.legal_moves())) == (None, 7)
    assert "win rate" in repr(thoughts)
    with pytest.raises(alakgo.InputError, match="call start first"):
        engine.stop()


@pytest.mark.slow
def test_a_program_can_end_while_its_engine_runs(tmp_path):
    program = "import alakgo; alakgo.Engine('connect4', 'mcts:threads=2').start()"
    assert (
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, timeout=200).returncode == 0
    )


def test_the_terminal_ponders_while_the_human_thinks(monkeypatch, capsys):
    player = build(CONNECT4, "mcts:sims=10,ponder=on")

    class Thinker(io.StringIO):
        def readline(self):
            wait_until(lambda: player.search.tree.visits[ROOT] > 20_000)
            return super().readline()

    player.warm_up(CONNECT4)
    monkeypatch.setattr("sys.stdin", Thinker("4\nquit\n"))
    seats = Seats([None, player], ("", ""), None, 0)
    game = TerminalGame(CONNECT4.start(), seats, new_stream(0), False, None, None)
    assert sum(each.visits for each in game.run().decisions[1].candidates) > 1000


@pytest.fixture
def served():
    """Starts a GTP engine on a thread; gives its player, a queue for lines, and its output."""
    lines, output, threads = queue.Queue(), io.StringIO(), []

    def serve(spec):
        player = build(GO, spec)

        def for_board(game):
            if game.size != GO.size:
                raise alakgo.InputError("it plays only on 9x9")
            return player

        engine = Engine(GO, for_board, shipped_forecast, finished, new_stream(0), 0.0, False)
        threads.append(threading.Thread(target=engine.serve, args=(iter(lines.get, None), output)))
        threads[-1].start()
        return player, lines, output

    yield serve
    lines.put("# interrupt")
    lines.put(None)
    threads[0].join()


@pytest.mark.slow
def test_gtp_ponders_after_its_move_and_keeps_the_reply_s_subtree(served):
    player, lines, output = served("mcts:sims=10,ponder=on")
    lines.put("genmove b")
    wait_until(lambda: output.getvalue() and player.search.tree.visits[ROOT] > 20_000)
    reply = GO.move_text(player.search.decision().move)
    lines.put(f"play w {reply}")
    lines.put("lz-genmove_analyze b")
    wait_until(lambda: "play " in output.getvalue())
    assert int(output.getvalue().partition("visits ")[2].split()[0]) > 100


@pytest.mark.slow
def test_gtp_does_not_ponder_on_a_board_that_its_player_is_not_for(served, tmp_path):
    (tmp_path / "large.sgf").write_text("(;SZ[13];B[aa])")
    _, lines, output = served("mcts:sims=10,ponder=on")
    for count, line in enumerate(["genmove b", f"loadsgf {tmp_path / 'large.sgf'}", "name"], 1):
        lines.put(line)
        wait_until(lambda count=count: output.getvalue().count("= ") == count)
    assert output.getvalue().endswith("= alakgo\n\n")


@pytest.mark.slow
def test_gogui_s_interrupt_ends_a_search_with_a_move(served):
    player, lines, output = served(FOR_EVER)
    lines.put("genmove b")
    wait_until(lambda: player._steps_seen == 0 and player.search.tree.visits[ROOT] > 1000)
    assert output.getvalue() == ""
    lines.put("# interrupt")
    wait_until(output.getvalue)
    assert GO.start().check(output.getvalue().split()[1]) >= 0


def test_a_mirror_allows_itself_the_opponent_s_time(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    state, player = CONNECT4.start(), build(CONNECT4, "mcts:mirror=on")
    assert player.allowance(state) == (None, 1.0)
    for seconds, allowed in ((3.5, 3.5), (0.25, 0.25), (1000, 60)):
        state.play(player.think(state, new_stream(0), Budget(10)).move)
        now[0] += seconds
        state.play(state.legal_moves()[0])
        assert player.allowance(state) == (None, allowed)
