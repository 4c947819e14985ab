"""From models to playouts, and what to say of a model that cannot run compiled."""

import numpy as np

from alakgo._players.models import Models
from alakgo._players.specs import PLAYOUT_TEMPERATURE, TABLE_TEMPERATURE, Spec
from mcts.search.playouts import Policy
from mcts.search.worker import PythonPlayout
from training.models.architectures import Own
from training.models.own_model import OwnModel
from training.models.runtimes import Network
from training.models.runtimes.table import TableNetwork
from training.models.stored_model import StoredModel
from training.models.tasks import PlayoutTable, Prior, Task
from training.policies.g2g import DEFAULT_THRESHOLD
from training.policies.learned_players import G2GPlayer, PriorPlayer
from training.policies.learned_playouts import compiled_g2g, compiled_prior, network_prior
from training.support.progress import log


def _is_compiled(task: Task, network: Network) -> bool:
    """Return whether a playout compiles. G2G needs a move's view, and predictions it can cache."""
    can_remember = task.game.key_is_complete and not task.encoding
    return hasattr(network, "compiled") and (isinstance(task, Prior) or can_remember)


def has_memo(model: StoredModel | OwnModel) -> bool:
    """Return whether the model's playout remembers a sampling table for each position."""
    task = model.task
    if not (task.is_network and task.game.key_is_complete):
        return False
    is_tower = isinstance(task, Prior) and model.architecture.is_convolutional
    return not is_tower and _is_compiled(task, model.network())


def can_bias_tree(model: StoredModel | OwnModel) -> bool:
    """Return whether the model's playout is cheap enough to give the tree its priors too."""
    return not model.task.is_network or has_memo(model)


def learned_playout(
    model: StoredModel | OwnModel,
    threshold: float = DEFAULT_THRESHOLD,
    temperature: float = PLAYOUT_TEMPERATURE,
    network: Network | None = None,
    defends: bool = False,
) -> Policy | PythonPlayout:
    """Return a compiled playout, or else the reference one, which asks the model from Python."""
    task, network = model.task, network or model.network()
    compiled = getattr(network, "compiled", None) if _is_compiled(task, network) else None
    if not isinstance(task, Prior):
        if compiled:
            return compiled_g2g(task, compiled, threshold, defends)
        return G2GPlayer(task, network, threshold, True, defends)
    if not compiled:
        return PriorPlayer(task, network, temperature)
    return (compiled_prior if has_memo(model) else network_prior)(task, compiled, temperature)


def table_weights(model: StoredModel | OwnModel) -> np.ndarray:
    network = model.network()
    assert isinstance(network, TableNetwork)
    return network.weights


def table_playout(model: StoredModel | OwnModel, temperature: float = TABLE_TEMPERATURE) -> Policy:
    features = PlayoutTable(model.task.game).features
    return features.playout(table_weights(model) / temperature)


def _obstacle(model: StoredModel | OwnModel | None) -> str:
    """Return why a user's model has no compiled copy, if it has none."""
    shape = model and model.architecture
    return shape.facts.obstacle if isinstance(shape, Own) else ""


def is_slow_to_ask(model: StoredModel | OwnModel | None) -> bool:
    """Return whether one call of a model costs as much as many rows, as in Keras or sklearn."""
    shape = model and model.architecture
    return isinstance(shape, Own) and bool(_obstacle(model)) and shape.interface.library != "onnx"


def warn_if_slow(spec: Spec, models: Models) -> None:
    model = models.get("playout")
    is_network = model and model.task.is_network
    if model and is_network and (_obstacle(model) or not _is_compiled(model.task, model.network())):
        cause = f" ({_obstacle(model)})" if _obstacle(model) else ""
        has_tables = model.task.game.features() is not None
        remedy = "distil it with 'train playout'" if has_tables else "use few sims, and a cutoff"
        log.warning(
            f"'{spec.label}' cannot run its model compiled{cause}, so it uses the reference "
            f"playout, which asks Python at every move and is far slower; {remedy}"
        )
    model = models.get("prior") or models.get("model")
    if spec.searches and is_slow_to_ask(model):
        batch = spec.given.get("batch", 1)
        log.warning(
            f"'{spec.label}' cannot run its model compiled ({_obstacle(model)}), so it asks it "
            f"from Python, {f'in batches of {batch}' if batch > 1 else 'a leaf at a time'}"
        )
