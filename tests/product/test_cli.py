import json
import shlex
import subprocess
import sys

import pytest

import alakgo
from alakgo._bench.workloads import BENCHMARKS


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("genrate alak", ["genrate"]),
        ("generate alak", ["--output"]),
        ("generate alak -o d -n many", ["'many'"]),
        ("generate alak -o d -n 0", ["--games", "'0'", "from 1 to"]),
        ("generate alack -o d", ["'alack'", "did you mean 'alak'"]),
        ("generate nowhere:Game -o d", ["'nowhere:Game'"]),
        ("generate json:loads -o d", ["'json:loads' is not a game"]),
        ("generate alak -o d --komi 5", ["--komi does not apply to alak"]),
        ("generate alak -o d --seed -1", ["--seed", "'-1'"]),
        ("generate alak -o d -j 0", ["--jobs", "'0'"]),
        ("generate alak -o d --keep-quiet nan", ["--keep-quiet", "0 to 1"]),
        ("generate alak -o d --export d.xlsx", ["'d.xlsx'", ".csv"]),
        ("generate alak -o d --export d.sgf", ["'d.sgf'", "for go"]),
        ("generate alak -o d --player human", ["only in the play command"]),
        ("generate alak -o ''", ["empty"]),
        ("generate go -o d -b 20", ["'20'", "2 to 19"]),
        ("generate go -o d --komi inf", ["--komi"]),
        ("generate go -o d --handicap 10", ["'10'", "2 to 9"]),
        ("generate go -o d --repetition super", ["'super'", "positional"]),
        ("arena alak random", ["2 players"]),
        ("arena alak random mcst", ["did you mean 'mcts'"]),
        ("arena alak random mcts:sim=5", ["did you mean 'sims'"]),
        ("arena alak random mcts:sims", ["no value"]),
        ("arena alak random mcts:sims=1e3", ["'1e3'", "whole number"]),
        ("arena alak random mcts:sims=2,sims=3", ["twice"]),
        ("arena alak random mcts:sims=2000000000", ["memory", "nodes="]),
        ("arena alak random mcts:nodes=5", ["too few"]),
        ("arena alak random mcts:noise=0.2,tuned=off", ["prior=uniform"]),
        ("arena alak random mcts:model=m", ["would not use"]),
        ("arena alak random mcts --time 0", ["time", "'0.0'"]),
        ("arena alak random g2g:model=absent", ["'absent' does not exist"]),
        ("arena alak random gnugo", ["only go"]),
        ("arena go random perfect", ["only alak"]),
        ("arena go random g2g -b 7", ["size 7", "train kills"]),
        ("arena go random 'gtp:no-such-engine --gtp' -o t", ["'no-such-engine'", "not found"]),
        ("arena go random 'gtp:\"open'", ["cannot split"]),
        ("arena tictactoe random greedy", ["nothing is ever killed"]),
        ("train kill d -o m", ["did you mean 'kills'"]),
        ("train kills absent -o m", ["'absent'"]),
        ("train kills d -o m --layers wide", ["'wide'"]),
        ("solve go", ["only alak"]),
        ("solve alak xox___________", ["cannot arise"]),
        ("solve alak xx__oo________ --to-move z", ["'z'"]),
        ("analyze alak 45,45", ["'45' is illegal"]),
        ("analyze tictactoe 1,4,2,5,3", ["over"]),
        ("analyze go absent.sgf", ["'absent.sgf'"]),
        ("info absent", ["'absent'", "does not exist"]),
        ("import absent -o d --min-rank strong", ["'strong'"]),
        ("play alak --save game.sgf", ["for go"]),
        ("bench go9", ["'go9'"]),
        ("pipeline alak -o d --backend torch", ["'torch'"]),
    ],
)
def test_bad_input_is_one_line_with_status_2_and_writes_nothing(cli, tmp_path, line, words):
    outcome = cli(*shlex.split(line))
    assert (outcome.status, outcome.out) == (2, "")
    (message,) = [line for line in outcome.err.splitlines() if not line.startswith("Compiling")]
    assert all(word in message for word in words), message
    assert not list(tmp_path.iterdir())


def test_json_is_one_object_with_the_promised_keys_and_text_is_text(cli):
    for line, key, inner in [
        ("generate alak -n 40 -o data", "games", None),
        ("info data", "rows", None),
        ("train kills data -o model --backend sklearn --epochs 1", "confusion_matrix", None),
        ("evaluate model data", "auc", None),
        ("export data -o rows.csv --overwrite", "games", None),
        (
            "arena alak random greedy g2g -n 2",
            "pairs",
            "a b wins draws losses forfeits distinct_games score interval",
        ),
        ("analyze alak 45,98", "positions", "move value candidates"),
        ("analyze alak 45,98,36 --all-moves", "positions", "played loss win_rate_after"),
        ("solve alak xx_x_xo__o____", "positions", "value plies"),
        ("grade alak greedy -n 20", "optimal_rate", None),
        ("players", "players", "name options"),
        ("play tictactoe --first random", "result", None),
        (
            "bench go9-playouts --seconds 0.01",
            "results",
            "name rate unit stdev mean_moves black_wins",
        ),
    ]:
        found = cli(*line.split(), "--json").json[key]
        assert inner is None or found[0].keys() >= set(inner.split()), line
        as_text = cli(*line.split())
        assert (as_text.status, as_text.out[:1] not in "{") == (0, True), line


def test_info_carries_on_past_bad_paths(cli, alak_data):
    outcome = cli("info", "absent", alak_data.path, "--json")
    assert (outcome.json["skipped"], outcome.json["items"][0]["games"]) == (1, 300)
    assert "'absent'" in outcome.err


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHMARKS)
def test_every_benchmark_counts_something(name):
    (result,) = alakgo.bench(name, seconds=0.01, repeats=2)["results"]
    assert result["rate"] > 0


def modules_after(code, typed=""):
    script = f"import sys, json\n{code}\nprint(json.dumps(list(sys.modules)))"
    done = subprocess.run(
        [sys.executable, "-c", script], input=typed, capture_output=True, text=True, check=True
    )
    return {name.partition(".")[0] for name in json.loads(done.stdout.splitlines()[-1])}


def test_help_and_play_import_nothing_heavy():
    run = "from alakgo._cli.main import run; run({})"
    assert not modules_after(run.format(["--help"])) & {"numba", "numpy", "pandas"}
    played = modules_after(
        run.format(["play", "alak", "--second", "mcts:playout=g2g,sims=5"]), "45\n"
    )
    assert "numba" in played
    assert not played & {"tensorflow", "keras", "sklearn", "pandas", "pyarrow"}


def test_a_file_that_hides_one_of_our_packages_is_named(tmp_path):
    (tmp_path / "training.py").touch()
    done = subprocess.run(
        [sys.executable, "-c", "import alakgo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "training.py' hides alakgo's own package" in done.stderr


def test_a_closed_pipe_is_no_traceback(program):
    process = program("players")
    process.stdout.close()
    assert process.stderr.read() == b""
