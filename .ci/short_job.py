"""Uses each dependency once, in the current folder, with whichever versions are installed."""

import contextlib
import importlib
import io
from pathlib import Path

import alakgo
from alakgo._cli.main import run
from training.models.libraries.keras_files import keras_model

STORED = Path(__file__).parent.parent / "tests" / "stored"


def command(line: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        assert run(line.split()) == 0, line


found = alakgo.doctor()  # it loads every shipped model in Keras
print(f"Python {found['python']}: {found['packages']}")
assert not found["problems"], found["problems"]
for path in STORED.rglob("model.keras"):
    keras_model(path.read_bytes())

small = "--search-games 4 --match-games 2 --sims 10 --epochs 1 -j 1"
command(f"pipeline tictactoe -o out -n 40 {small}")
command("tune tictactoe mcts:sims=9 --vary c=0.1..2 --against random --trials 2 -n 2 -j 1")
command("generate alak -n 40 -o random -j 1")
command("train kills random -o kills --backend sklearn --epochs 1")
command("generate go -b 5 -n 20 -o games -j 1 --export games.csv")
command("train prior games -o tower --layers 4 --epochs 1")
command("evaluate tower games")
command("arena go -b 5 policy:model=tower policy:runtime=int16 -n 2 -j 1")

Path("game.sgf").write_bytes("(;SZ[5]PB[Жёлтый игрок];B[cc])".encode("cp1251"))
command("info game.sgf")
for module in ("jupyterlab.labapp", "alakgo._widget.board"):
    importlib.import_module(module)
