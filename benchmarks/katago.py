"""One of KataGo's networks in our search, against the same network in KataGo's CPU engine.

python benchmarks/katago.py speed NETWORK [VISITS] [ROUNDS] [THREADS]
python benchmarks/katago.py match NETWORK SIZE SECONDS GAMES FOLDER

`katago` must be on the PATH. Run it on one idle core, as with `taskset -c 0`.
"""

import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import alakgo
from alakgo._players.building import entrant
from alakgo._report import result_of
from mcts.compiled.randomness import new_stream

POSITIONS, PLIES = 5, 200
SETTINGS = {
    **dict.fromkeys(["logAllGTPCommunication", "logSearchInfo", "ponderingEnabled"], "false"),
    "koRule": "POSITIONAL",
    "scoringRule": "AREA",
    "taxRule": "NONE",
    "hasButton": "false",
    "multiStoneSuicideLegal": "false",
    "allowResignation": "false",
    "lagBuffer": 0,
    "chosenMoveTemperatureEarly": 0,
    "chosenMoveTemperature": 0,
    "numSearchThreads": 1,
    "numEigenThreadsPerModel": 1,
    "resignThreshold": -1,
}


def command(job: str, network: str, config: Path, **more: object) -> list[str]:
    config.write_text("".join(f"{name} = {value}\n" for name, value in (SETTINGS | more).items()))
    return ["katago", job, "-config", str(config), "-model", network]


def speed(
    network: str, visits: str | int = 400, rounds: str | int = 5, threads: str = "1,2,4"
) -> None:
    """Visits a second in one 19x19 game, from an empty cache. KataGo gets its best threads."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sampler = f"policy:model={network},temperature=1"
        data = alakgo.generate("go", 1, folder / "games", size=19, player=sampler, jobs=1)
        alakgo.export(data, folder / "game.sgf")
        plies = range(0, min(PLIES, len(data)), PLIES // POSITIONS)
        positions = [data.game(0).position(ply) for ply in plies]
        words = command("benchmark", network, folder / "katago.cfg")
        words += ["-sgf", str(folder / "game.sgf"), "-v", str(visits), "-n", str(POSITIONS)]
        player = entrant(positions[0].game, f"az:model={network},sims={visits}").build()
        player.warm_up(positions[0].game)
        ratios = []
        for _ in range(int(rounds)):
            said = subprocess.check_output(
                [*words, "-t", threads], text=True, stderr=subprocess.DEVNULL
            )
            finished = re.findall(r"(\d+) / \1 positions, visits/s = ([\d.]+)", said)
            theirs, began = max(float(rate) for _, rate in finished), time.perf_counter()
            for state in positions:
                player.new_game()
                player.search.workers[0].evaluator.forget()
                player.choose(state, new_stream(0))
            ours = len(positions) * int(visits) / (time.perf_counter() - began)
            ratios.append(ours / theirs)
            print(f"ours {ours:,.0f}, KataGo {theirs:,.1f}: {ratios[-1]:.2f} times", flush=True)
    print(f"median {statistics.median(ratios):.2f} times")


def match(network: str, size: str, seconds: str, games: str, folder: str) -> None:
    """KataGo overshoots its clock, so we think for as long as it really did. A match can grow."""
    engine = command("gtp", network, Path(f"{folder}.cfg"), maxTime=seconds)
    players = f"az:model={network},mirror=on,time={4 * float(seconds)}", f"gtp:{shlex.join(engine)}"
    options = {"size": int(size), "openings": 2, "seed": 2801, "jobs": 1, "output": folder}
    print(result_of(alakgo.arena("go", *players, games=int(games), **options)))


if __name__ == "__main__":
    {"speed": speed, "match": match}[sys.argv[1]](*sys.argv[2:])
