"""Times alakgo back to back with its peers, on one thread, and prints the ratios.

    python benchmarks/peers.py [--libego9 BINARY] [--libego19 BINARY] [--pachi BINARY]
                               [--mctx PYTHON] [--peer BENCHMARK COMMAND] [--only BENCHMARK...]

OpenSpiel is always timed: `pip install open_spiel`. Each round times one of ours and then its
peer, so that both meet the same load; the ratio is the median of the rounds.
"""

import argparse
import re
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyspiel

import alakgo

SIMULATIONS = 10_000  # a search, as in go9-search


def open_spiel_playouts(size: int) -> float:
    """Python reaches its C++ playouts only through a search: here, of one simulation."""
    count, game = 5000 if size == 9 else 300, pyspiel.load_game("go", {"board_size": size})
    rollouts = pyspiel.RandomRolloutEvaluator(count, 1)
    bot = pyspiel.MCTSBot(game, rollouts, 2.0, 1, 1000, False, 1, False)
    began = time.perf_counter()
    bot.mcts_search(game.new_initial_state())
    return count / (time.perf_counter() - began)


def open_spiel_search(name: str) -> float:
    game = pyspiel.load_game(name)
    rollout = pyspiel.RandomRolloutEvaluator(1, 1)
    bot = pyspiel.MCTSBot(game, rollout, 2.0, SIMULATIONS, 1000, False, 1, False)
    began = time.perf_counter()
    bot.step(game.new_initial_state())
    return SIMULATIONS / (time.perf_counter() - began)


def our_rate(name: str) -> float:
    return alakgo.bench(name, repeats=2, seconds=0.4)["results"][0]["rate"]


def output_of(words: list[str], typed: str = "") -> str:
    done = subprocess.run(words, input=typed, capture_output=True, text=True, check=True)
    return done.stderr + done.stdout


def libego(binary: str, thousands: int) -> float:
    return 1000 * float(
        re.findall(r"([\d.]+) kpps\n", output_of([binary, "-b", str(thousands)]))[0]
    )


def pachi(binary: str, playout: str) -> float:
    """Its own count of playouts a second, with no patterns or joseki in the tree."""
    words = [
        binary,
        "--nopatterns",
        "--nojoseki",
        "-t",
        f"={SIMULATIONS}",
        f"threads=1,playout={playout}",
    ]
    text = output_of(words, "boardsize 9\nclear_board\nkomi 7.5\ngenmove b\nquit\n")
    return float(re.findall(r"(\d+) games/s[ ,)]", text)[-1])


def last_number(words: list[str]) -> float:
    return float(output_of(words).split()[-1])


def chosen_peers(options: argparse.Namespace) -> list[tuple[str, str, Callable[[], float]]]:
    peers: list[tuple[str, str, Callable[[], float]]] = [
        ("go9-playouts", "OpenSpiel", partial(open_spiel_playouts, 9)),
        ("go19-playouts", "OpenSpiel", partial(open_spiel_playouts, 19)),
        ("go9-search", "OpenSpiel", partial(open_spiel_search, "go(board_size=9)")),
        ("connect4-search", "OpenSpiel", partial(open_spiel_search, "connect_four")),
        ("connect4-uniform-search", "OpenSpiel", partial(open_spiel_search, "connect_four")),
        ("go9-two-thread-search", "one thread", partial(our_rate, "go9-search")),
    ]
    if options.libego9:
        peers.append(("go9-playouts", "libego", partial(libego, options.libego9, 100)))
    if options.libego19:
        peers.append(("go19-playouts", "libego", partial(libego, options.libego19, 20)))
    if options.pachi:
        peers.append(("go9-search", "Pachi", partial(pachi, options.pachi, "light")))
        peers.append(("go9-pattern-search", "Pachi", partial(pachi, options.pachi, "moggy")))
    if options.mctx:
        script = str(Path(__file__).with_name("mctx_uniform.py"))
        peers.append(("go9-uniform", "mctx", partial(last_number, [options.mctx, script])))
    for name, command in options.peer:
        words = shlex.split(command)
        peers.append((name, Path(words[0]).name, partial(last_number, words)))
    return peers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--libego9", help="libego's engine, built for 9x9")
    parser.add_argument("--libego19", help="the same, built for 19x19")
    parser.add_argument("--pachi")
    parser.add_argument("--mctx", help="a Python that has jax, pgx and mctx")
    parser.add_argument(
        "--peer",
        nargs=2,
        action="append",
        default=[],
        metavar=("BENCHMARK", "COMMAND"),
        help="any command whose last word of output is its rate",
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", metavar="BENCHMARK")
    options = parser.parse_args()
    print(f"{'benchmark':24}{'ours':>11}  {'peer':10}{'its rate':>10}{'ratio':>8}  range")
    for name, peer, measure in chosen_peers(options):
        if options.only and name not in options.only:
            continue
        ours, theirs = [], []
        for _ in range(options.rounds):
            ours.append(our_rate(name))
            theirs.append(measure())
        ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
        rate, their_rate, ratio = map(statistics.median, (ours, theirs, ratios))
        rates = f"{name:24}{rate:11,.0f}  {peer:10}{their_rate:10,.0f}"
        print(f"{rates}{ratio:8.2f}  {min(ratios):.2f} to {max(ratios):.2f}", flush=True)


if __name__ == "__main__":
    main()
