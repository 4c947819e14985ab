"""How far the default Go network's win rates, counts and reviews can be trusted.

python benchmarks/go_judgement.py win-rates [GAMES_A_KOMI]
python benchmarks/go_judgement.py counts FILE.sgf...
python benchmarks/go_judgement.py mistakes "katago analysis -config FILE -model FILE" FILE.sgf...
python benchmarks/go_judgement.py blunders "katago analysis -config FILE -model FILE" FILE.sgf...
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import alakgo
from go.sgf.sources import first_game
from training.arena.intervals import score_interval

PLAYER, GAMES_A_KOMI, SEED = "az:sims=200", 40, 9200
KOMI, EVERY = np.arange(0.5, 15), 7  # an odd number of plies, so that both sides are to move
JUDGE_VISITS, MISTAKE_POINTS, BLUNDER_POINTS = 24, 2, 5


def share(hits: list[bool]) -> str:
    low, high = score_interval(hits)
    return f"{sum(hits)} of {len(hits)}: {np.mean(hits):.1%} ({low:.1%} to {high:.1%})"


def win_rates(count: str | int = GAMES_A_KOMI) -> None:
    """The mover's win rate in fresh 9x9 games, against how often that side went on to win."""
    rows = []
    for seed, komi in enumerate(KOMI.tolist(), SEED):
        with tempfile.TemporaryDirectory() as folder:
            options = {"player": PLAYER, "komi": komi, "seed": seed, "openings": 2}
            data = alakgo.generate("go", int(count), Path(folder, "games"), **options)
            games = {tuple(game.moves): game for game in map(data.game, range(int(count)))}
        seen = [
            (game, game.position(ply))
            for game in games.values()
            for ply in range(2, len(game.moves), EVERY)
        ]
        found = alakgo.analyze("go", *(state for _, state in seen), player=PLAYER, komi=komi)
        for (game, state), each in zip(seen, found["positions"], strict=True):
            has_won = game.result == 1 - 2 * state.to_move
            rows.append(((komi, *game.moves), each["win_rate"], has_won))
    table = pd.DataFrame(rows, columns=["game", "said", "won"])
    bins = table.groupby(np.minimum(table["said"] // 0.1, 9) / 10)
    print(f"{table['game'].nunique()} distinct games")
    print(bins.agg({"game": "nunique", "said": "mean", "won": "mean"}).round(3))


def counts(*files: str) -> None:
    """`final_score` against the result of each record that was counted out."""
    stated = {file: first_game(Path(file)).record.outcome.margin for file in files}
    counted = [file for file in files if stated[file] is not None]
    replies = subprocess.run(
        [sys.executable, "-m", "alakgo", "gtp", "--scoring", "territory"],
        input="".join(f"kgs-rules japanese\nloadsgf {file}\nfinal_score\n" for file in counted),
        capture_output=True,
        text=True,
        check=True,
    ).stdout.split("\n\n")
    hits = []
    for file, reply in zip(counted, replies[2::3], strict=True):
        margin = float(reply.lstrip("= ").replace("B+", "").replace("W+", "-"))
        hits.append(abs(margin - stated[file]) <= 1)
        if not hits[-1]:
            print(f"{file}: {stated[file]:+g} by the record, {margin:+g} by us")
    print(f"Within a point in {share(hits)}")


def judged_losses(command: str, file: str, played: list[str], numbers: list[int]) -> list[float]:
    """Return the points that KataGo finds lost by these moves of a game from the empty board."""
    game = alakgo.position("go", file).game
    query = {
        "id": "lead",
        "moves": [["BW"[ply % 2], move] for ply, move in enumerate(played)],
        "analyzeTurns": sorted({number - back for number in numbers for back in (0, 1)}),
        "rules": "japanese" if game.rules["scoring"] == "territory" else "chinese",
        "komi": game.rules["komi"],
        **dict.fromkeys(["boardXSize", "boardYSize"], game.board_shape[0]),
        "maxVisits": JUDGE_VISITS,
        "overrideSettings": {"reportAnalysisWinratesAs": "SIDETOMOVE"},
    }
    said = subprocess.check_output(shlex.split(command), input=json.dumps(query), text=True)
    replies = map(json.loads, said.splitlines())
    leads = {each["turnNumber"]: each["rootInfo"]["scoreLead"] for each in replies}
    return [leads[number - 1] + leads[number] for number in numbers]


def mistakes(command: str, *files: str, of_all_moves: bool = False) -> None:
    """Of each review's mistakes, those after which KataGo's lead has fallen by two points."""
    confirmed, found = [], []
    for file in files:
        review = alakgo.analyze("go", file, all_moves=True)
        played = [each["played"] for each in review["positions"]]
        named = {each["number"]: each["points_lost"] for each in review["mistakes"]}
        numbers = list(range(1, len(played) + 1) if of_all_moves else named)
        losses = judged_losses(command, file, played, numbers) if numbers else []
        for number, lost in zip(numbers, losses, strict=True):
            confirmed += [lost >= MISTAKE_POINTS] * (number in named)
            found += [number in named] * (lost >= BLUNDER_POINTS)
            if number in named or lost >= BLUNDER_POINTS:
                print(f"{file}, {number}: {named.get(number, 0):.1f} and {lost:.1f}")
    print(f"Confirmed: {share(confirmed)}")
    if of_all_moves:
        print(f"Blunders found: {share(found)}")


def blunders(command: str, *files: str) -> None:
    """Also, of the moves that lose five points by KataGo, those that the review names."""
    mistakes(command, *files, of_all_moves=True)


if __name__ == "__main__":
    checks = {each.__name__: each for each in (win_rates, counts, mistakes, blunders)}
    checks[sys.argv[1].replace("-", "_")](*sys.argv[2:])
