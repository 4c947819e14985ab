"""`export MODEL -o FILE.onnx`."""

from pathlib import Path
from typing import Any

from alakgo._api.arguments import check_new_file, model_source
from alakgo._games import as_learned, stored_game
from alakgo._named_models import named_model
from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.models.bare_file import BareFile
from training.models.libraries.onnx_files import onnx_package
from training.models.onnx_export import to_onnx
from training.support.locks import real


def export_model(source: Any, file: Path, size: int | None, overwrite: bool) -> None:
    onnx_package("onnx")
    path = model_source(source)
    model = named_model(path) if isinstance(path, Path) else None
    if model is None or isinstance(model, BareFile):
        raise InputError("only a stored model says what it is for; give it to save_model first")
    if real(file) in (real(model.path / name) for name in model.card["files"]):
        raise InputError(f"'{file}' is a file of the model itself; name another")
    check_new_file(file, overwrite)
    rules = model.card["rules"] | ({} if size is None else {"size": size})
    ready = model._in_game(as_learned(stored_game(model.card["game"], **rules)))
    write_bytes(file, to_onnx(ready))
