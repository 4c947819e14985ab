"""What makes heavy playouts pay: defence, policy tables, the tree's priors, tuning."""

from functools import partial

import numpy as np
import pytest
from conftest import slow

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.models import models_of
from alakgo._players.playouts import learned_playout
from alakgo._players.specs import parse
from alakgo._profile import profile_of
from alakgo._shipped import shipped_folder, shipped_model
from mcts.compiled.jit import kernel
from mcts.compiled.randomness import new_stream
from mcts.contract import verbs
from mcts.search.playouts import choose_move, run_playouts
from training.arena.openings import random_opening
from training.models.tasks import Kills, Prior
from training.policies import policy_tables
from training.policies.policy_tables import PolicyTables, with_tables
from training.policies.sampling_tables import UNIFORM_SHARE

ALAK = make_game("alak")
FEW_PIECES = make_game("alak", pieces=2)  # on the same board, so the shipped models fit


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty place for policy tables, and a process that has read none."""
    monkeypatch.setattr(policy_tables, "cache_folder", lambda: tmp_path)
    policy_tables._in_use.clear()
    return tmp_path / "policy-tables"


def positions(game, count):
    states = (random_opening(game, seed % 40, new_stream(seed)) for seed in range(count))
    return [state for state in states if not state.is_over]


def best_exchanges(state):
    """The defending rule, slowly and by the rules of the game."""

    def rank(move):
        after = state.copy()
        after.play(move)
        threat = 0 if after.is_over else max(map(after.kills, after.casual_moves()))
        return min(state.kills(move), 5) - min(threat, 5), state.kills(move)

    ranks = {int(move): rank(move) for move in state.casual_moves()}
    return {move for move, each in ranks.items() if each == max(ranks.values())}


def playout(task, game=FEW_PIECES, **options):
    return learned_playout(shipped_model(game, task), **options)


def played(policy, game=FEW_PIECES):
    records = game.initial_record(), game.initial_record()
    return run_playouts(policy, *records, new_stream(5), 200, game.scratch(), 300)


def test_both_forms_of_defending_g2g_keep_the_best_exchanges():
    player, plain = (entrant(ALAK, name).build() for name in ("g2g:defend=on", "g2g"))
    policy, stream, differ = playout(Kills, ALAK, defends=True), new_stream(0), 0
    for state in positions(ALAK, 60):
        drawn = {
            choose_move(policy, state.record, stream, ALAK.scratch().moves) for _ in range(600)
        }
        assert drawn == set(player.shortlist(state)) == best_exchanges(state)
        differ += drawn != set(plain.shortlist(state))
    assert differ > 20


def test_in_go_defence_is_an_escape_from_atari():
    state = alakgo.position("go", "E5,E6,A1,D5,A3,F5")
    assert alakgo.player("g2g:defend=on").move(state) == "E4"
    favourites = [
        alakgo.Model(shipped_folder("models") / f"go9-{kind}-table").predict(state)["policy"]["E4"]
        for kind in ("defence", "g2g")
    ]
    assert favourites[0] > 0.5 > 0.1 > favourites[1]


@kernel
def _write_numbers(states, numbers):
    for index in range(len(states)):
        numbers[index] = verbs.position_number(states[index])


@pytest.mark.parametrize("rules", [{"size": 8}, {"size": 16, "pieces": 2}])
def test_a_position_s_number_is_its_board_in_base_three(rules):
    game = make_game("alak", **rules)
    states = game.every_position()
    _write_numbers(states, numbers := np.zeros(len(states), np.int64))
    digits = (int(f"{own:b}", 3) + 2 * int(f"{enemy:b}", 3) for own, enemy, *_ in states.tolist())
    assert numbers.tolist() == list(digits)
    assert len(set(numbers)) == len(states) and numbers.max() < game.position_numbers


@pytest.mark.parametrize("suicide", [False, True])
def test_games_stay_among_the_listed_positions(suicide):
    game = make_game("alak", size=8, suicide=suicide)
    listed = set(game.every_position()[["own", "enemy"]].tolist())
    met = {(state.record["own"], state.record["enemy"]) for state in positions(game, 3000)}
    assert len(met) > 200 and met <= listed


@pytest.mark.parametrize(
    ("task", "options"), [(Kills, {}), slow(Kills, {"defends": True}), (Prior, {})]
)
def test_tables_play_as_the_memo_does(task, options, folder):
    game = make_game("alak", pieces=3)
    worked_out = with_tables(game, lambda: playout(task, game, **options), True)
    assert isinstance(worked_out, PolicyTables)
    assert played(worked_out, game) == played(playout(task, game, **options), game)


def test_tables_are_worked_out_once_shared_and_mended(folder):
    assert not isinstance(with_tables(FEW_PIECES, lambda: playout(Prior), False), PolicyTables)
    first = with_tables(FEW_PIECES, lambda: playout(Prior), True)
    assert with_tables(FEW_PIECES, lambda: playout(Prior), False).entries is first.entries
    policy_tables._in_use.clear()
    read = with_tables(FEW_PIECES, lambda: playout(Prior), False)
    assert read.entries is not first.entries and played(read) == played(first)
    (file,) = folder.iterdir()
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    policy_tables._in_use.clear()
    assert not isinstance(with_tables(FEW_PIECES, lambda: playout(Prior), False), PolicyTables)
    assert played(with_tables(FEW_PIECES, lambda: playout(Prior), True)) == played(first)


def test_tables_are_found_again_wherever_the_network_s_kernels_lie(folder):
    policy = playout(Prior)
    with_tables(FEW_PIECES, lambda: playout(Prior), True)
    elsewhere = policy.network._replace(kernels=0 * policy.network.kernels)
    moved = policy._replace(prior=policy.prior._replace(network=elsewhere))
    assert isinstance(with_tables(FEW_PIECES, lambda: moved, False), PolicyTables)


def test_other_weights_options_or_rules_have_other_tables_and_old_ones_go(folder, monkeypatch):
    other_weights = partial(learned_playout, shipped_model(FEW_PIECES, Prior, "selfplay"))
    suicidal = make_game("alak", pieces=2, suicide=True)
    for game, build in [
        (FEW_PIECES, partial(playout, Prior)),
        (FEW_PIECES, partial(playout, Prior, temperature=1.0)),
        (FEW_PIECES, other_weights),
        (suicidal, partial(playout, Prior, suicidal)),
    ]:
        with_tables(game, build, True)
    assert len(list(folder.iterdir())) == 4
    monkeypatch.setattr(policy_tables, "KEPT_FILES", 2)
    with_tables(FEW_PIECES, lambda: playout(Kills), True)
    assert len(list(folder.iterdir())) == 2


def test_too_many_positions_or_too_slow_a_model_fall_back_to_the_memo(folder, monkeypatch):
    policy = playout(Prior)
    with monkeypatch.context() as patch:
        patch.setattr(policy_tables, "MOST_NUMBERS", 3**13)
        assert with_tables(FEW_PIECES, lambda: policy, True) is policy
    monkeypatch.setattr(policy_tables, "MOST_SECONDS", -1)
    assert with_tables(FEW_PIECES, lambda: policy, True) is policy
    assert not folder.exists()


@pytest.mark.parametrize(("budget", "files"), [("sims=50", 0), ("time=0.001", 1)])
def test_only_a_player_with_a_clock_waits_for_the_tables(budget, files, folder):
    entrant(FEW_PIECES, f"mcts:playout=prior,{budget}").build()
    assert len(list(folder.glob("*"))) == files


def test_a_crowd_of_players_shares_tables_and_players_who_come_and_go_do_not(folder):
    for _ in range(2 * policy_tables.MOST_MEMOS):
        assert not isinstance(with_tables(FEW_PIECES, lambda: playout(Kills), False), PolicyTables)
    crowd = [with_tables(FEW_PIECES, lambda: playout(Kills), False) for _ in range(30)]
    sharing = [each for each in crowd if isinstance(each, PolicyTables)]
    assert len(sharing) == 30 - policy_tables.MOST_MEMOS
    assert all(each.entries is sharing[0].entries for each in sharing)
    assert played(crowd[0]) == played(crowd[-1])


def test_the_tree_s_priors_are_the_playout_s_odds_with_a_uniform_share():
    searcher = entrant(ALAK, "mcts:playout=g2g,defend=on,sims=20").build()
    for state in positions(ALAK, 20):
        searcher.new_game()
        candidates = searcher.choose(state, new_stream(0)).candidates
        best, count = best_exchanges(state), len(state.legal_moves())
        for each in candidates:
            wanted = UNIFORM_SHARE / count + (1 - UNIFORM_SHARE) * (each.move in best) / len(best)
            assert each.prior == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("alak mcts", "prior=uniform c=3 cutoff=0 solver=on"),
        ("alak mcts:playout=uniform", "prior=uniform c=3 cutoff=0 solver=on"),
        ("alak mcts:playout=greedy", "prior=none c=0.05 cutoff=2 solver=on"),
        ("alak mcts:playout=g2g", "prior=playout c=1 cutoff=1 solver=on"),
        ("alak mcts:playout=prior", "prior=playout c=0.33 cutoff=6 model=alak-selfplay"),
        ("alak mcts:playout=prior,model=alak-prior", "prior=playout c=1 cutoff=2 solver=on"),
        ("alak mcts:tuned=off", "prior=none c=1.4 cutoff=none solver=off"),
        ("alak mcts:playout=g2g,tuned=off", "prior=none c=1.4 cutoff=none solver=off"),
        ("alak mcts:c=0.15", "prior=none c=0.15 cutoff=0 solver=on"),
        ("alak mcts:prior=none,solver=off", "prior=none c=0.3 cutoff=0 solver=off"),
        ("alak mcts:prior=shipped", "prior=alak-selfplay c=1.5 cutoff=0"),
        ("alak mcts:playout=g2g,cutoff=3,c=2", "prior=playout c=2 cutoff=3"),
        ("alak mcts:playout=g2g,prior=none", "prior=none c=0.3 cutoff=1"),
        ("alak mcts:playout=g2g,uncertainty=on", "prior=none c=1.4 cutoff=1"),
        ("alak mcts:widen=2", "prior=none c=1.4 solver=off"),
        ("go mcts", "prior=none c=0 rave=on"),
        ("go mcts:rave=off", "prior=none c=1.4 rave=off"),
        ("go mcts:tuned=off", "prior=none c=0.1 rave=on"),
        ("go mcts:playout=patterns", "prior=playout c=1.5 model=go9-patterns"),
        ("connect4 mcts", "prior=none c=1.4 cutoff=none solver=off"),
    ],
)
def test_tuning_is_for_every_playout_and_sets_only_what_is_left_out(options, expected):
    game, name = options.split()
    real = entrant(make_game(game), name).options
    assert set(expected.split()) <= {f"{key}={value}" for key, value in real.items()}


@pytest.mark.parametrize("name", ["mcts", "mcts:tuned=off", "mcts:playout=g2g,defend=on"])
def test_the_options_that_a_result_shows_are_those_of_the_search(name, folder):
    player = entrant(ALAK, name)
    settings, shown = player.build().settings, player.options
    assert shown["c"] == f"{settings.rule(ALAK).exploration:g}"
    assert shown["cutoff"] == str(settings.cutoff).lower()
    assert (shown["prior"] != "none", shown["solver"] == "on") == (
        settings.uses_priors,
        settings.solves,
    )


def test_a_result_shows_just_the_options_in_which_its_players_differ(cli):
    words = "arena", "alak", "mcts:playout=g2g", "mcts", "--sims", 5, "-n", 2, "-o", "t"
    (pair,) = cli(*words, "--json").json["pairs"]
    assert pair["a_options"] == "c=1,cutoff=1,model=alak-kills,playout=g2g,prior=playout"
    assert pair["b_options"] == "c=3,cutoff=0,playout=light,prior=uniform"
    assert "c=3, cutoff=0, playout=light, prior=uniform" in cli("info", "t").out
    assert pair["a_options"] in repr(alakgo.load("t"))


def test_the_tuned_light_search_errs_far_less_often_than_the_textbook_one():
    tuned, textbook = (
        alakgo.grade("alak", f"mcts:sims=300,tuned={each}", positions=500) for each in ("on", "off")
    )
    assert tuned["interval"][0] > textbook["interval"][1]


def test_go_has_a_table_for_each_rule():
    names = "", ",defend=on,tuned=off", ",defend=off", ",tuned=off"
    specs = (parse(f"mcts:playout=g2g{name}") for name in names)
    tables = [models_of(make_game("go"), spec)["playout"].path.name for spec in specs]
    assert tables == ["go9-defence-table"] * 2 + ["go9-g2g-table"] * 2


def test_a_stored_match_does_not_grow_by_games_of_a_search_that_is_tuned_otherwise(
    tmp_path, monkeypatch
):
    match = "alak", "mcts:sims=5", "random"
    with monkeypatch.context() as untuned:
        untuned.setattr(profile_of("alak"), "tuning", {})
        alakgo.arena(*match, games=2, output=tmp_path / "match")
    assert alakgo.load(tmp_path / "match").pairs[0]["games"] == 2
    with pytest.raises(alakgo.InputError, match="other settings"):
        alakgo.arena(*match, games=4, output=tmp_path / "match")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("arena alak mcts:defend=on random", "is for playout=g2g"),
        ("arena alak mcts:prior=playout random", "needs a learned playout"),
        ("arena go mcts:playout=g2g,model=go9-g2g-table,defend=on random", "as it was taught"),
        ("train playout go9-selfplay -o m --defend", "give a kill classifier"),
    ],
)
def test_what_cannot_work_is_refused(words, advice, cli):
    outcome = cli(*words.split())
    assert outcome.status == 2 and advice in outcome.err
