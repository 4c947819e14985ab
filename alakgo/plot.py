"""Pictures. Each function returns a matplotlib figure, which shows itself in a notebook.

A *position* is what `alakgo.position` returns, or a played game, which stands for its end.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from alakgo._api.playing.analysis import analyze
from alakgo._api.stored import load
from alakgo._arguments import check_seed, model_source
from alakgo._named_models import in_game
from alakgo._pictures import boards, curves, learning, matches, trees
from alakgo._pictures.scenes import state_of
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._records import reopened
from alakgo._text.ranking import ranking
from alakgo._text.tables import Summary
from go.game import Go
from go.judging.playouts import mean_ownership
from mcts.compiled.randomness import new_stream
from mcts.contract.encoding import Encoding
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.players.searching import SearchPlayer
from mcts.search.decision import Decision
from mcts.support.errors import InputError, check_whole
from training.arena.played_game import PlayedGame
from training.arena.referee import Roster
from training.models.predicting import inputs_of
from training.models.stored_model import StoredModel
from training.models.tasks import Prior

__all__ = [
    "board",
    "class_balance",
    "confusion_matrix",
    "elo",
    "learning_curve",
    "ownership",
    "planes",
    "prior",
    "scores",
    "search_tree",
    "win_rate",
]


def _summary(source: Any, key: str, wanted: str) -> Summary:
    """That of an object, or of the folder at a path."""
    is_path = isinstance(source, str) or hasattr(source, "__fspath__")
    item = load(source) if is_path else source
    summary = item.summary() if hasattr(item, "pairs") or hasattr(item, "summary") else {}
    if not isinstance(summary, dict) or not any(summary.get(each) for each in key.split("|")):
        name = f"'{source}'" if is_path else f"this {type(source).__name__}"
        raise InputError(f"{name} has nothing for this plot; give {wanted}")
    return summary


def class_balance(dataset: Any) -> Figure:
    """How many of a dataset's moves kill 0, 1, 2... pieces."""
    return learning.class_balance(_summary(dataset, "kills", "a dataset"))


def confusion_matrix(model: Any) -> Figure:
    """A kill classifier's confusion matrix, on its held-out games or from `evaluate`."""
    return learning.confusion_matrix(_summary(model, "confusion_matrix", "a kill classifier"))


def learning_curve(model: Any, *others: Any) -> Figure:
    """The training losses of models; or the losses and evaluations of self-play runs."""
    first = _summary(model, "losses|log", "a model from train, or a self-play run")
    key = "log" if "log" in first else "losses"
    summaries = [first, *(_summary(other, key, "only models or only runs") for other in others)]
    return learning.selfplay(summaries) if key == "log" else learning.epochs(summaries)


def scores(tournament: Any, *others: Any) -> Figure:
    """The score and interval of every match of tournaments or pipelines."""
    summaries = [_summary(each, "pairs|matches", "a tournament") for each in (tournament, *others)]
    return matches.scores(
        [pair for each in summaries for pair in each.get("pairs") or each["matches"]]
    )


def elo(tournament: Any, *, by: str | None = None) -> Figure:
    """A tournament's or pipeline's ratings; a comparison's curves `by` games or core_hours."""
    summary = _summary(tournament, "ratings|curves|matches", "a tournament, pipeline or comparison")
    if "curves" in summary:
        return curves.elo_curves(summary, summary["by"] if by is None else by)
    if by is not None:
        raise InputError(f"by='{by}' is for the result of compare; leave it out")
    return matches.elo(summary.get("ratings") or ranking(summary).ratings)


def board(position: Any) -> Figure:
    """A position of Alak or Go, or a whole game."""
    if isinstance(position, PlayedGame):
        return boards.played_game(position)
    return boards.position(state_of(position))


def planes(position: Any, model: Any = None) -> Figure:
    """A position as a `model` sees it; by default, as a self-play network does."""
    state = state_of(position)
    encoding: Encoding | None = state.game.selfplay_encoding()
    if model is not None:
        encoding = in_game(model_source(model), state.game).task.encoding
    if encoding is None:
        raise InputError(f"'{getattr(model, 'path', model)}' sees no planes; give a prior")
    return boards.planes(state, encoding)


def _thought(state: State, spec: Spec, seed: int) -> tuple[Player, Decision]:
    if state.is_over:
        raise InputError("the game is over; give a position with a move to make")
    with Roster(state.game, [entrant(state.game, spec)]) as roster, roster.borrow(0) as thinker:
        return thinker, thinker.explain(state, thinker.choose(state, new_stream(check_seed(seed))))


def prior(position: Any, player: str | Spec = "policy", *, seed: int = 0) -> Figure:
    """A player's prior on the board; or, if it searches, its visits."""
    state, spec = state_of(position), parse(player)
    return boards.move_shares(state, _thought(state, spec, seed)[1], spec.label)


def ownership(position: Any, model: Any = None) -> Figure:
    """Who will own each point of a Go board: by playouts, or by a network that learned it."""
    state = state_of(position)
    if not isinstance(state.game, Go):
        raise InputError(f"only go has ownership, not {state.game.name}; give a Go position")
    if model is None:
        return boards.ownership(state, mean_ownership(state), "playouts")
    network = in_game(model_source(model), state.game, Prior)
    if not isinstance(network, StoredModel) or not network.has_learned("ownership"):
        raise InputError(
            f"'{getattr(network, 'path', model)}' never learned ownership; give a self-play network"
        )
    (owners,) = network.every_head()(inputs_of(reopened(state), network.task))["ownership"]
    return boards.ownership(state, np.tanh(owners) * (1 - 2 * state.to_move), "the network")


def search_tree(
    position: Any, player: str | Spec = "mcts", *, depth: int = 3, width: int = 4, seed: int = 0
) -> Figure:
    """The `width` most visited moves of a search, and what follows them to this `depth`."""
    state, spec = state_of(position), parse(player)
    if not spec.searches or state.game.hides:
        raise InputError(
            f"'{spec.text}' has no one tree to draw in {state.game.name}; use mcts or az"
        )
    shape = check_whole("depth", depth, 1, 8), check_whole("width", width, 1, 5)
    searcher, _ = _thought(state, spec, seed)
    assert isinstance(searcher, SearchPlayer)
    return trees.search_tree(searcher.search, spec.label, *shape)


def win_rate(game: Any, player: str | Spec = "mcts", *, seed: int = 0) -> Figure:
    """The first player's chances through a game, or through a report of `analyze`."""
    if not isinstance(game, State | PlayedGame):
        return matches.win_rate(_summary(game, "first_player", "a game, or its analysis"))
    end = state_of(game)
    return matches.win_rate(analyze(end.game.name, end, player=player, all_moves=True, seed=seed))
