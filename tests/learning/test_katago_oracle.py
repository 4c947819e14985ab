"""KataGo's networks in our runtime, against what KataGo itself says of the same positions."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from conftest import slow
from katago_files import TinyNetwork

from alakgo._named_models import named_model
from go.game import Go
from go.gtp.connection import Connection
from go.gtp.protocol import COLOURS
from training.data import encoders
from training.models.predicting import inputs_of
from training.models.tasks.targets import valuation_in
from training.models.tasks.task import softmax

SETTINGS = {
    **dict.fromkeys(["logAllGTPCommunication", "logSearchInfo", "ponderingEnabled"], "false"),
    "rules": "chinese",
    "numSearchThreads": 1,
    "maxVisits": 1,
    "nnCacheSizePowerOfTwo": 4,
    "rootPolicyOptimism": 0,
    "nnMutexPoolSizePowerOfTwo": 1,
}
RULES = [
    {},
    {"scoring": "territory", "repetition": "simple"},
    {"handicap": 3, "komi": 0.5, "repetition": "situational", "compensation": "n-1"},
    {"suicide": True, "komi": -6},
    {"scoring": "territory", "handicap": 2, "free_handicap": True, "komi": 3},
    {"repetition": "simple", "handicap": 4, "free_handicap": True, "komi": 30.5},
    {"handicap": 2, "compensation": "0", "komi": 150},
]


@pytest.fixture(scope="module")
def katago():
    if not (program := shutil.which("katago")):
        assert not (os.environ.get("CI") and shutil.which("micromamba"))
        pytest.skip("KataGo is not installed; conda-forge has it as katago")
    return program


@pytest.fixture
def network(request, katago, tmp_path):
    """A tiny network of some version, or a real one that conda-forge installs with KataGo."""
    if isinstance(request.param, int):
        return TinyNetwork(request.param, seed=request.param).save(tmp_path / "tiny.bin.gz")
    root = Path(katago).resolve().parents[1]
    folders = "etc/conda/test-files/katago/*/cpp/tests/models", "var/katago/weights"
    found = [path for each in folders for path in root.glob(f"{each}/*{request.param}*.bin.gz")]
    if not found:
        assert not os.environ.get("CI")
        pytest.skip(f"this KataGo came without {request.param}")
    return found[0]


def set_up(game):
    is_area = game.scoring == "area"
    rules = {"ko": game.repetition.upper(), "scoring": game.scoring.upper(), "hasButton": False}
    rules |= {
        "tax": "NONE" if is_area else "SEKI",
        "suicide": game.suicide,
        "friendlyPassOk": False,
    }
    rules["whiteHandicapBonus"] = game.compensation.upper() if is_area else "0"
    yield from (f"boardsize {game.size}", "clear_board", f"kata-set-rules {json.dumps(rules)}")
    yield f"komi {game.komi}"
    if game.handicap_moves:
        yield f"set_free_handicap {' '.join(map(game.move_text, game.handicap_moves))}"


def raw_figures(text):
    figures = {}
    for word in text.split():
        if word[0].isalpha() and word != "NAN":
            figures[word] = numbers = []
        else:
            numbers.append(float(word))
    return {name: np.array(numbers) for name, numbers in figures.items()}


def next_move(state, logits, random):
    """Mostly the network's choice, but also lone passes, and random moves, which start fights."""
    moves, draw, game = state.candidate_moves(), random.random(), state.game
    stones = moves[moves != game.pass_move]
    # If White began with a pass, KataGo would take Black's first stones for a handicap.
    may_pass = len(state.moves) > game.handicap + 1 and not state.record["passes"]
    if not len(stones) or (draw < 0.04 and may_pass):
        return game.pass_move
    return random.choice(stones, p=None if draw < 0.3 else softmax(logits[stones].astype(float)))


def compare(ask, file, game, every, random):
    """Play a game, and yield the planes of every few positions once they have been compared."""
    model, state = file._in_game(game), game.start()
    heads = model.every_head()
    list(map(ask, set_up(game)))
    while not state.is_over and len(state.moves) < 1.6 * game.cell_count:
        planes = inputs_of(state, model.task)
        ours = {name: logits[0] for name, logits in heads(planes).items()}
        is_rare = planes[0, :, model.task.encoding.names.index("ko or superko")].any()
        is_due = random.random() < (10 if is_rare else 1) / every
        if is_due and not state.record["free_stones"]:
            theirs, sign = raw_figures(ask("kata-raw-nn 0")), 2 * state.to_move - 1
            policy, where = (
                np.append(theirs["policy"], theirs["policyPass"]),
                (game.rules, state.moves),
            )
            is_legal = ~np.isnan(policy)
            ours_legal = encoders.legal_masks(game, encoders.records_of([state]))[0]
            assert game.suicide or (is_legal == ours_legal).all(), where
            wins, losses = [theirs["whiteWin"], theirs["whiteLoss"]][::sign]
            pairs = {
                "policy": (softmax(ours["policy"][is_legal]), policy[is_legal]),
                "outcome": (
                    softmax(ours["outcome"]),
                    np.hstack([wins, losses, theirs["noResult"]]),
                ),
                "lead": (
                    ours["score"] * valuation_in(game).margin_scale,
                    sign * theirs["whiteLead"],
                ),
                "ownership": (np.tanh(ours["ownership"]), sign * theirs["whiteOwnership"]),
            }
            for name, (found, wanted) in pairs.items():
                assert np.abs(found - wanted).max() < 1e-3, (name, *where)
            yield planes[0]
        move = next_move(state, ours["policy"], random)
        before, mover = state.board().copy(), state.to_move
        state.force(move)
        if move != game.pass_move and (state.board() == -before).all() and state.to_move != mover:
            return  # a lone stone's suicide, which KataGo never allows
        ask(f"play {COLOURS[mover]} {game.move_text(move)}")


def compared(katago, folder, network, sizes, rules, every):
    config = folder / "gtp.cfg"
    config.write_text("".join(f"{name} = {value}\n" for name, value in SETTINGS.items()))
    words = [katago, "gtp", "-config", str(config), "-model", str(network)]
    file, random = named_model(network), np.random.default_rng(0)
    with closing(Connection(words, 300)) as engine:

        def ask(command):
            is_success, text = engine.ask(command)
            assert is_success, f"{command}: {text}"
            return text

        games = [Go(size, **each) for size in sizes for each in rules]
        return [seen for game in games for seen in compare(ask, file, game, every, random)]


@pytest.mark.parametrize(
    ("network", "sizes", "every"),
    [("b6c96", [9], 3), slow("b6c96", [13, 19], 25), slow("b10c128", [9], 6)],
    indirect=["network"],
)
def test_a_real_network_says_what_it_does_in_katago(katago, tmp_path, network, sizes, every):
    seen = compared(katago, tmp_path, network, sizes, RULES, every)
    names = Go().encoding(katago=True).names
    counts = dict(zip(names, sum(planes.max(axis=0).astype(int) for planes in seen), strict=True))
    assert len(seen) > 100
    assert [name for name in names if not counts[name] and "encore" not in name] == []


@pytest.mark.parametrize("network", [9, 11, 12, 13, 15, 16], indirect=True)
def test_each_version_is_read_as_katago_reads_it(katago, tmp_path, network):
    assert len(compared(katago, tmp_path, network, [7], RULES[1:4], 2)) > 50
