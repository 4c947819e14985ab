"""The public functions that make datasets, and write them in other formats."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from alakgo._api import parameters as shared
from alakgo._api.parameters import PathLike, Player, Source, argument, player_names
from mcts.support.errors import InputError
from training.supervised.settings import SETTINGS
from training.support.settings import Setting, checked, number, whole

if TYPE_CHECKING:
    from alakgo._datasets import Dataset
    from alakgo._report import Report

_GAMES = Setting("Games to play.", 1000, whole(1, shared.MAX_GAMES), ("-n", "--games"))
_PLAYER = Setting("Who plays; see the players command.", choices=player_names)
_OPPONENT = Setting("Another player; colours alternate.", choices=player_names)
_LABELLER = Setting("Whose opinions; policy is a bare network.", choices=player_names)
_KEEP_QUIET = Setting("The share of moves without a kill to keep.", check=number(0, 1))
_VARIED = Setting("Go: vary each game's komi, and at times add a handicap or set stones up.")
_LABELLED = Setting("With a lone policy: store every head, as label would, at no more cost.")
_SIZE = "-b", "--size"


@checked
def generate(
    game: shared.GameName,
    games: Annotated[int, _GAMES],
    output: shared.Output,
    *,
    player: Annotated[str | Player, _PLAYER] = "random",
    opponent: Annotated[str | Player | None, _OPPONENT] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    openings: shared.Openings = None,
    varied: Annotated[bool, _VARIED] = False,
    labelled: Annotated[bool, _LABELLED] = False,
    decisive_only: Annotated[bool, Setting("Leave out drawn games.")] = False,
    keep_quiet: Annotated[float, _KEEP_QUIET] = 1.0,
    export: Annotated[
        PathLike | Sequence[PathLike], Setting("Also write this file; see export.")
    ] = (),
    overwrite: shared.Overwrite = False,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
    **rules: Any,
) -> "Dataset":
    """Play `games` games into a dataset at `output`. The same call resumes an unfinished one."""
    from alakgo._arguments import as_list, check_openings, path_of
    from alakgo._exports import check_export, export_dataset
    from alakgo._games import make_game
    from alakgo._learning.making_data import play_into
    from alakgo._players.specs import parse, told_apart
    from alakgo._profile import profile_of
    from training.data import generator
    from training.data.manifest import DATASET

    chosen, folder = make_game(game, **rules), path_of(output)
    plies = check_openings(chosen, openings)
    start = profile_of(chosen.name).varied_start() if varied else None
    plan = generator.Plan(games, seed, plies, decisive_only, keep_quiet, start)
    may_exist = overwrite or bool((DATASET.proof(folder) or {}).get("complete"))
    files = [check_export(path_of(f), lambda: chosen, [folder], may_exist) for f in as_list(export)]
    specs = told_apart([*map(parse, [player] if opponent is None else [player, opponent])])
    dataset = play_into(folder, chosen, specs, plan, jobs, ray, move_timeout, overwrite, labelled)
    for file in files:
        export_dataset(dataset, file, overwrite)
    return dataset


@checked
def import_sgf(
    sources: Annotated[
        PathLike | Sequence[PathLike], argument("SGF files, folders, and zip or tar archives.")
    ],
    output: shared.Output,
    *,
    size: Annotated[int | None, Setting("Only boards of this size.", flags=_SIZE)] = None,
    min_rank: Annotated[str | None, Setting("Both players at least this: 5k, 3d, 1p.")] = None,
    max_rank: Annotated[str | None, Setting("Both players at most this.")] = None,
    result: Annotated[str | None, Setting("known, decisive, black, white or draw.")] = None,
    encoding: shared.Encoding = None,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> "Dataset":
    """Make a dataset of the Go games in SGF files, folders, and zip or tar archives.

    A game that cannot be replayed is named and skipped. With a rank filter, both players' ranks
    must be known and within it. `encoding` is that of the files, where it would be misjudged.
    """
    from alakgo._arguments import as_list, path_of
    from alakgo._datasets import open_dataset
    from alakgo._go.importing import Filter, import_games
    from training.support.jobs import job_count

    paths, folder = list(map(path_of, as_list(sources))), path_of(output)
    wanted = Filter.checked(size, min_rank, max_rank, result)
    import_games(paths, folder, wanted, encoding, job_count(jobs), overwrite)
    return open_dataset(folder)


@checked
def label(
    data: shared.Data,
    output: shared.Output,
    *,
    player: Annotated[str | Player, _LABELLER] = "policy",
    max_rows: Annotated[int | None, SETTINGS["max_rows"]] = None,
    where: shared.Where = None,
    unique: shared.Unique = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
    move_timeout: shared.MoveTimeout = 60.0,
    ray: shared.Ray = None,
) -> "Dataset":
    """Write the same games with a player's policy, value, score and ownership for each position.

    `policy` stands for the bare predictions of its network. What a player has no opinion on is
    still taught by the game's end. The same call resumes an unfinished one.
    """
    from alakgo._arguments import path_of
    from alakgo._datasets import open_dataset
    from alakgo._learning.making_data import label_into
    from alakgo._players.specs import parse

    games = open_dataset(data, where, unique)
    return label_into(
        path_of(output), games, parse(player), max_rows, seed, jobs, ray, move_timeout, overwrite
    )


_FILE = Setting("A .csv, .npz, .pkl, .sgf, .zip or .onnx file.", flags=("-o", "--output"))
_GAME_NUMBER = Setting("SGF: only the game with this number.", check=whole(0, 2**62))


@checked
def export(
    data: Annotated[
        Source | Sequence[Source], argument("Datasets, a tournament, or for .onnx a model.")
    ],
    output: Annotated[PathLike, _FILE],
    *,
    where: shared.Where = None,
    unique: shared.Unique = False,
    game: Annotated[int | None, _GAME_NUMBER] = None,
    comments: shared.Comments = False,
    size: Annotated[int | None, Setting("ONNX: a residual network's board.", flags=_SIZE)] = None,
    overwrite: shared.Overwrite = False,
) -> "Report":
    """Write a dataset in the format that the ending of `output` names, or a model as `.onnx`.

    For SGF, `game` picks one by its number, and `comments` adds the searches' thoughts. For
    ONNX, `size` picks the board of a network that fits any. A tournament gives its ratings, as CSV.
    """
    from alakgo._arguments import as_list, path_of
    from alakgo._datasets import Dataset, open_dataset
    from alakgo._exports import check_export, export_dataset, export_model, export_ratings
    from alakgo._named_models import model_path
    from alakgo._report import Report
    from alakgo._results.stored import Export
    from alakgo._stored import is_tournament, opened
    from training.models.model import MODEL

    file, sources = path_of(output), as_list(data)
    if any(map(is_tournament, sources)):
        if game is not None or comments or where or unique or size or len(sources) != 1:
            raise InputError(f"'{file}' holds one tournament's ratings; give just that")
        export_ratings(opened(sources[0]), file, overwrite)
        return Report(Export(str(file)))
    if file.suffix.lower() == ".onnx":
        if game is not None or comments or where or unique or len(sources) != 1:
            raise InputError(f"'{file}' holds one model; give just that, and perhaps `size`")
        export_model(sources[0], file, size, overwrite)
        return Report(Export(str(file)))
    if any(
        MODEL.is_at(model_path(path_of(each))) for each in sources if not isinstance(each, Dataset)
    ):
        raise InputError(f"'{file}' names no format for a model; end it in .onnx")
    if size is not None:
        raise InputError(f"`size` is for ONNX, not for '{file}'; leave it out, or use `where`")
    dataset = open_dataset(sources, where, unique)
    check_export(file, dataset._game, dataset._folders, overwrite)
    games = export_dataset(dataset, file, overwrite, game, comments)
    return Report(Export(str(file), games))
