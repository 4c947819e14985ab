"""Gives `generate` and `label` their players, and picks the quickest way for those to work."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from alakgo._datasets import Dataset, learned_boards, open_dataset
from alakgo._players.building import entrant
from alakgo._players.models import models_of
from alakgo._players.search_options import search_settings
from alakgo._players.specs import MOVE_TIMEOUT, Spec
from alakgo._profile import profile_of
from alakgo._ray import jobs_to_play
from mcts.contract.game import Game
from mcts.search.settings import Settings
from mcts.support.errors import InputError
from training.arena.referee import Entrant, Roster
from training.data import generator
from training.models.katago.model import KataGoModel
from training.models.stored_model import StoredModel
from training.selfplay.actor import InStep
from training.supervised import labelling
from training.supervised.sampling import Sampler
from training.support.claims import check_not_an_input

# A network with any other option plays before the referee.
_ACTORS_OPTIONS = {
    "model",
    "sims",
    "c",
    "scale_c",
    "temperature",
    "noise",
    "gumbel",
    "runtime",
    "name",
}


def _in_step(game: Game, specs: Sequence[Spec]) -> InStep | None:
    """Return self-play's actors in the place of a player, if they can play as it does."""
    (spec, *others), counts_board = specs, profile_of(game.name).counts_last_board(game)
    if (
        others
        or spec.name not in ("az", "policy")
        or spec.given.keys() - _ACTORS_OPTIONS
        or game.has_parts
        or not counts_board
    ):
        return None
    model = models_of(game, spec)["model"]
    if spec.name == "policy" and (spec["noise"] or isinstance(model, KataGoModel)):
        return None  # an actor would store the noise, or let KataGo's pass leave dead stones
    bare = Settings(0, uses_priors=True, temperature=spec["temperature"])
    search = search_settings(game, spec) if spec.searches else bare
    return InStep(model, spec["runtime"], search, spec.label)


def _sampler(game: Game, specs: Sequence[Spec], player: Entrant) -> Sampler:
    spec, *others = specs
    if others or spec.name != "policy" or game.has_parts:
        raise InputError(
            "`labelled` is for a lone policy player, in whole moves; use label afterwards"
        )
    labeller = labelling.ByNetwork(models_of(game, spec)["model"], spec["runtime"])
    counts_board = profile_of(game.name).counts_last_board(game)
    return Sampler(labeller, player, spec["temperature"], spec["noise"], counts_board)


def play_into(
    folder: Path,
    game: Game,
    specs: Sequence[Spec],
    plan: generator.Plan,
    jobs: int | None = None,
    ray: str | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    overwrite: bool = False,
    labelled: bool = False,
) -> Dataset:
    entrants = [entrant(game, spec, move_timeout) for spec in specs]
    with jobs_to_play(entrants, jobs, ray) as workers, ExitStack() as stack:
        if labelled:
            playing = _sampler(game, specs, entrants[0]).playing
        elif actors := _in_step(game, specs):
            playing = actors.playing
        else:
            roster = stack.enter_context(Roster(game, entrants))
            playing = generator.with_roster(
                roster, any(each.name == "policy" for each in specs), bool(plan.start)
            )
        generator.generate(game, entrants, playing, plan, folder, workers, overwrite)
    return open_dataset(folder)


def label_into(
    folder: Path,
    data: Dataset,
    spec: Spec,
    max_rows: int | None,
    seed: int,
    jobs: int | None,
    ray: str | None,
    move_timeout: float,
    overwrite: bool,
) -> Dataset:
    """Label a dataset. `policy` stands for its network's own predictions."""
    check_not_an_input(folder, data._folders)
    entrants = {game: entrant(game, spec, move_timeout) for game in learned_boards(data)}
    networks: set[str] = set()
    labellers: dict[Game, labelling.Labeller] = {}
    with jobs_to_play([*entrants.values()], jobs, ray) as workers, ExitStack() as stack:
        for game, player in entrants.items():
            models = models_of(game, spec)
            networks |= {
                each.path.name for each in models.values() if isinstance(each, StoredModel)
            }
            if spec.name == "policy":
                labellers[game] = labelling.ByNetwork(models["model"], spec["runtime"])
            else:
                labellers[game] = labelling.ByPlayer(
                    stack.enter_context(Roster(game, [player])), seed
                )
        identity = [*(each.identity for each in entrants.values()), f"seed={seed}"]
        unnamed = ", ".join(sorted(each for each in networks if each not in spec.label))
        name = f"{spec.label} ({unnamed})" if unnamed else spec.label
        labelling.label(data, labellers, name, identity, folder, workers, overwrite, max_rows, seed)
    return open_dataset(folder)
