"""Bitboards against Python's sets, on this processor and on one with none of its instructions."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest

from mcts.compiled import bitboards
from mcts.compiled.bitboards import CELLS, load, table_of
from mcts.compiled.jit import kernel


@kernel
def _work_out(sets, shift, results):
    one, other = load(sets[0]), load(sets[1])
    found = one & other, one | other, one - other, one << shift, one >> shift
    for row, board in enumerate((*found, bitboards.if_single(one))):
        bitboards.fill(results[row], board, 1)
    for index in range(bitboards.size(one)):
        results[6, bitboards.nth(one, index)] = index + 1
    return bitboards.is_empty(one)


def test_bitboards_behave_like_sets():
    chance = random.Random(0)
    for _ in range(500):
        count, shift = chance.choice([0, 1, 2, 9, 90, CELLS]), chance.randint(1, 63)
        one, other = (set(chance.sample(range(CELLS), each)) for each in (count, 60))
        results = np.zeros((7, CELLS), np.uint8)
        assert _work_out(table_of([one, other]), shift, results) == (not one)
        shifted = [{cell + by for cell in one} & set(range(CELLS)) for by in (shift, -shift)]
        wanted = [one & other, one | other, one - other, *shifted, one if count == 1 else set()]
        assert [set(np.flatnonzero(row)) for row in results[:6]] == wanted
        assert results[6, sorted(one)].tolist() == list(range(1, count + 1))


@pytest.mark.slow
def test_the_same_on_a_plain_processor():
    command = [sys.executable, "-m", "pytest", __file__]
    done = subprocess.run(
        command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, capture_output=True
    )
    assert b"1 passed" in done.stdout, done.stdout.decode()
