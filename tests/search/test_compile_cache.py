"""A game of the user's own, in a file that changes."""

import ast
import gc
import io
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mcts.compiled import jit, sources
from mcts.compiled.sources import source_digest
from mcts.games import tictactoe
from mcts.support.parsing import arrays_in

SOURCE = Path(tictactoe.__file__).read_text().replace("own_marks", "my_marks")


@pytest.fixture
def result_of_a_row(program, tmp_path):
    def run(source, cache):
        (tmp_path / "mine.py").write_text(source)
        words = "play", "mine:TicTacToe", "--second", "human", "--json"
        environment = {**os.environ, "ALAKGO_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        out, err = program(*words, env=environment).communicate(b"1\n4\n2\n5\n3\n")
        return json.loads(out)["result"], b"Compiling" in err

    return run


@pytest.mark.slow
def test_the_cache_is_used_until_the_game_changes_or_a_file_is_damaged(result_of_a_row, tmp_path):
    cache, misere = tmp_path / "cache", SOURCE.replace("return -1.0 if", "return 1.0 if")
    assert result_of_a_row(SOURCE, cache) == (1, True)
    assert result_of_a_row(SOURCE, cache) == (1, False)
    assert result_of_a_row(misere, cache) == (-1, True)
    for file in filter(Path.is_file, cache.rglob("*")):
        file.write_bytes(file.read_bytes()[:-100])
    assert result_of_a_row(SOURCE, cache) == (1, True)


@pytest.mark.slow
def test_an_edit_to_a_helper_or_to_its_data_is_compiled(result_of_a_row, tmp_path):
    source = SOURCE.replace("return -1.0 if", "return lost() if") + "\nfrom helper import lost\n"
    helper = """from alakgo.contract import inline
LOSS = float(open("loss.txt").read())
@inline
def lost():
    return {}LOSS
"""
    for sign, loss, expected in [("", -1, (1, True)), ("-", -1, (-1, True)), ("-", 1, (1, True))]:
        (tmp_path / "helper.py").write_text(helper.format(sign))
        (tmp_path / "loss.txt").write_text(str(loss))
        assert result_of_a_row(source, tmp_path / "cache") == expected


@pytest.mark.slow
def test_without_a_writable_cache_it_runs_uncached(result_of_a_row, tmp_path):
    (tmp_path / "a file").touch()
    assert result_of_a_row(SOURCE, tmp_path / "a file" / "cache") == (1, True)


@pytest.mark.slow
def test_a_called_helper_is_cached_once_and_found_by_cached_kernels(tmp_path):
    (tmp_path / "halving.py").write_text("""from mcts.compiled.jit import called, inline, kernel
@called
def half(number):
    if number % 2:
        raise ValueError("odd")
    return number // 2
@inline
def quarter(number):
    return half(half(number))
@kernel
def first(number):
    return quarter(number)
@kernel
def second(number):
    return half(number) + 1
""")

    def run(call):
        words = sys.executable, "-c", f"from halving import *; print({call})"
        environment = {**os.environ, "ALAKGO_CACHE": str(tmp_path / "cache")}
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return (done.stdout + done.stderr).splitlines()[-1]

    assert run("first(12)") == "3"
    (stored,) = tmp_path.rglob("halving.half-*")
    written = stored.stat().st_mtime_ns
    assert run("first(12), second(12), len(first.stats.cache_hits)") == "3 7 1"
    assert stored.stat().st_mtime_ns == written
    stored.unlink()
    assert run("first(6)") == "ValueError: odd"


@pytest.mark.slow
def test_a_side_job_runs_only_if_there_is_compiling_to_do_and_is_waited_for(tmp_path):
    (tmp_path / "sides.py").write_text("""import pathlib, time
from mcts.compiled.cache import KernelCache, compile_on_the_side
from mcts.compiled.jit import kernel
@kernel
def first(number):
    return number + 1
@kernel
def second(number):
    return number + 2
def job():
    save = KernelCache.save_overload
    def save_late(*arguments):
        pathlib.Path("begun").touch()
        time.sleep(1)
        save(*arguments)
    KernelCache.save_overload = save_late
    second(1)
def main():
    compile_on_the_side(job)
    first(1)
    while first.stats.cache_misses and not pathlib.Path("begun").exists():
        time.sleep(0.01)
    print(second(1), len(second.stats.cache_hits))
""")
    words = sys.executable, "-c", "import sides; sides.main()"
    options = {"cwd": tmp_path, "env": {**os.environ, "ALAKGO_CACHE": str(tmp_path / "cache")}}
    for has_begun in True, False:
        assert subprocess.check_output(words, **options, timeout=120).split() == [b"3", b"1"]
        assert (tmp_path / "begun").exists() == has_begun
        (tmp_path / "begun").unlink(missing_ok=True)


def test_the_key_covers_the_compilers_options(monkeypatch):
    before, read = source_digest([tictactoe.__name__]), sources._source_of

    def edited(module, spec_id):
        source = read(module, spec_id)
        return source._replace(digest=b"new") if module is jit else source

    monkeypatch.setattr(sources, "_source_of", edited)
    assert source_digest([tictactoe.__name__]) not in (before, None)


def test_threads_can_read_arrays_at_once_though_garbage_is_collected_in_the_parser():
    def let_others_run(phase, info):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(0.001)

    def read(depth):
        return read(depth - 1) if depth else [arrays_in(file.getvalue()) for _ in range(30)]

    file, threshold = io.BytesIO(), gc.get_threshold()
    np.savez(file, first=np.arange(6).reshape(1, 2, 3))
    gc.callbacks.append(let_others_run)
    gc.set_threshold(10, 10**6)
    try:
        with ThreadPoolExecutor(3) as pool:
            found = list(pool.map(read, (0, 10, 20)))
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(let_others_run)
    assert {each["first"].sum() for part in found for each in part} == {15}
