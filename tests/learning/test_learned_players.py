"""The shipped models, and the fast ways of running them against the slow ones."""

from collections import Counter

import numpy as np
import pytest
from conftest import slow

import alakgo
from alak import retrograde
from alakgo import _shipped
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.playouts import learned_playout
from mcts.compiled.randomness import new_stream
from mcts.search.evaluator import Evaluator
from mcts.search.playouts import choose_move, run_playouts
from mcts.search.worker import PythonPlayout
from training.arena.openings import random_opening
from training.data import encoders
from training.models import runtimes
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, Prior
from training.policies.g2g import make_shortlist
from training.policies.sampling_tables import TABLE_ENTRIES

ALAK = make_game("alak")


def positions(game, count):
    states = (
        random_opening(game, seed % game.typical_plies, new_stream(seed)) for seed in range(count)
    )
    return [state for state in states if not state.is_over]


def drawn(policy, state, count):
    stream, moves = new_stream(0), ALAK.scratch().moves
    return Counter(choose_move(policy, state.record, stream, moves) for _ in range(count))


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ([[0.1, 0.9, 0], [0, 0.15, 0.85], [1, 0, 0]], [1]),  # the most kills, not the surest
        ([[0.1, 0.9, 0], [0, 0.3, 0.7], [0.05, 0.95, 0]], [2, 0]),  # the surest comes first
        ([[0.9, 0.1, 0], [0.5, 0.5, 0], [0.99, 0, 0.01]], [2, 0]),
        ([[0.4, 0.3, 0.3], [0.3, 0.7, 0], [0.2, 0.2, 0.6]], [1]),  # none passes
    ],
)
def test_the_g2g_shortlist(chances, expected):
    moves = np.arange(3, dtype=np.int32)
    assert moves[: make_shortlist(np.array(chances, float), moves, 0.8)].tolist() == expected


@pytest.mark.parametrize(
    "folder", ["alak-kills", "alak-prior", "alak-selfplay", "go9-kills", "go9-selfplay"]
)
def test_each_shipped_export_agrees_with_its_keras_file(folder):
    model = alakgo.load(_shipped.shipped_folder("models") / folder)
    game = make_game(model.card["game"])
    stored = StoredModel(model, game)
    states = positions(game, 60)
    records, encoding = np.array([state.record for state in states]), stored.task.encoding
    if encoding:
        inputs = encoders.planes(game, encoding, records)
    else:
        inputs = encoders.views(game, records, [state.legal_moves()[-1] for state in states])
    expected = pytest.approx(stored.network("keras")(inputs), abs=5e-3)
    for runtime in runtimes.candidates(stored.runtimes, "float32"):
        assert stored.network(runtime.name)(inputs) == expected
    for name in stored.runtimes:
        assert stored.network(name)(inputs[:0]).shape == (0, stored.task.output_size)
    assert sum(file.stat().st_size for file in model.path.iterdir()) < 5 * 2**20


def test_the_compiled_g2g_playout_draws_from_the_python_shortlist():
    player = entrant(ALAK, "g2g").build()
    policy = learned_playout(_shipped.shipped_model(ALAK, Kills))
    for state in positions(ALAK, 40):
        assert sorted(drawn(policy, state, 600)) == sorted(player.shortlist(state))


def test_the_compiled_prior_playout_draws_in_proportion_to_the_prior():
    player = entrant(
        ALAK, f"policy:model={_shipped.shipped_folder('models') / 'alak-prior'}"
    ).build()
    policy = learned_playout(_shipped.shipped_model(ALAK, Prior), temperature=1.0)
    for state in positions(ALAK, 12):
        candidates, counts = (
            player.choose(state, new_stream(0)).candidates,
            drawn(policy, state, 5000),
        )
        assert set(counts) <= {each.move for each in candidates} == set(state.legal_moves())
        assert sum(each.prior for each in candidates) == pytest.approx(1)
        for each in candidates:
            assert counts[each.move] / 5000 == pytest.approx(
                each.prior, abs=1 / TABLE_ENTRIES + 0.025
            )


@pytest.mark.parametrize("task", [Kills, Prior])
def test_the_memo_changes_no_playout(task):
    roomy = learned_playout(_shipped.shipped_model(ALAK, task))
    cramped = roomy._replace(memo=roomy.memo[:16].copy())
    results = [
        run_playouts(
            policy,
            ALAK.initial_record(),
            ALAK.initial_record(),
            new_stream(5),
            200,
            ALAK.scratch(),
            200,
        )
        for policy in (roomy, roomy, cramped)
    ]
    assert results[0] == results[1] == results[2]


def largest_kill_rate(player, count):
    g2g, stream, taken = entrant(ALAK, player).build(), new_stream(0), []
    for masks in np.random.default_rng(0).choice(retrograde.all_positions(), count):
        state = ALAK.state_of(*masks)
        if largest := max(map(state.kills, state.legal_moves())):
            taken.append(state.kills(g2g.choose(state, stream).move) == largest)
    return np.mean(taken)


def test_the_shipped_g2g_takes_the_largest_kill():
    assert largest_kill_rate("g2g", 6000) >= 0.999


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["keras", "sklearn"])
def test_default_training_on_4000_games_takes_the_largest_kill(backend, tmp_path):
    model = alakgo.train(
        "kills", alakgo.generate("alak", 4000, tmp_path / "d"), tmp_path / "m", backend=backend
    )
    assert largest_kill_rate(f"g2g:model={model.path}", 6000) >= 0.98


@pytest.mark.parametrize(("name", "games", "recall"), [("alak", 3000, 0.99), ("go", 150, 0.95)])
def test_the_shipped_classifiers_hold_up_on_new_games(name, games, recall, tmp_path):
    model = _shipped.shipped_model(make_game(name), Kills).path
    scores = alakgo.evaluate(model, alakgo.generate(name, games, tmp_path / "d", seed=5))
    assert not scores["held_out_only"]
    assert min(scores["recall"]) >= recall


@pytest.mark.parametrize(
    "player",
    [
        *("g2g", "policy", "policy:temperature=0.3", "az:sims=30", "mcts:sims=200,playout=greedy"),
        *("mcts:sims=200,playout=g2g", "mcts:sims=200,playout=prior", "mcts:sims=60,prior=shipped"),
    ],
)
def test_every_alak_player_beats_random(player):
    assert alakgo.arena("alak", player, "random", games=12, jobs=1).pairs[0]["wins"] >= 10


@pytest.mark.parametrize(
    "player",
    [
        "policy",
        "az:sims=8",
        "az:sims=8,mix=0.5,playout=patterns",
        "mcts:sims=300",
        "mcts:sims=100,playout=patterns,prior=patterns",
    ],
)
@pytest.mark.slow
def test_go_players_beat_random(player):
    assert alakgo.arena("go", player, "random", games=6).pairs[0]["wins"] >= 5


@pytest.mark.parametrize(
    "playout",
    [
        slow("greedy"),
        "g2g",
        "prior",
        "patterns",
        f"g2g,model={_shipped.shipped_folder('models') / 'go9-kills'}",
    ],
)
def test_go_playouts_see_who_has_won(playout):
    walls = "E1,F1,E2,F2,E3,F3,E4,F4,E5,F5,E6,F6,E7,F7,E8,F8,E9,F9"
    player = f"mcts:sims=4,playout={playout}"
    (position,) = alakgo.analyze("go", walls, player=player, komi=-80.5)["positions"]
    assert position["value"] == 1


@pytest.mark.slow
def test_a_go_networks_playout_is_compiled_and_draws_as_python_does():
    game = make_game("go", size=5)
    model = _shipped.shipped_model(game, Prior, "selfplay")
    compiled = learned_playout(model, temperature=1.0, network=model.network("compiled"))
    reference = learned_playout(model, temperature=1.0, network=model.network("keras"))
    assert not isinstance(compiled, PythonPlayout) and isinstance(reference, PythonPlayout)
    for seed, state in enumerate(positions(game, 60)):
        move = choose_move(compiled, state.record, new_stream(seed), game.scratch().moves)
        assert move == reference.draw(state, new_stream(seed))


def test_a_search_never_leaves_compiled_code_for_a_compiled_network(monkeypatch):
    monkeypatch.setattr(Evaluator, "run", None)
    for game in ("alak", "go"):
        assert alakgo.analyze(game, player="az:sims=9,runtime=compiled")["positions"]


@pytest.mark.slow
def test_the_search_is_the_same_on_every_exact_runtime():
    ours, theirs = (
        alakgo.analyze("go", "E5,C3", player=f"az:sims=50,runtime={name}")["positions"][0]
        for name in ("compiled", "keras")
    )
    assert (ours["line"], ours["value"]) == (
        theirs["line"],
        pytest.approx(theirs["value"], abs=1e-4),
    )
