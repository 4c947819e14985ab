"""What a release promises to keep: its public names, and the formats that it stored."""

import inspect

import pandas as pd
import pytest
import typer
from conftest import ROOT

import alakgo
from alakgo._api.parameters import RULES
from alakgo._cli.commands import app
from alakgo._games import GAMES, rule_types

PARAMETERS = {
    "analyze": """game positions player to_move move all_moves mistakes output overwrite seed
        jobs move_timeout""",
    "arena": """game players games sims time openings sprt output comments overwrite seed
        jobs move_timeout ray""",
    "bench": "names repeats seconds jobs seed liberties",
    "check": "game seed",
    "compare": """runs anchors player games plot by openings output overwrite seed jobs
        move_timeout ray""",
    "doctor": "",
    "tune": "game player vary against trials games sims time output seed jobs",
    "notebooks": "folder copy_only options",
    "player": "kind model prior name",
    "position": "game text to_move move",
    "report": "path output overwrite",
    "widget": "game first second analyst seed",
    "encode": "position task model flat",
    "save_model": "estimator path game task data overwrite",
    "evaluate": "model data max_rows",
    "export": "data output game comments overwrite",
    "generate": """game games output player opponent seed jobs openings decisive_only
        keep_quiet export overwrite move_timeout ray""",
    "grade": "game player positions seed jobs",
    "gtp": "player resign seed move_timeout",
    "import_sgf": "sources output size min_rank max_rank result jobs overwrite",
    "info": "paths",
    "label": "data output player where unique seed jobs overwrite move_timeout ray",
    "load": "path",
    "pipeline": """game output games search_games match_games sims epochs backend seed jobs
        overwrite""",
    "play": """game first second playouts verbose resume save comments overwrite seed
        move_timeout""",
    "players": "",
    "selfplay": """game output minutes config init search sims layers batch_size learning_rate
        reuse window openings cutoff parallel_games runtime disk opponents evaluation_games seed
        jobs overwrite ray""",
    "solve": "game positions to_move",
    "train": """task data output backend epochs layers batch_size learning_rate
        class_weights init max_rows size history liberty_planes ko_plane legal_plane
        teacher defend seed overwrite""",
}
MEMBERS = {
    "Comparison": "curves_table summary to_pandas",
    "Dataset": "batches filter game games_table manifest path summary to_numpy to_pandas "
    "to_tensorflow to_torch unique",
    "Engine": "legal_moves play result start stop think",
    "InputError": "",
    "Model": "metrics predict summary",
    "PlayedGame": "moves players position result",
    "Report": "summary",
    "Run": "dataset model networks summary to_pandas",
    "Tournament": "conclusions cross_table game games_table pairs players ratings "
    "ratings_table summary to_pandas",
}
PLOTS = """board class_balance confusion_matrix elo learning_curve ownership planes
    precision_recall prior scores search_tree win_rate"""


def test_the_public_names():
    assert sorted(alakgo.__all__) == sorted([*PARAMETERS, *MEMBERS, "plot"])
    assert alakgo.plot.__all__ == PLOTS.split()
    for name, members in MEMBERS.items():
        found = set(dir(getattr(alakgo, name))) - {*dir(dict), *dir(ValueError)}
        assert sorted(each for each in found if each[0] != "_") == members.split()


def test_the_names_of_the_contract():
    from alakgo import contract

    names = "NOTHING UNDECIDED Game PythonGame State Symmetry below inline register"
    assert contract.__all__ == [*names.split(), "square_symmetries"]


@pytest.mark.parametrize("name", PARAMETERS)
def test_no_parameter_is_lost(name):
    assert inspect.signature(getattr(alakgo, name)).parameters.keys() >= set(
        PARAMETERS[name].split()
    )


@pytest.mark.parametrize(
    "command", typer.main.get_command(app).commands.values(), ids=lambda each: each.name
)
def test_a_command_takes_just_what_its_function_does(command):
    function = getattr(alakgo, {"import": "import_sgf"}.get(command.name, command.name))
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
    rules = set(RULES) if len(keywords) < len(parameters) else set()
    assert {each.name for each in command.params} - {"as_json"} == keywords | rules


def test_every_rule_of_a_built_in_game_has_a_flag():
    assert {rule for game in GAMES for rule in rule_types(game)} == set(RULES)


def test_the_sample_dataset_opens_and_its_command_makes_the_same_rows(tmp_path):
    sample = alakgo.load(ROOT / "data" / "sample")
    again = alakgo.generate("alak", 50, tmp_path / "again")
    pd.testing.assert_frame_equal(sample.to_pandas(), again.to_pandas())
    assert alakgo.evaluate(ROOT / "models" / "alak-kills", sample)["rows"] == len(sample)
