"""The figures of the search's variants, in docs/benchmarks.md, that no arena command gives.

    python benchmarks/variants.py [--seed N] NAME...

The names are those of the functions in MEASUREMENTS.
"""

import argparse
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import alakgo
from alak.solver import Solver
from alakgo._games import make_game
from alakgo._players.building import entrant
from mcts.compiled.randomness import Stream, draw_below, new_stream
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.search.decision import Decision
from training.arena import round_robin
from training.arena.intervals import score_interval
from training.arena.referee import Entrant
from training.support.jobs import Threads

sys.path.append(str(Path(__file__).parent.parent / "examples"))
GRADED_POSITIONS, GAMES = 4000, 1000


def share(scores: list[float]) -> str:
    low, high = score_interval(scores)
    return f"{np.mean(scores):.1%} of {len(scores):,} ({low:.1%} to {high:.1%})"


def grades(seed: int) -> None:
    """Each variant meets the same positions as plain UCT, so the gain has a paired interval."""
    alak = make_game("alak")
    solver = Solver(alak)
    sample = np.random.default_rng(seed).choice(
        solver.decisive_positions(), GRADED_POSITIONS, False
    )

    def keeps_value(player: Player, number: int) -> bool:
        state = alak.state_of(*sample[number])
        value = solver.verdict(state).value
        player.new_game()
        state.play(player.choose(state, new_stream(seed, number)).move)
        return solver.verdict(state).value == -value

    variants = "solver=on", "transpositions=on", "solver=on,transpositions=on", "block_loops=on"
    for sims in (1000, 10_000):
        kept = {}
        for options in ("", *variants):
            player = entrant(alak, f"mcts:tuned=off,sims={sims},{options}").build()
            kept[options] = np.array(
                [keeps_value(player, each) for each in range(len(sample))], float
            )
            gains = kept[options] - kept[""]
            error = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains))
            gain = f"{gains.mean():+.2%} +- {error:.2%}"
            print(f"{sims:6} {options:28} {share(list(kept[options]))}  {gain}")


def chains(seed: int) -> None:
    """The share of games that reach the end, searching anew at every step."""
    for game in ("Chain", "LoopedChain"):
        for options in (
            "sims=250",
            "sims=25000",
            "sims=250,uncertainty=on",
            "sims=250,block_loops=on",
        ):
            count = GAMES if game == "Chain" or "25000" not in options else 20
            with tempfile.TemporaryDirectory() as folder:
                data = alakgo.generate(
                    f"chain:{game}", count, folder, player=f"mcts:{options}", seed=seed
                )
                print(f"{game:12} {options:24} {share(data.games_table().result.tolist())}")


def middle(seed: int) -> None:
    for player in ("mcts:sims=1000000", "mcts:sims=1000000,playout=uniform"):
        moves = [
            alakgo.Engine("connect4", player, seed=seed + n).think()["move"] for n in range(20)
        ]
        print(f"{player}: the middle column in {moves.count('4')} of {len(moves)} searches")


def memory(seed: int) -> None:
    engine = alakgo.Engine("connect4", "mcts:nodes=5000", seed=seed)
    for millions in range(10, 51, 10):
        move = engine.think(sims=10**7)["move"]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"{millions} million simulations: column {move}, peak {peak:,} KB")


def overshoot(seed: int) -> None:
    """Over whole games, so that keeping the subtree is timed too."""
    players = [
        ("go", each) for each in ("mcts:", "mcts:threads=2,", "az:", "mcts:playout=patterns,")
    ]
    players += [("connect4", f"mcts:{each}") for each in ("", "transpositions=on,", "nodes=5000,")]
    for name, options in [*players, ("amazons", "mcts:"), ("amazons", "mcts:split=off,")]:
        for seconds, moves in ((0.01, 100), (0.5, 10)):
            game, stream, late = make_game(name), new_stream(seed), []
            state, player = game.start(), entrant(game, f"{options}time={seconds}").build()
            player.warm_up(game)
            for _ in range(moves):
                state, began = game.start() if state.is_over else state, time.perf_counter()
                move = player.choose(state, stream).move
                late.append(1000 * (time.perf_counter() - began - seconds))
                state.play(move)
            figures = f"median {np.median(late):.1f} ms, most {max(late):.1f}"
            print(f"{name:9}{options:25}{seconds:5} s: {figures}")


def plain_python(seed: int) -> None:
    def rate(module: str, sims: int) -> float:
        engine, began = alakgo.Engine(f"{module}:Domineering", seed=seed), time.perf_counter()
        engine.think(sims)
        return sims / (time.perf_counter() - began)

    ratios = [rate("domineering", 50_000) / rate("plain_domineering", 2000) for _ in range(5)]
    print(f"compiled rules search {np.median(ratios):.0f} times as fast")


class OpenSpielBot(Player):
    """Its C++ search at Connect Four, with its solver, and the constant that ours has."""

    def __init__(self, seconds: float) -> None:
        import pyspiel

        self._pyspiel, self._game, self._seconds = (
            pyspiel,
            pyspiel.load_game("connect_four"),
            seconds,
        )

    def choose(self, state: State, stream: Stream) -> Decision:
        position, seed = self._game.new_initial_state(), draw_below(stream, 2**30)
        for move in state.moves:
            position.apply_action(move)
        rollout = self._pyspiel.RandomRolloutEvaluator(1, seed)
        bot = self._pyspiel.MCTSBot(
            self._game,
            rollout,
            1.4,
            10**9,
            1000,
            True,
            seed,
            False,
            max_wall_clock_time=self._seconds,
        )
        return Decision(bot.step(position))


def open_spiel(seed: int, seconds: float = 0.005) -> None:
    game, rival = make_game("connect4"), Entrant("OpenSpiel", partial(OpenSpielBot, seconds))
    for playout in ("light", "uniform"):
        players = [entrant(game, f"mcts:time={seconds},playout={playout}"), rival]
        print(
            alakgo.Report(
                round_robin.run(
                    game, players, round_robin.Schedule(GAMES, seed), Threads()
                ).summary()
            )
        )


MEASUREMENTS = {
    each.__name__: each
    for each in (grades, chains, middle, memory, overshoot, plain_python, open_spiel)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=MEASUREMENTS)
    parser.add_argument("--seed", type=int, default=6000)
    options = parser.parse_args()
    for name in options.names:
        MEASUREMENTS[name](options.seed)
