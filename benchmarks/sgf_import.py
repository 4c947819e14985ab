"""Times `import` against parsing and replaying the same files with sgfmill alone.

python benchmarks/sgf_import.py FOLDER
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from sgfmill import sgf, sgf_moves

import alakgo

ROUNDS = 5


def with_sgfmill(files: list[Path]) -> float:
    began = time.perf_counter()
    for file in files:
        board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(file.read_bytes()))
        for colour, point in moves:
            if point:
                board.play(*point, colour)
    return len(files) / (time.perf_counter() - began)


def with_alakgo(files: list[Path], jobs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        alakgo.import_sgf(files, folder, jobs=jobs)
        return len(files) / (time.perf_counter() - began)


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).rglob("*.sgf"))
    with_alakgo(files, 1)  # compiles
    for jobs in (1, 2):
        rounds = [(with_alakgo(files, jobs), with_sgfmill(files)) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(rates) for rates in zip(*rounds, strict=True))
        ratio = statistics.median(one / other for one, other in rounds)
        print(f"-j {jobs}: {ours:,.0f} files a second, sgfmill {theirs:,.0f}; {ratio:.2f} times")
