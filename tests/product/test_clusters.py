"""Ray, on a cluster of two nodes that these tests start on loopback and stop."""

import contextlib
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil
import pytest
from conftest import ROOT, free_port, wait_until
from sklearn.tree import DecisionTreeClassifier

import alakgo
from alakgo._ray.offline import offline_environment
from alakgo._shipped import shipped_folder
from mcts.support.files import cache_folder

pytest.importorskip("ray")
HERE = Path(__file__).parent
# At Ray's own niceness of 15, workers starve whenever other tests fill the cores.
AT_FULL_PRIORITY = {"RAY_worker_niceness": "0"}
SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    "RAY_health_check_period_ms": "1000",
    **AT_FULL_PRIORITY,
}


@dataclass
class Cluster:
    address: str
    second_node: psutil.Process
    environment: dict

    def busy_worker(self):
        for process in self.second_node.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if "".join(process.cmdline()).startswith("ray::run"):
                    return process
        return None


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def cluster_environment(folder):
    ours = {"RAY_TMPDIR": str(folder), "ALAKGO_CACHE": str(cache_folder())}
    return {**os.environ, **offline_environment(Path(folder)), **SETTINGS, **ours}


@pytest.fixture(scope="module")
def cluster():
    """Its nodes work in a folder of their own, so that no relative path of ours leads anywhere."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's are too long for a socket's name
        environment = cluster_environment(folder)
        command = [sys.executable, HERE / "two_nodes.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with psutil.Popen(command, cwd=folder, env=environment, **pipes) as holder:
            try:
                _, address, pid = next(line for line in holder.stdout if "ready" in line).split()
                yield Cluster(address, psutil.Process(int(pid)), environment)
            finally:
                kill([*holder.children(recursive=True), holder])


@pytest.fixture
def on_cluster(cluster, program):
    return lambda *words: program(
        *words, "--ray", cluster.address, "--json", env=cluster.environment
    )


def finished(process):
    output, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors.decode()
    return json.loads(output)


@pytest.mark.slow
def test_generate_gives_the_same_rows_though_a_worker_is_killed(cluster, on_cluster, cli, tmp_path):
    shutil.copytree(shipped_folder("models") / "alak-prior", tmp_path / "mine")
    words = "generate", "alak", "-n", 500, "--player", "az:model=mine,sims=100", "--seed", 5
    assert cli(*words, "-o", "near").status == 0  # first, so that no worker has to compile
    process = on_cluster(*words, "-o", "far")
    wait_until(lambda: (tmp_path / "far" / "part-000000.parquet").exists() or process.poll())
    wait_until(cluster.busy_worker, 30).kill()
    assert not (tmp_path / "far" / "part-000004.parquet").exists()
    finished(process)
    pd.testing.assert_frame_equal(pd.read_parquet("far"), pd.read_parquet("near"))


@pytest.mark.slow
@pytest.mark.parametrize("player", ["policy", "mcts:sims=5"])
def test_label_gives_the_same_rows(on_cluster, cli, alak_data, player):
    words = "label", alak_data.path, "--where", "game < 20", "--player", player
    assert cli(*words, "-o", "near").status == 0
    finished(on_cluster(*words, "-o", "far"))
    assert alakgo.load("far").manifest["shards"] == alakgo.load("near").manifest["shards"]


@pytest.mark.slow
def test_a_game_of_the_users_own_travels_with_its_file(on_cluster, cli, tmp_path):
    shutil.copy(ROOT / "examples" / "plain_domineering.py", tmp_path / "my_game.py")
    words = "generate", "my_game:Domineering", "-n", 20
    finished(on_cluster(*words, "-o", "far"))
    assert cli(*words, "-o", "near").status == 0
    assert alakgo.load("far").manifest["shards"] == alakgo.load("near").manifest["shards"]


@pytest.mark.slow
def test_a_saved_model_a_bare_file_and_a_function_travel(on_cluster, cli, alak_data):
    tree = DecisionTreeClassifier(max_depth=9).fit(*alak_data.to_numpy("kills", flat=True)[:2])
    alakgo.save_model(tree, "tree", "alak")
    alakgo.export("alak-prior", "prior.onnx")
    Path("far_player.py").write_text("def last(position):\n    return position.legal_moves()[-1]\n")
    words = "arena", "alak", "g2g:model=tree", "policy:model=prior.onnx", "far_player:last", "-n", 4
    assert cli(*words, "-o", "near").status == 0
    finished(on_cluster(*words, "-o", "far"))
    far, near = (
        [alakgo.load(name).game(number).moves for number in range(12)] for name in ("far", "near")
    )
    assert far == near


@pytest.mark.slow
def test_selfplay_learns_from_the_workers_games(on_cluster):
    """The workers take cores from the trainer here, so it gets small batches."""
    options = "--layers", 32, "--evaluation-games", 300, "--sims", 64
    options += "--batch-size", 128, "--learning-rate", 0.01
    run = {"minutes": 0, "samples": 0}
    while run["samples"] < 100_000:
        minutes = "--minutes", run["minutes"] + 0.3
        run = finished(on_cluster("selfplay", "tictactoe", "-o", "run", *options, *minutes))
    assert run["log"][-1]["remote_games"] > 0
    assert run["log"][-1]["vs random"] > 0.7


@pytest.mark.slow
def test_arena_gives_the_same_games_though_a_node_is_lost(cluster, on_cluster, cli, tmp_path):
    words = "arena", "go", "-b", 5, "mcts:sims=600", "greedy", "random", "-n", 200, "--comments"
    assert cli(*words, "-o", "near").status == 0
    process = on_cluster(*words, "-o", "far")
    wait_until(lambda: (tmp_path / "far" / "records").exists() or process.poll())
    wait_until(cluster.busy_worker)
    kill([cluster.second_node, *cluster.second_node.children(recursive=True)])
    assert not (tmp_path / "far" / "records" / "game-000399.sgf").exists()
    finished(process)
    far, near = (
        [path.read_bytes() for path in sorted(Path(folder, "records").iterdir())]
        for folder in ("far", "near")
    )
    assert (len(far), far) == (600, near)


@pytest.mark.slow
def test_local_ray_plays_a_users_model_and_leaves_no_process(alak_data, tmp_path):
    script = f"""
import alakgo, psutil, time
from sklearn.tree import DecisionTreeClassifier
x, y, _, _ = alakgo.load({str(alak_data.path)!r}).to_numpy("kills", flat=True)
players = alakgo.player("g2g", DecisionTreeClassifier().fit(x, y)), "random"
far, near = (alakgo.arena("alak", *players, games=20, ray=ray) for ray in ("local", None))
assert far.games_table().equals(near.games_table())
assert not psutil.wait_procs(psutil.Process().children(recursive=True), 20)[1]
"""
    command, environment = [sys.executable, "-c", script], os.environ | AT_FULL_PRIORITY
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_an_attempt_to_leave_the_namespace_is_seen(attempts_to_leave):
    script = "import socket; socket.socket().connect_ex(('{}', 9))"
    assert attempts_to_leave("-c", script.format("127.0.0.1")) == 0
    assert attempts_to_leave("-c", script.format("192.0.2.1")) > 0  # reserved for documentation


@pytest.mark.slow
def test_a_local_ray_tries_no_other_machine_and_its_workers_keep_our_home(attempts_to_leave):
    script = """
import pathlib, time
from alakgo._ray import jobs_on
home = pathlib.Path.home()
with jobs_on("local", 1) as jobs:
    assert list(jobs.map(lambda _: pathlib.Path.home(), [0])) == [home] == [pathlib.Path.home()]
    time.sleep(5)  # its head reports from a process of its own
"""
    assert attempts_to_leave("-c", script, env=os.environ | AT_FULL_PRIORITY) == 0


@pytest.mark.slow
def test_the_cluster_of_these_tests_tries_no_other_machine(attempts_to_leave):
    with tempfile.TemporaryDirectory() as folder:
        nodes = HERE / "two_nodes.py"
        assert attempts_to_leave(nodes, env=cluster_environment(folder)) == 0


# Ray learns its address by asking the kernel for the route to 8.8.8.8, which sends nothing. That
# route leads to loopback here, where a datagram that was sent would still be counted.
AS_ON_A_NETWORK = """
ip address add HOST/32 dev lo
ip route add 8.8.8.8 dev lo src HOST
"""
USE_BOTH_NODES = """
python -c "import ray; ray.init('auto'); assert len(ray.nodes()) == 2"
python -m alakgo generate tictactoe -n 4 -o far --ray HOST:6379
"""


@pytest.mark.slow
def test_the_manuals_cluster_starts_and_tries_no_other_machine(attempts_to_leave, tmp_path):
    manual = (ROOT / "docs" / "clusters.md").read_text()
    head, other = re.findall(r"^```sh\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    other = other.replace("TOKEN", "$(HOME=$PWD/head ray get-auth-token)")
    homes = "mkdir {0}; export HOME=$PWD/{0}\n".format
    script = f"{AS_ON_A_NETWORK}({homes('head')}{head})\n{homes('other')}{other}{USE_BOTH_NODES}"
    script = script.replace("HOST", "198.51.100.1")  # reserved for documentation
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    plain |= {"PATH": f"{Path(sys.executable).parent}:{plain['PATH']}:/usr/sbin"}
    with tempfile.TemporaryDirectory() as folder:
        ours = {"RAY_TMPDIR": folder, "ALAKGO_CACHE": str(cache_folder())}
        environment = {**plain, **ours, **AT_FULL_PRIORITY}
        shell = f"import os; os.execvp('sh', ['sh', '-ec', {script!r}])"
        assert attempts_to_leave("-c", shell, env=environment) == 0
    assert alakgo.load(tmp_path / "far").summary()["games"] == 4


def test_a_bad_address_is_refused_before_anything_is_written(cli, tmp_path):
    for address, words in (("lokal", "not an address"), (f"127.0.0.1:{free_port()}", "nothing")):
        outcome = cli("generate", "alak", "-o", "data", "--ray", address)
        assert (outcome.status, words in outcome.err) == (2, True)
    assert not list(tmp_path.iterdir())
