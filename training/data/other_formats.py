"""A dataset in formats for other tools. Each is written a shard at a time."""

import io
import pickle
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from mcts.support.errors import InputError
from training.data.columns import flattened
from training.data.dataset import StoredGames
from training.data.shards import LABEL_COLUMNS, ROWS, conformed

UNKNOWN = -128  # in an npz file's whole numbers, which have no null


def _schema(dataset: StoredGames) -> pa.Schema:
    """Return the columns that any of the rows have."""
    names = {name for source in dataset._sources for name in source.shard(0).rows.column_names}
    return pa.schema(each for each in (*ROWS, *LABEL_COLUMNS) if each.name in names)


def _tables(dataset: StoredGames, schema: pa.Schema) -> Iterator[pa.Table]:
    return (conformed(shard.rows, schema) for shard in dataset._shards(schema.names))


def _cell_count(dataset: StoredGames) -> int:
    """Return the cells of the board. The rows say, so that a game's own code is not imported."""
    if len(dataset._rows_by_size) > 1:
        raise InputError(
            "the boards differ in size, so they fit no one table; choose one, as with `where` "
            f"'size == {dataset._usual_size}'"
        )
    boards = (shard.rows["board"] for shard in dataset._shards(["board"]) if len(shard.rows))
    return next((len(each[0]) for each in boards), 0) or dataset._game().cell_count


def write_csv(dataset: StoredGames, path: Path) -> None:
    """Write a column for each cell of the board, and the other lists as numbers with spaces.

    Quotes keep a move like 05 from being a number.
    """
    cells, schema = _cell_count(dataset), _schema(dataset)

    def lines(rows: pa.Table, has_header: bool = False) -> bytes:
        boards = flattened(rows["board"])[0].astype(np.int8).reshape(-1, cells)
        columns = {name: rows[name] for name in ROWS.names if name != "board"}
        columns |= {f"cell_{cell}": boards[:, cell] for cell in range(cells)}
        for field in list(schema)[len(ROWS) :]:
            column, is_list = rows[field.name], pa.types.is_list(field.type)
            columns[field.name] = (
                compute.binary_join(column.cast(pa.list_(pa.string())), " ") if is_list else column
            )
        csv.write_csv(
            pa.table(columns), text := io.BytesIO(), csv.WriteOptions(include_header=has_header)
        )
        return text.getvalue().replace(b"\n", b"\r\n")  # its `eol` option needs pyarrow 27

    with path.open("wb") as file:
        file.write(lines(schema.empty_table(), has_header=True))
        file.writelines(map(lines, _tables(dataset, schema)))


def _array(column: pa.ChunkedArray, width: int) -> np.ndarray:
    """Return a column as NumPy can hold it: lists and texts are padded to one `width`."""
    if column.type == pa.string():
        return np.array(column.to_pylist(), f"U{width}")
    if not pa.types.is_list(column.type):
        return column.fill_null(np.nan if column.type == pa.float32() else UNKNOWN).to_numpy()
    lists = column.combine_chunks()
    values, lengths = lists.flatten().to_numpy(), lists.value_lengths().fill_null(0).to_numpy()
    padded = np.full(
        (len(lists), width), np.nan if values.dtype.kind == "f" else UNKNOWN, values.dtype
    )
    padded[np.arange(width) < lengths[:, None]] = values
    return padded


def _width(dataset: StoredGames, field: pa.Field) -> int:
    """Return the length of a column's longest text or list."""
    is_text = field.type == pa.string()
    if not (is_text or pa.types.is_list(field.type)):
        return 0
    length = compute.utf8_length if is_text else compute.list_value_length
    return max(
        compute.max(length(rows[0])).as_py() or 0 for rows in _tables(dataset, pa.schema([field]))
    )


def write_npz(dataset: StoredGames, path: Path) -> None:
    cells = _cell_count(dataset)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for field in _schema(dataset):
            width = cells if field.name == "board" else _width(dataset, field) or 1
            with archive.open(f"{field.name}.npy", "w", force_zip64=True) as file:
                for index, rows in enumerate(_tables(dataset, pa.schema([field]))):
                    values = _array(rows[0], width)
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
    for shard in dataset._shards():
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
