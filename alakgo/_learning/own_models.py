"""Stores a user's own model, and encodes positions for one."""

import math
from typing import Any

import numpy as np

from alakgo._arguments import PathLike, model_source, path_of
from alakgo._datasets import Dataset, network_task, open_dataset
from alakgo._games import as_learned, make_game, stored_game
from alakgo._named_models import in_game, named_model
from mcts.contract.game import Game, State
from mcts.support.errors import InputError
from training.models import saving
from training.models.bare_file import BareFile
from training.models.card import Origin
from training.models.libraries.interface import is_estimator
from training.models.model import MODEL, Model, Trained, save
from training.models.own_model import OwnModel
from training.models.predicting import as_seen, inputs_of
from training.models.runtimes import FLOAT32
from training.models.seen_games import SeenGames
from training.supervised import splitting
from training.supervised.trainer import Survey
from training.support.claims import check_not_an_input, claim
from training.support.manifests import Manifest, Rules
from training.support.progress import log


def encode(position: State, task: str, model: Any, flat: bool) -> np.ndarray:
    state, kind = as_seen(position), network_task(task)
    if model is None:
        seen = kind.for_network(state.game)
    else:
        seen = in_game(model_source(model), state.game, kind).task
    inputs = inputs_of(state, seen)
    inputs = inputs.reshape(-1, *([math.prod(seen.input_shape)] if flat else seen.spatial_shape))
    return inputs[0] if seen.encoding else inputs


def _source(estimator: Any) -> Any:
    """Return an estimator as it is, and a bare file opened."""
    if is_estimator(source := model_source(estimator)):
        return source
    if not isinstance(opened := named_model(source), BareFile):
        raise InputError(f"'{source}' is a stored model already; copy it")
    return opened


def _game(source: Any, name: str | None, data: Dataset | None, rules: Rules) -> Game:
    """Whatever is not said is as in the training data, or in one of our ONNX files."""
    known = data.manifest if data is not None else source.card if isinstance(source, Model) else {}
    if not (name := name or known.get("game")):
        raise InputError('a model is saved for one game; give game=, such as game="alak"')
    if name == known.get("game"):
        rules = {**(known["rules"] or {}), **rules}
    return as_learned(make_game(name, **rules))


def _scored(model: OwnModel, data: Dataset) -> tuple[SeenGames, Manifest]:
    """Return the games that a dataset gave it to learn from, and its scores on the others."""
    split = splitting.for_training(splitting.listing(data, [model.task.game], model.seen))
    metrics = Survey(data, [model.task], split, None, 0).scores(
        {model.task: model.network(FLOAT32)}
    )
    return model.seen | SeenGames(split.training), metrics.plain


def save_model(
    estimator: Any,
    path: PathLike,
    game: str | None,
    task: str | None,
    data: Any,
    overwrite: bool,
    rules: Rules,
) -> Model:
    folder, source = path_of(path), _source(estimator)
    data = None if data is None else open_dataset(data)
    sources = [] if data is None else data._sources
    check_not_an_input(
        folder, [each.path for each in (*sources, *[source] * isinstance(source, Model))]
    )
    chosen = _game(source, game, data, rules)
    model = in_game(source, chosen, *([] if task is None else [network_task(task)]))
    assert isinstance(model, OwnModel)
    files, learned = saving.files_of(model), model.fingerprint
    job = {"game": chosen.name, "rules": chosen.rules, "task": model.task.name, "model": learned}
    job["data"] = [each.fingerprint for each in sources]
    with claim(MODEL, folder, job, overwrite, mends=False) as (place, is_done):
        if is_done:
            log.info(f"'{folder}' already holds this model.")
        else:
            call = f"alakgo.save_model({model.name}, {folder.name!r})"
            seen, metrics = (model.seen, {}) if data is None else _scored(model, data)
            cited, library = [] if data is None else data._citations(), model.interface.library
            origin = Origin(command=call, backend=library, data=cited, fingerprint=learned)
            origin.taught = [head.name for head in model.task.heads]
            save(place, job, Trained(model.task, model.architecture, files, seen, origin, metrics))
    return Model(folder, stored_game)
