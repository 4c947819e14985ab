"""From settings to the variants that they switch on."""

import functools
import math
from collections.abc import Sequence

from mcts.contract.game import Game
from mcts.search.hooks import Both, Variants
from mcts.search.settings import Settings
from mcts.search.variants.gumbel import new_gumbel
from mcts.search.variants.information_sets import new_information_sets
from mcts.search.variants.recycling import new_pool
from mcts.search.variants.sharing import new_sharing
from mcts.search.variants.solver import new_proofs
from mcts.search.variants.transpositions import new_positions
from mcts.search.variants.uncertainty import new_uncertainty
from mcts.search.variants.widening import new_widening

_POSITIONS_A_SECOND, _POSITIONS_WITHOUT_A_BUDGET = 10**6, 10**6


def _positions_expected(settings: Settings) -> int:
    """Size the transposition table by a move's budget, since it is swept at every move."""
    if settings.simulations is not None and not settings.ponders:
        return 2 * settings.simulations
    seconds = math.inf if settings.seconds is None or settings.ponders else settings.seconds
    return int(min(seconds * _POSITIONS_A_SECOND, _POSITIONS_WITHOUT_A_BUDGET))


def chosen_variants(game: Game, settings: Settings, capacity: int) -> list[Variants]:
    """Return the variants in the order that they act: the solver overrules those before it."""
    chosen: list[Variants] = []
    if settings.nodes is not None:
        chosen.append(new_pool(capacity, game.most_legal_moves))
    if settings.transposes:
        chosen.append(new_positions(game, _positions_expected(settings)))
    if settings.tracks_uncertainty:
        chosen.append(new_uncertainty(game, capacity, settings.blocks_loops))
    if settings.uses_gumbel:
        chosen.append(new_gumbel(game, settings.temperature))
    if settings.solves:
        chosen.append(new_proofs(capacity))
    if settings.widening:
        chosen.append(new_widening(capacity, settings.widening))
    if settings.observers:
        chosen.append(new_information_sets(game, capacity, settings.observers > 1))
    if settings.threads > 1 or settings.batch > 1:
        chosen.append(new_sharing())
    return chosen


def combined(variants: Sequence[Variants]) -> Variants:
    return functools.reduce(Both, variants) if variants else None
