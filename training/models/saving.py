"""The files in which a user's model is stored."""

from mcts.support.errors import InputError
from training.models.libraries import keras_files, skops_files
from training.models.own_model import OwnModel
from training.models.runtimes import dense, forest
from training.models.runtimes.in_libraries import InKeras, InOnnx, InSklearn
from training.support.frameworks import load_keras


def _library_file(model: OwnModel) -> dict[str, bytes]:
    """Each is loaded once, so that nothing is stored that would be refused later."""
    estimator = model.estimator
    if model.interface.library == "onnx":
        return {InOnnx.file: estimator.content}
    if model.interface.library == "sklearn":
        skops_files.estimator_from(content := skops_files.skops_bytes(estimator))
        return {InSklearn.file: content}
    try:
        keras_files.refuse_code(load_keras().saving.serialize_keras_object(estimator))
    except (NotImplementedError, TypeError):
        raise InputError("it has a class of your own; build it of Keras's own layers") from None
    keras_files.keras_model(content := keras_files.keras_bytes(estimator))
    return {InKeras.file: content}


def files_of(model: OwnModel) -> dict[str, bytes]:
    """Return the model in its library's format, and any copy that plays without that library."""
    try:
        files = _library_file(model)
    except InputError as error:
        raise InputError(f"cannot save this {model.name}: {error}") from error
    if isinstance(model.copy, forest.Trees):
        files[forest.CompiledForest.file] = forest.to_bytes(model.copy)
    elif isinstance(model.copy, list):
        files[dense.CompiledDense.file] = dense.to_bytes(model.copy)
    return files
