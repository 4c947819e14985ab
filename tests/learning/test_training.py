import shutil

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import softmax
from sklearn import metrics as sklearn_metrics

import alakgo
from alak import rules
from alakgo._games import make_game
from training.data import encoders
from training.fitting.recipe import Recipe, TrainingRows
from training.models.architectures.towers import KillTower
from training.models.tasks import Kills, Prior
from training.supervised import scoring, splitting
from training.supervised.stream import Stream, sides

ALAK = make_game("alak")


def collected(dataset, task=Kills, encoding=None):
    """Return the training rows and the held-out ones."""
    task = task(dataset._game(), encoding)
    split = splitting.for_training(splitting.listing(dataset, [task.game]))
    return [each.in_memory(0).block[task] for each in sides(dataset, [task], split, None, 0)[::2]]


@pytest.fixture(scope="module")
def classifier(alak_data, tmp_path_factory):
    return alakgo.train(
        "kills", alak_data, tmp_path_factory.mktemp("models") / "kills", backend="sklearn"
    )


def test_inputs_are_the_position_and_the_move_and_nothing_else(alak_data):
    """They can be written down from the board before the move, with no rule of the game."""
    rows = alak_data.to_pandas(split=True).sort_values("held_out", kind="stable")
    expected = np.zeros((len(rows), 27, 4), np.uint8)
    for index, (board, action) in enumerate(zip(rows.board, rows.action, strict=True)):
        origin, landing = divmod(action, rules.CELLS)
        channels = np.choose(board + 1, [1, 3, 0])
        channels[origin] = 2
        expected[index, np.arange(14) - landing + 13, channels] = 1
    assert (np.vstack([side["inputs"] for side in collected(alak_data)]) == expected).all()


@pytest.mark.parametrize("name", ["alak_data", "go_data"])
def test_inputs_do_not_change_when_the_labels_do(request, name):
    dataset = request.getfixturevalue(name)
    game = dataset._game()
    states, rows = next(next(Stream(dataset, [Kills(game, None)]).replays())[1].positions())
    forged = rows
    for column in ("kills", "outcome"):
        forged = forged.set_column(
            rows.column_names.index(column), column, pa.array(np.full(len(rows), 3))
        )
    for encoding in (None, game.encoding()):
        honest, lied_to = (Kills(game, encoding).examples(states, each) for each in (rows, forged))
        assert (honest["inputs"] == lied_to["inputs"]).all()
        assert (honest["label"] != lied_to["label"]).any()


def test_the_split_is_by_game_and_duplicates_stay_together(tmp_path):
    dataset = alakgo.generate("tictactoe", 5000, tmp_path / "d")
    rows, games = dataset.to_pandas(split=True), dataset.games_table()
    rows["moves"] = games.steps.map(tuple)[rows.game].to_numpy()
    assert (
        len(collected(dataset, Prior, dataset._game().encoding())[1]["inputs"])
        == rows.held_out.sum()
    )
    assert rows.moves.nunique() < 5000
    assert rows.groupby("moves").held_out.nunique().max() == 1
    assert rows.groupby("game").held_out.first().mean() == pytest.approx(0.1, abs=0.015)


def test_the_card_reports_held_out_rows_and_weights_from_the_rest(classifier, alak_data):
    training, held_out = collected(alak_data)
    counts = np.bincount(training["label"])
    assert classifier.card["class_weights"] == pytest.approx(counts.sum() / (2 * counts))
    scores = classifier.metrics
    assert np.sum(scores["confusion_matrix"]) == scores["rows"] == len(held_out["label"])
    seen = {view.tobytes() for each in training["inputs"] for view in (each, each[::-1])}
    assert scores["unseen"]["rows"] == sum(
        each.tobytes() not in seen for each in held_out["inputs"]
    )
    assert 1 - scores["accuracy"] < (1 - scores["baseline_accuracy"]) / 2


def test_metrics_agree_with_scikit_learn():
    generator = np.random.default_rng(0)
    labels = generator.integers(6, size=500)
    logits = np.round(generator.normal(size=(500, 6))) + np.eye(6)[labels]  # with ties
    chances, guesses = softmax(logits, axis=1), logits.argmax(axis=1)
    rows = {"inputs": logits, "label": labels, "move": labels}
    task, thirds = Kills(ALAK, None), np.array_split(np.arange(500), 3)
    parts = ((task, scoring.subset(rows, part)) for part in thirds)
    scores = scoring.score({task: lambda inputs: inputs}, parts).plain
    assert scores["cross_entropy"] == pytest.approx(sklearn_metrics.log_loss(labels, chances))
    assert scores["auc"] == pytest.approx(
        sklearn_metrics.roc_auc_score(labels, chances, multi_class="ovr"), abs=1e-3
    )
    assert scores["recall"] == pytest.approx(
        sklearn_metrics.recall_score(labels, guesses, average=None)
    )
    assert scores["precision"] == pytest.approx(
        sklearn_metrics.precision_score(labels, guesses, average=None)
    )
    assert scores["confusion_matrix"] == sklearn_metrics.confusion_matrix(labels, guesses).tolist()


def test_symmetries_move_inputs_and_labels_together(go_data):
    game = go_data._game()
    found, _ = collected(go_data, Kills, game.encoding())
    plan = Recipe.checked(Kills(game, game.encoding()), KillTower((8,)), "keras", seed=0)
    rows = TrainingRows(len(found["inputs"]), lambda _: [{plan.task: found}])
    for _, (inputs, targets) in plan.batches(rows):
        assert (inputs[..., -1] == (targets != encoders.ILLEGAL)).all()  # the plane of legal points


def test_a_few_games_train_with_a_warning(cli):
    cli("generate", "alak", "-n", 3, "-o", "few")
    outcome = cli("train", "kills", "few", "-o", "model", "--backend", "sklearn", "--json")
    assert None in outcome.json["recall"]
    assert "warning: no training move has" in outcome.err


def test_one_game_is_too_few_and_leaves_no_model(cli):
    cli("generate", "alak", "-n", 1, "-o", "one")
    assert "at least 2 different games" in cli("train", "kills", "one", "-o", "model").err
    assert cli("info", "model").status == 2


@pytest.mark.parametrize("backend", ["sklearn", "keras"])
def test_class_weights_buy_recall_of_kills(alak_data, tmp_path, backend):
    recalls = []
    for uses_weights in (True, False):
        options = {
            "epochs": 1,
            "layers": [4],
            "learning_rate": 0.002,
            "class_weights": uses_weights,
        }
        model = alakgo.train(
            "kills", alak_data, tmp_path / str(uses_weights), backend=backend, **options
        )
        recalls.append(np.trace(np.array(model.metrics["confusion_matrix"])[1:, 1:]))
    assert model.card["class_weights"] == [1] * 6
    assert recalls[0] > recalls[1]


@pytest.mark.parametrize("backend", ["sklearn", "keras"])
def test_training_can_start_from_a_model(alak_data, tmp_path, backend):
    first = alakgo.train(
        "kills", alak_data, tmp_path / "first", backend=backend, epochs=4, layers=[24]
    )
    second = alakgo.train(
        "kills", alak_data, tmp_path / "second", init=first, epochs=1, learning_rate=1e-7
    )
    assert second.metrics["cross_entropy"] == pytest.approx(
        first.metrics["cross_entropy"], rel=0.01
    )
    with pytest.raises(alakgo.InputError, match="`layers`"):
        alakgo.train("kills", alak_data, tmp_path / "third", init=first, layers=[8])


def test_a_residual_prior_grows_without_changing_what_it_predicts(go_data, tmp_path):
    small = alakgo.train("prior", go_data, tmp_path / "small", layers=[8], epochs=1)
    options = {"init": small, "epochs": 1, "learning_rate": 1e-7}
    large = alakgo.train("prior", go_data, tmp_path / "large", layers=[12, 12], **options)
    assert large.card["layers"] == [12, 12]
    state = go_data.game(0).position(6)
    assert np.allclose(large.predict(state)["policy"], small.predict(state)["policy"], atol=1e-3)
    with pytest.raises(alakgo.InputError, match="leave `layers` out"):
        alakgo.train("prior", go_data, tmp_path / "narrow", layers=[4], **options)


def test_a_prior_learns_from_search_games(tmp_path):
    data = alakgo.generate("tictactoe", 300, tmp_path / "d", player="mcts:sims=300,temperature=1")
    model = alakgo.train("prior", data, tmp_path / "prior", layers=[64])
    assert model.metrics["cross_entropy"] < model.metrics["baseline_cross_entropy"] - 0.1
    assert model.metrics["value_error"] < model.metrics["baseline_value_error"]
    assert (
        alakgo.arena("tictactoe", f"policy:model={model.path}", "random").pairs[0]["score"] > 0.75
    )


@pytest.mark.parametrize(
    ("task", "backend", "player"),
    [("kills", "sklearn", "g2g"), ("kills", "keras", "g2g"), ("prior", "keras", "policy")],
)
@pytest.mark.slow
def test_go_models_train_and_play_and_only_a_prior_on_other_boards(
    go_data, tmp_path, task, backend, player
):
    model = alakgo.train(task, go_data, tmp_path / "m", backend=backend, epochs=2, layers=[8])
    assert model.card["losses"][1] < model.card["losses"][0]
    assert (
        alakgo.arena("go", f"{player}:model={model.path}", "random", games=2, size=5).pairs[0][
            "forfeits"
        ]
        == 0
    )
    if task == "prior":
        options = {"minutes": 0.02, "evaluation_games": 0, "runtime": "float32", "size": 7}
        run = alakgo.selfplay("go", tmp_path / "run", init=model, **options)
        assert run.model.card["encoding"]["names"] == model.card["encoding"]["names"]
    else:
        with pytest.raises(alakgo.InputError, match="size 5, not 9"):
            alakgo.arena("go", f"{player}:model={model.path}", "random")


def test_evaluation_never_scores_training_games(classifier, alak_data, tmp_path):
    again = alakgo.evaluate(classifier, alak_data)
    assert again["held_out_only"]
    assert again["confusion_matrix"] == classifier.metrics["confusion_matrix"]
    other = alakgo.generate("alak", 50, tmp_path / "other", seed=8)
    assert alakgo.evaluate(classifier, other)["rows"] == len(other)


def test_a_wrong_or_damaged_model_is_refused_by_name(classifier, go_data, tmp_path):
    with pytest.raises(alakgo.InputError, match="is a kill classifier; give a policy prior"):
        alakgo.analyze("alak", player=f"az:model={classifier.path}")
    with pytest.raises(alakgo.InputError, match="is a model for alak"):
        alakgo.analyze("go", player=f"g2g:model={classifier.path}")
    with pytest.raises(alakgo.InputError, match="is a model for alak; give one for go"):
        alakgo.evaluate(classifier, go_data)
    folder = shutil.copytree(classifier.path, tmp_path / "damaged")
    (folder / "weights.npz").write_bytes(b"PK")
    with pytest.raises(alakgo.InputError, match=r"weights\.npz' is missing or damaged"):
        alakgo.analyze("alak", player=f"g2g:model={folder}")


def test_a_failed_retraining_keeps_the_old_model(classifier, tmp_path):
    folder = shutil.copytree(classifier.path, tmp_path / "kept")
    with pytest.raises(alakgo.InputError, match="2 different games"):
        alakgo.train("kills", alakgo.generate("alak", 1, tmp_path / "one"), folder, overwrite=True)
    assert alakgo.info(folder)["accuracy"] == classifier.metrics["accuracy"]
