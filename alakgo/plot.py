"""Pictures. Each function returns a matplotlib figure, which shows itself in a notebook.

A *position* is what `alakgo.position` returns, or a played game, which stands for its end.
"""

from os import PathLike
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import alakgo
from alakgo._arguments import check_seed, model_source
from alakgo._go import ownership as go
from alakgo._named_models import in_game
from alakgo._pictures import boards, curves, learning, matches, trees
from alakgo._players.building import entrant
from alakgo._players.specs import Spec, parse
from alakgo._report import result_of
from alakgo._results.matches import ComparisonResult, Grades, TournamentResult
from alakgo._results.pipeline import PipelineResult
from alakgo._results.positions import Review
from alakgo._results.ranking import ranking
from alakgo._results.runs import RunResult
from alakgo._results.stored import DatasetResult, EvaluationResult, ModelResult
from alakgo._stored import opened
from mcts.compiled.randomness import new_stream
from mcts.contract.encoding import Encoding
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.players.searching import SearchPlayer
from mcts.search.decision import Decision
from mcts.support.errors import InputError, check_whole
from training.arena.played_game import PlayedGame, state_of
from training.arena.referee import Roster
from training.policies.g2g import DEFAULT_THRESHOLD

__all__ = [
    "board",
    "class_balance",
    "confusion_matrix",
    "elo",
    "learning_curve",
    "ownership",
    "planes",
    "precision_recall",
    "prior",
    "scores",
    "search_tree",
    "win_rate",
]


def _unfit(source: Any, wanted: str) -> InputError:
    name = f"'{source}'" if isinstance(source, str | PathLike) else f"this {type(source).__name__}"
    return InputError(f"{name} has nothing for this plot; give {wanted}")


def _result(source: Any, kinds: Any, wanted: str) -> Any:
    """Return the result of an object or of the folder at a path, if it is of one of `kinds`."""
    if not isinstance(result := result_of(opened(source)), kinds):
        raise _unfit(source, wanted)
    return result


def class_balance(dataset: Any) -> Figure:
    """How many of a dataset's moves kill 0, 1, 2... pieces."""
    return learning.class_balance(_result(dataset, DatasetResult, "a dataset"))


def confusion_matrix(model: Any) -> Figure:
    """A kill classifier's confusion matrix, on its held-out games or from `evaluate`."""
    scores = _result(model, ModelResult | EvaluationResult, "a kill classifier").scores
    if not (scores and scores.of_kills):
        raise _unfit(model, "a kill classifier")
    return learning.confusion_matrix(scores.of_kills)


def precision_recall(model: Any, data: Any) -> Figure:
    """A kill classifier's precision and recall by class, against the threshold."""
    from alakgo._learning.training import evaluate

    thresholds = 1 / (1 + np.exp(np.linspace(-7, 5, 61)))
    report = evaluate(model, data, None, False, None, *thresholds.tolist())
    scored = _result(report, EvaluationResult, "a kill classifier").scores.of_kills
    return learning.precision_recall(scored, DEFAULT_THRESHOLD)


def learning_curve(model: Any, *others: Any) -> Figure:
    """The training losses of models; or the losses and evaluations of self-play runs."""
    wanted = "a model from train, or a self-play run"
    first = _result(model, ModelResult | RunResult, wanted)
    results = [first, *(_result(each, type(first), "only models or only runs") for each in others)]
    if isinstance(first, RunResult):
        return learning.selfplay(results)
    for untrained in (each for each in results if not each.card.losses):
        raise _unfit(untrained.path, wanted)
    return learning.epochs(results)


def scores(tournament: Any, *others: Any) -> Figure:
    """The score and interval of each match of tournaments or pipelines; or grades by time."""
    if isinstance(first := result_of(tournament), Grades):
        more = (_result(each, Grades, "the result of grade with `times`") for each in others)
        return matches.grades_by_time([first, *more])
    pairs: list[Any] = []
    for source in (tournament, *others):
        result = _result(source, TournamentResult | PipelineResult, "a tournament")
        pairs += result.pairs if isinstance(result, TournamentResult) else result.matches
    return matches.scores(pairs)


def elo(tournament: Any, *, by: str | None = None) -> Figure:
    """Ratings, also `by` time after `arena(times=)`; a comparison's `by` games or core_hours."""
    kinds = TournamentResult | PipelineResult | ComparisonResult
    result = _result(tournament, kinds, "a tournament, pipeline or comparison")
    if isinstance(result, ComparisonResult):
        return curves.elo_curves(result, result.by if by is None else by)
    if by == "time":
        if not (isinstance(result, TournamentResult) and result.by_time()):
            raise _unfit(tournament, "a tournament that was played with `times`")
        return matches.elo_by_time(result)
    if by is not None:
        raise InputError(f"by='{by}' is for the result of compare; leave it out, or give time")
    return matches.elo((ranking(result) if isinstance(result, PipelineResult) else result).ratings)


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
    drawn, words = go.ownership(state, model)
    source = "playouts" if model is None else "the network"
    return boards.ownership(state, drawn, f"Ownership by {source}: {words}")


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
    if isinstance(game, State | PlayedGame):
        end = state_of(game)
        game = alakgo.analyze(end.game.name, end, player=player, all_moves=True, seed=seed)
    return matches.win_rate(_result(game, Review, "a game, or its analysis"))
