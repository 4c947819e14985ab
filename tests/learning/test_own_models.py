"""Datasets as arrays, and users' models as players."""

import numpy as np
import pytest
from conftest import slow
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.playouts import learned_playout
from alakgo._players.specs import told_apart
from mcts.compiled.randomness import new_stream
from mcts.search.playouts import choose_move
from training.arena.openings import random_opening
from training.data import encoders
from training.models.architectures import Own
from training.models.own_model import OwnModel
from training.models.runtimes.compiled_tower import COMPILED
from training.models.tasks import Kills, Prior
from training.models.tasks.task import log_softmax

ALAK = make_game("alak")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_arrays_and_the_frame_have_the_split_of_train(alak_data, kills, tmp_path):
    frame = alak_data.to_pandas(split=True)
    assert frame.groupby("game")["held_out"].nunique().max() == 1
    classes = frame["kills"].clip(upper=5)
    assert kills.y_test.tolist() == classes[frame["held_out"]].tolist()
    assert kills.y_train.tolist() == classes[~frame["held_out"]].tolist()
    model = alakgo.train("kills", alak_data, tmp_path / "model", backend="sklearn", epochs=1)
    assert model.metrics["rows"] == len(kills.x_test)


@pytest.mark.slow
def test_the_frame_has_the_split_of_train_where_a_move_has_parts(tmp_path):
    data = alakgo.generate("amazons", 60, tmp_path / "games")
    frame, arrays = data.to_pandas(split=True), data.to_numpy("prior")
    assert len(arrays.x_test) == 3 * frame["held_out"].sum()


def test_an_augmented_row_keeps_its_move_on_an_empty_point(go_data):
    plain, augmented = go_data.to_numpy("prior"), go_data.to_numpy("prior", symmetries=True)
    assert augmented.x_train.shape == (8 * len(plain.x_train), 5, 5, 15)
    assert np.array_equal(augmented.x_test, plain.x_test)
    policies, values = augmented.y_train
    assert np.allclose(policies.sum(axis=1), 1)
    assert set(np.sign(values)) == {-1, 1} and 0.6 <= np.abs(values).min() <= 1
    stones = augmented.x_train[..., :2].sum(axis=-1).reshape(-1, 25)
    assert not (stones * policies[:, :25]).any()
    assert len(np.unique(augmented.x_train, axis=0)) > 7 * len(np.unique(plain.x_train, axis=0))


def test_tf_data_serves_each_row_once_an_epoch_in_some_orientation(go_data):
    def rows(inputs, policies):
        pairs = zip(np.uint8(inputs), policies, strict=True)
        return [(seen.tobytes(), int(policy.argmax())) for seen, policy in pairs]

    def served(pipeline):
        return [row for x, (policy, _) in pipeline.as_numpy_iterator() for row in rows(x, policy)]

    plain, augmented = go_data.to_numpy("prior"), go_data.to_numpy("prior", symmetries=True)
    training, held_out = go_data.to_tensorflow("prior", 16)
    assert served(held_out) == rows(plain.x_test, plain.y_test[0])
    first, second, upright = (
        served(training),
        served(training),
        rows(plain.x_train, plain.y_train[0]),
    )
    assert len(first) == len(upright)
    assert first != second
    assert set(first) <= set(rows(augmented.x_train, augmented.y_train[0]))
    assert not set(first) <= set(upright)
    assert sorted(served(go_data.to_tensorflow("prior", symmetries=False)[0])) == sorted(upright)


def test_tf_data_depends_on_its_own_seed_alone(keras, go_data):
    def epochs(global_seed, seed):
        keras.utils.set_random_seed(global_seed)
        training, _ = go_data.to_tensorflow("prior", 500, seed=seed)
        return [[x.tobytes() for x, _ in training.as_numpy_iterator()] for _ in range(2)]

    assert epochs(1, seed=0) == epochs(2, seed=0) != epochs(2, seed=2**40)


def test_a_validation_split_takes_whole_games_from_the_training_side(alak_data, kills):
    split = alak_data.to_numpy("kills", flat=True, validation=0.2)
    x_train, _, x_validation, y_validation, x_test, _ = split
    assert np.array_equal(x_test, kills.x_test)
    assert len(x_train) + len(x_validation) == len(kills.x_train)
    assert 0.1 < len(y_validation) / len(alak_data) < 0.3
    assert (split.unseen >= kills.unseen).all() and split.unseen.sum() > kills.unseen.sum()
    with pytest.raises(alakgo.InputError, match=r"validation must be a number from 0 to 0\.8"):
        alak_data.to_numpy("kills", validation=2)


def test_the_unseen_rows_are_those_in_no_orientation_of_the_training_rows(alak_data):
    arrays = alak_data.to_numpy("kills", flat=True, symmetries=True)
    trained = set(map(bytes, arrays.x_train))
    assert arrays.unseen.tolist() == [bytes(row) not in trained for row in arrays.x_test]
    assert 0 < arrays.unseen.mean() < 1


def tree(**options):
    return DecisionTreeClassifier(random_state=0, **options)


@pytest.mark.parametrize(
    ("estimator", "classes", "obstacle"),
    [
        (MLPClassifier((16,), max_iter=5, random_state=0), range(6), ""),
        (MLPClassifier((16,), max_iter=5, random_state=0), [0, 1], ""),
        (MLPClassifier((16,), "tanh", max_iter=5, random_state=0), range(6), "is tanh"),
        (LogisticRegression(max_iter=20), range(3), ""),
        (tree(), [0, 2, 5], ""),
        (tree(), [3], ""),
        (RandomForestClassifier(11, max_depth=9, random_state=0), range(6), ""),
        (make_pipeline(StandardScaler(), ExtraTreesClassifier(3, random_state=0)), range(6), ""),
        (make_pipeline(FunctionTransformer(np.negative), tree()), range(6), ""),
        (make_pipeline(StandardScaler(), PCA(9), LogisticRegression(max_iter=20)), range(3), ""),
        (make_pipeline(PCA(9), tree(max_depth=3)), range(3), "mix features"),
        (make_pipeline(FunctionTransformer(np.sort), tree()), range(3), "'functiontransformer'"),
        (BernoulliNB(), range(3), "a BernoulliNB does not compile"),
    ],
)
def test_an_estimator_plays_on_its_own_probabilities(kills, estimator, classes, obstacle):
    labels = np.take(classes, kills.y_train[:4000], mode="clip")
    model = OwnModel(estimator.fit(kills.x_train[:4000] * 1.0, labels), ALAK, Kills)
    assert obstacle in model.architecture.facts.obstacle
    assert hasattr(model.network(), "compiled") == (not obstacle)
    chances = np.exp(log_softmax(model.network()(kills.x_test.reshape(-1, 27, 4))))
    wanted = estimator.predict_proba(kills.x_test * 1.0)
    assert np.allclose(chances[:, estimator.classes_], wanted, atol=1e-5)


def test_a_forests_compiled_playout_draws_from_the_moves_with_enough_votes(kills):
    forest = RandomForestClassifier(5, random_state=0).fit(*kills[:2])
    policy, stream = learned_playout(OwnModel(forest, ALAK, Kills)), new_stream(0)
    for plies in range(12):
        state = random_opening(ALAK, plies, stream)
        votes = np.rint(5 * forest.predict_proba(alakgo.encode(state, "kills", flat=True)))
        passes = votes[:, np.flatnonzero((votes >= 4).any(axis=0))[-1]] >= 4
        drawn = {
            choose_move(policy, state.record, stream, ALAK.scratch().moves) for _ in range(900)
        }
        assert drawn == set(state.legal_moves()[passes])


def test_a_tree_beats_random_and_what_does_not_compile_says_so(kills, capsys):
    (pair,) = alakgo.arena("alak", alakgo.player("g2g", tree().fit(*kills[:2])), "random").pairs
    assert (pair["a"], pair["score"] > 0.7) == ("g2g:model=DecisionTreeClassifier", True)
    assert "reference" not in capsys.readouterr().err
    slow = alakgo.player("mcts:playout=g2g,cutoff=3", BernoulliNB().fit(*kills[:2]), name="slow")
    assert alakgo.arena("alak", slow, "random", games=2, sims=3).pairs[0]["a"] == "slow"
    assert capsys.readouterr().err.count("a BernoulliNB does not compile") == 1


def test_unnamed_models_of_one_class_are_told_apart(kills, tmp_path):
    one, other = (tree(max_depth=depth).fit(*kills[:2]) for depth in (1, 2))
    players = [alakgo.player("g2g", each) for each in (one, other, one)]
    labels = [each.label for each in told_apart([*players, alakgo.player("g2g", one, name="x")])]
    assert labels == [*(f"g2g:model=DecisionTreeClassifier #{n}" for n in (1, 2, 1)), "x"]
    data = alakgo.generate("alak", 2, tmp_path / "data", player=players[0], opponent=players[1])
    assert data.manifest["players"] == labels[:2]
    assert alakgo.arena("alak", *players[:2], games=2).players == labels[:2]


def tower(keras, value="tanh", policy="softmax", inner="relu", planes=15, flat=False):
    """A residual block with normalisation, whose weights and statistics are all random."""
    layers, inputs = keras.layers, keras.Input((25 * planes,) if flat else (5, 5, planes))
    stem = layers.Conv2D(8, 3, padding="same")(layers.Reshape((5, 5, planes))(inputs))
    branch = layers.BatchNormalization()(layers.Conv2D(8, 3, padding="same")(stem))
    features = layers.Flatten()(layers.Activation(inner, name="inner")(stem + branch))
    outputs = {"policy": layers.Dense(26, policy)(features)}
    if value:
        outputs["a_value"] = layers.Dense(1, value)(features)
    model, generator = keras.Model(inputs, outputs), np.random.default_rng(0)
    model.set_weights(
        [
            generator.uniform(0.5, 1.5, each.shape)
            if each.name in ("gamma", "moving_variance")
            else generator.normal(0, 0.08, each.shape)
            for each in model.weights
        ]
    )
    return model


@pytest.mark.parametrize(
    "options",
    [{}, {"value": "linear", "policy": "linear", "planes": 24}, {"value": None, "flat": True}],
)
def test_a_keras_tower_is_compiled_saved_and_exported_with_its_own_predictions(
    keras, tmp_path, options
):
    network, state = tower(keras, **options), alakgo.position("go", "C3,B2,D4", size=5)
    saved = alakgo.save_model(network, tmp_path / "model", game="go", task="prior", size=5)
    planes = alakgo.encode(state, "prior", model=saved, flat="flat" in options)
    predicted = network.predict_on_batch(planes[None] * 1.0)
    scores = predicted["policy"][0, state.legal_moves()]
    scores = np.exp(scores) if "policy" in options else scores
    wanted, value = scores / scores.sum(), np.clip(predicted.get("a_value", [[0]])[0][0], -1, 1)
    alakgo.export(saved, tmp_path / "model.onnx")
    for model in (saved, alakgo.load(tmp_path / "model.onnx")):
        found = model.predict(state)
        assert np.allclose(found["policy"], wanted, atol=1e-5)
        assert found.attrs["value"] == pytest.approx(value, abs=1e-5)
    stored, inputs = saved._in_game(state.game), planes.reshape(1, 25, -1)
    for compiled in (stored.network("float32"), OwnModel(network, state.game).network("float32")):
        assert hasattr(compiled, "compiled")
        assert np.allclose(
            np.exp(log_softmax(compiled(inputs)[0, state.legal_moves()])), wanted, atol=1e-5
        )
        assert np.tanh(compiled(inputs)[0, -1]) == pytest.approx(value, abs=1e-5)
    assert "int16" in stored.runtimes


@pytest.mark.slow
def test_a_value_with_no_tanh_is_the_same_inside_a_compiled_kernel(keras):
    from mcts.compiled.jit import kernel
    from mcts.search.evaluator import forward

    network = OwnModel(tower(keras, "linear"), make_game("go", size=5)).network("float32")
    planes, outputs = np.eye(25, 15, dtype=np.uint8), np.zeros(27, np.float32)
    kernel(lambda *arguments: forward(*arguments))(network.compiled, planes, outputs)
    assert outputs == pytest.approx(network(planes[None])[0], abs=1e-5)


def test_a_tower_that_does_not_compile_is_asked_in_batches_and_the_layer_is_named(keras, capsys):
    game, network = make_game("go", size=5), tower(keras, inner="gelu")
    assert entrant(game, alakgo.player("az:sims=100", network)).build().settings.batch == 5
    assert "layer 'inner' does not compile, since its activation is gelu" in capsys.readouterr().err
    for options in ("batch=1", "gumbel=on,batch=1", "mix=0.5"):
        assert entrant(game, alakgo.player(f"az:{options}", network)).build().settings.batch == 1


@pytest.mark.parametrize("options", [{}, {"value": "linear", "policy": "linear"}])
def test_a_wrapped_network_gives_the_same_logits_in_training_and_in_play(keras, options):
    task = Prior.for_network(make_game("go", size=5))
    wrapped = Own.wrap(tower(keras, **options), task)
    twin = wrapped.architecture.build(task)
    twin.copy_weights_from(wrapped)
    planes = np.random.default_rng(0).integers(2, size=(3, 25, 15), dtype=np.uint8)
    trained = wrapped.architecture.flattened(wrapped.model, task)(planes * 1.0)
    assert np.allclose(
        *(
            np.hstack([log_softmax(each[:, :-1]), np.tanh(each[:, -1:])])
            for each in (np.array(trained), COMPILED.maker(twin)()(planes))
        ),
        atol=1e-4,
    )
    assert [layer.units for layer in wrapped.head_layers] in ([1, 26], [26, 1])
    with pytest.raises(alakgo.InputError, match=r"\(None, 26\) and the value \(None, 1\)"):
        Own.wrap(tower(keras, value=None), task)
    with pytest.raises(alakgo.InputError, match=r"take \(None, 5, 5, 15\).*not \(None, 5, 5, 3\)"):
        Own.wrap(tower(keras, planes=3), task)


def dense_prior(keras, activation):
    planes = keras.Input((14, 2))
    hidden = keras.layers.Dense(16, activation)(keras.layers.Flatten()(planes))
    value, policy = (
        keras.layers.Dense(1, "tanh")(hidden),
        keras.layers.Dense(196, "softmax")(hidden),
    )
    return keras.Model(planes, [value, policy])


@pytest.mark.parametrize("activation", ["relu", "gelu"])
def test_a_keras_prior_gives_its_policy_and_value(keras, activation):
    network, state = dense_prior(keras, activation), alakgo.position("alak", "45,98")
    (found,) = alakgo.analyze("alak", state, player=alakgo.player("policy", network))["positions"]
    inputs = encoders.planes(ALAK, ALAK.encoding(), encoders.records_of([state]))
    ((value,),), (policy,) = network.predict_on_batch(inputs.astype(np.float32))
    assert found["value"] == pytest.approx(value, abs=1e-4)
    best = found["candidates"][0]["prior"]
    assert best == pytest.approx(max(legal := policy[state.legal_moves()]) / legal.sum(), abs=1e-4)


@pytest.mark.parametrize(("activation", "is_compiled"), [slow("relu", True), ("gelu", False)])
def test_a_keras_prior_guides_playouts_and_the_tree(keras, capsys, activation, is_compiled):
    network = dense_prior(keras, activation)
    heavy = alakgo.player("mcts:playout=prior,sims=3,cutoff=2", network, prior=network)
    assert alakgo.analyze("alak", player=heavy)["positions"][0]["candidates"]
    assert ("reference playout" in capsys.readouterr().err) != is_compiled


@pytest.mark.slow
def test_a_convolutional_policy_trains_on_the_pipeline_and_plays_go(keras, go_data):
    layers = keras.layers
    network = keras.Sequential(
        [
            keras.Input((5, 5, 15)),
            layers.Conv2D(4, 3),
            layers.Flatten(),
            layers.Dense(26, "softmax"),
        ]
    )
    network.compile("adam", "categorical_crossentropy")
    training, _ = go_data.to_tensorflow("prior")
    network.fit(training.map(lambda x, y: (x, y[0])), shuffle=False, verbose=0)
    players = alakgo.player("az:sims=2", network), "random"
    assert alakgo.arena("go", *players, games=2, size=5).pairs[0]["forfeits"] == 0
    with pytest.raises(alakgo.InputError, match=r"take \(None, 9, 9, 15\).*not \(None, 5, 5, 15\)"):
        alakgo.arena("go", *players)


def test_a_model_that_does_not_fit_is_told_what_was_expected(keras, kills):
    def refusal(kind, model):
        with pytest.raises(alakgo.InputError) as caught:
            alakgo.arena("alak", alakgo.player(kind, model), "random")
        return str(caught.value)

    x, y = kills.x_train[:300], kills.y_train[:300]
    dense = keras.Sequential([keras.Input((108,)), keras.layers.Dense(5)])
    assert "must give (None, 6), not (None, 5)" in refusal("g2g", dense)
    assert "must take (None, 14, 2) or (None, 28)" in refusal("az", dense)
    assert "no weights yet" in refusal("g2g", keras.Sequential([keras.layers.Dense(6)]))
    assert "108 features" in refusal("g2g", DecisionTreeClassifier().fit(x[:, :50], y))
    assert "from 0 to 5" in refusal("g2g", DecisionTreeClassifier().fit(x, y + 4.0 * (y > 0) + 1))
    assert "from 0 to 5" in refusal("g2g", DecisionTreeClassifier().fit(x, y.astype(str)))
    assert "not fitted" in refusal("g2g", DecisionTreeClassifier())
    assert "predict_proba" in refusal("g2g", LinearRegression().fit(x, y))
    assert "uses no model" in refusal("random", dense)
    broken = keras.Sequential([keras.Input((108,)), keras.layers.Dense(6)])
    broken.set_weights([np.full_like(part, np.nan) for part in broken.get_weights()])
    assert "NaN" in refusal("g2g", broken)
    with pytest.raises(alakgo.InputError, match=r"alakgo\.player"):
        alakgo.arena("alak", dense, "random")


def test_a_stored_match_is_not_resumed_by_another_player_of_the_same_name(kills, tmp_path):
    def match(player):
        return alakgo.arena("alak", player, "random", games=2, output=tmp_path / player.name)

    one, other = (DecisionTreeClassifier(max_depth=depth).fit(*kills[:2]) for depth in (1, 9))
    for first, second in [
        (alakgo.player("g2g", one), alakgo.player("g2g", other)),
        (alakgo.player("mcts:sims=2", name="a"), alakgo.player("mcts:sims=3", name="a")),
    ]:
        assert match(first).pairs == match(first).pairs
        with pytest.raises(alakgo.InputError, match="other settings"):
            match(second)
