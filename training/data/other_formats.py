"""A dataset in formats for other tools. Each is written a shard at a time."""

import io
import pickle
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from mcts.support.errors import InputError
from training.data.columns import flattened
from training.data.dataset import StoredGames
from training.data.shards import ROWS

_COLUMNS = ["game", "ply", "player", "board", "move", "action", "kills", "outcome"]
UNKNOWN_OUTCOME = -128  # in npz, which has no null


def _boards(rows: pa.Table, cells: int) -> np.ndarray:
    values, offsets = flattened(rows["board"])
    if np.any(np.diff(offsets) != cells):
        raise InputError("the boards differ in size, so they fit no one table; import with `size`")
    return values.astype(np.int8).reshape(-1, cells)


def _cell_count(dataset: StoredGames) -> int:
    """Ask the rows, so that a game's own code is not imported just for this."""
    for shard in dataset._shards(["board"]):
        if len(shard.rows):
            return len(shard.rows["board"][0])
    return dataset._game().cell_count


def write_csv(dataset: StoredGames, path: Path) -> None:
    """Write a column for each cell of the board. Quotes keep a move like 05 from being a number."""
    cells = _cell_count(dataset)
    plain = [ROWS.field(name) for name in _COLUMNS if name != "board"]
    schema = pa.schema([*plain, *((f"cell_{cell}", pa.int8()) for cell in range(cells))])

    def lines(rows: pa.Table, has_header: bool = False) -> bytes:
        csv.write_csv(rows, text := io.BytesIO(), csv.WriteOptions(include_header=has_header))
        return text.getvalue().replace(b"\n", b"\r\n")  # its `eol` option needs pyarrow 27

    with path.open("wb") as file:
        file.write(lines(schema.empty_table(), has_header=True))
        for shard in dataset._shards(_COLUMNS):
            facts = (shard.rows[field.name] for field in plain)
            file.write(lines(pa.table([*facts, *_boards(shard.rows, cells).T], schema=schema)))


def write_npz(dataset: StoredGames, path: Path) -> None:
    cells = _cell_count(dataset)
    texts = (shard.rows["move"].unique().to_pylist() for shard in dataset._shards(["move"]))
    longest = max((len(text) for some in texts for text in some), default=1)

    def column(rows: pa.Table, name: str) -> np.ndarray:
        if name == "board":
            return _boards(rows, cells)
        if name == "move":
            return np.array(rows[name].to_pylist(), f"U{longest}")
        return rows[name].fill_null(UNKNOWN_OUTCOME).to_numpy()

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in _COLUMNS:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                for index, shard in enumerate(dataset._shards([name])):
                    values = column(shard.rows, name)
                    if index == 0:
                        shape = (len(dataset), *values.shape[1:])
                        header = {"descr": values.dtype.str, "fortran_order": False, "shape": shape}
                        np.lib.format.write_array_header_1_0(file, header)
                    file.write(values.tobytes())


def write_pickle(dataset: StoredGames, path: Path) -> None:
    """Write a list of rounds: a move of the first player and the reply, under the players' names.

    A pickled list cannot be streamed, so this one format needs memory for the whole dataset.
    """
    names = dataset._game().player_names
    rounds: dict[tuple[int, int], dict[str, object]] = {}
    for shard in dataset._shards(_COLUMNS):
        last, shift = None, 0
        for row in shard.rows.to_pylist():
            game, ply, player = row.pop("game"), row["ply"], row.pop("player")
            shift = shift if game == last else 0
            # Rounds are numbered by ply, but no move is overwritten when a side moves twice.
            while rounds.get((game, ply // 2 + shift), {}).get(names[player]):
                shift += 1
            last, number = game, ply // 2 + shift
            empty = {"game": game, "round": number + 1, **dict.fromkeys(names)}
            rounds.setdefault((game, number), empty)[names[player]] = row
    with path.open("wb") as file:
        pickle.dump(list(rounds.values()), file)


WRITERS: dict[str, Callable[[StoredGames, Path], None]] = {
    ".csv": write_csv,
    ".npz": write_npz,
    ".pkl": write_pickle,
    ".pickle": write_pickle,
}
