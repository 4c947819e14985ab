"""Runs each command at a usual size and at ten times that, and prints its time and peak memory.

    python benchmarks/scaling.py

Times include starting Python. A first round at a hundredth of the size fills the compile cache.
"""

import os
import subprocess
import sys
import tempfile
import time

# Each with its usual N. They run in this order in one folder, and read what the earlier ones left.
COMMANDS = (
    ("generate go -n N -o go -j 1", 10_000),
    ("info go", 10_000),
    ("report go -o go.html", 10_000),
    ("generate go -n N -o few -j 1", 1000),
    ("export few -o few.zip", 1000),
    ("import few.zip -o imported -j 1", 1000),
    ("train playout few -o table --epochs 1", 1000),
    ("generate alak -n N -o alak -j 1", 10_000),
    ("export alak -o alak.csv", 10_000),
    ("train kills alak -o kills --epochs 1", 10_000),
    ("evaluate kills alak", 10_000),
    ("arena alak greedy random -n N -o quick -j 1", 2000),
    ("arena alak mcts:tuned=off mcts:tuned=off -n N -o slow -j 1", 100),
    ("grade alak mcts:tuned=off -n N -j 1", 2000),
    ("analyze go E5 --player mcts:sims=N", 100_000),
)


def measure(command: str, size: int, folder: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    words, began = command.replace("N", str(size)).split(), time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "alakgo", *words], cwd=folder, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            output.seek(0)
            sys.exit(f"'{' '.join(words)}' failed: {output.read().decode()}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as tiny,
        tempfile.TemporaryDirectory() as usual,
        tempfile.TemporaryDirectory() as large,
    ):
        for command, size in COMMANDS:
            measure(command, max(size // 100, 20), tiny)
            seconds, memory = measure(command, size, usual)
            more_seconds, more_memory = measure(command, 10 * size, large)
            print(
                f"{command:46}{size:9,}{seconds:7.1f} s{more_seconds:7.1f} s"
                f"{memory:7.0f} MB{more_memory:7.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
