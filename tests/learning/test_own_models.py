"""Datasets as arrays, and users' models as players."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import alakgo
from alakgo._games import make_game
from training.data import encoders
from training.models.own_model import OwnModel
from training.models.runtimes.dense import DenseNetwork
from training.models.tasks import Kills
from training.models.tasks.task import log_softmax
from training.support.frameworks import load_keras

ALAK = make_game("alak")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def keras():
    keras = load_keras()
    keras.utils.set_random_seed(0)
    return keras


@pytest.fixture(scope="module")
def kills(alak_data):
    return alak_data.to_numpy("kills", flat=True)


def test_arrays_and_the_frame_have_the_split_of_train(alak_data, kills, tmp_path):
    frame = alak_data.to_pandas(split=True)
    assert frame.groupby("game")["held_out"].nunique().max() == 1
    classes = frame["kills"].clip(upper=5)
    assert kills.y_test.tolist() == classes[frame["held_out"]].tolist()
    assert kills.y_train.tolist() == classes[~frame["held_out"]].tolist()
    model = alakgo.train("kills", alak_data, tmp_path / "model", backend="sklearn", epochs=1)
    assert model.metrics["rows"] == len(kills.x_test)


def test_a_turned_row_keeps_its_move_on_an_empty_point(go_data):
    plain, turned = go_data.to_numpy("prior"), go_data.to_numpy("prior", symmetries=True)
    assert turned.x_train.shape == (8 * len(plain.x_train), 5, 5, 15)
    assert np.array_equal(turned.x_test, plain.x_test)
    policies, values = turned.y_train
    assert np.allclose(policies.sum(axis=1), 1)
    assert set(values) == {-1, 1}
    stones = turned.x_train[..., :2].sum(axis=-1).reshape(-1, 25)
    assert not (stones * policies[:, :25]).any()
    assert len(np.unique(turned.x_train, axis=0)) > 7 * len(np.unique(plain.x_train, axis=0))


def test_tf_data_serves_each_row_once_an_epoch_in_some_orientation(go_data):
    def rows(inputs, policies):
        pairs = zip(np.uint8(inputs), policies, strict=True)
        return [(seen.tobytes(), int(policy.argmax())) for seen, policy in pairs]

    def served(pipeline):
        return [row for x, (policy, _) in pipeline.as_numpy_iterator() for row in rows(x, policy)]

    plain, turned = go_data.to_numpy("prior"), go_data.to_numpy("prior", symmetries=True)
    training, held_out = go_data.to_tensorflow("prior", 16)
    assert served(held_out) == rows(plain.x_test, plain.y_test[0])
    first, second, upright = (
        served(training),
        served(training),
        rows(plain.x_train, plain.y_train[0]),
    )
    assert len(first) == len(upright)
    assert first != second
    assert set(first) <= set(rows(turned.x_train, turned.y_train[0]))
    assert not set(first) <= set(upright)
    assert sorted(served(go_data.to_tensorflow("prior", symmetries=False)[0])) == sorted(upright)


@pytest.mark.parametrize(
    ("estimator", "largest_class", "is_compiled"),
    [
        (MLPClassifier((16,), max_iter=5, random_state=0), 5, True),
        (MLPClassifier((16,), max_iter=5, random_state=0), 1, True),
        (MLPClassifier((16,), "tanh", max_iter=5, random_state=0), 5, False),
        (LogisticRegression(max_iter=20), 2, True),
        (DecisionTreeClassifier(random_state=0), 2, False),
    ],
)
def test_an_estimator_plays_on_its_own_probabilities(kills, estimator, largest_class, is_compiled):
    estimator.fit(kills.x_train, np.minimum(kills.y_train, largest_class))
    network = OwnModel(estimator, ALAK, Kills).network()
    assert isinstance(network, DenseNetwork) == is_compiled
    chances = np.exp(log_softmax(network(kills.x_test.reshape(-1, 27, 4))))
    assert np.allclose(
        chances[:, estimator.classes_], estimator.predict_proba(kills.x_test), atol=1e-4
    )


def test_a_tree_beats_random_and_says_that_its_playouts_are_slow(kills, capsys):
    tree = DecisionTreeClassifier(random_state=0).fit(kills.x_train, kills.y_train)
    (pair,) = alakgo.arena("alak", alakgo.player("g2g", tree), "random", games=40).pairs
    assert (pair["a"], pair["score"] > 0.7) == ("g2g:model=DecisionTreeClassifier", True)
    assert "reference" not in capsys.readouterr().err
    slow = alakgo.player("mcts:playout=g2g,cutoff=3", tree, name="slow")
    assert alakgo.arena("alak", slow, "random", games=2, sims=3).pairs[0]["a"] == "slow"
    assert capsys.readouterr().err.count("uses the reference playout") == 1


@pytest.mark.parametrize(("activation", "is_compiled"), [("relu", True), ("gelu", False)])
def test_a_keras_prior_gives_its_policy_and_value(keras, capsys, activation, is_compiled):
    planes = keras.Input((14, 2))
    hidden = keras.layers.Dense(16, activation)(keras.layers.Flatten()(planes))
    value, policy = (
        keras.layers.Dense(1, "tanh")(hidden),
        keras.layers.Dense(196, "softmax")(hidden),
    )
    network, state = keras.Model(planes, [value, policy]), alakgo.position("alak", "45,98")
    (found,) = alakgo.analyze("alak", state, player=alakgo.player("policy", network))["positions"]
    inputs = encoders.planes(ALAK, ALAK.encoding(), encoders.records_of([state]))
    ((value,),), (policy,) = network.predict_on_batch(inputs.astype(np.float32))
    assert found["value"] == pytest.approx(value, abs=1e-4)
    best = found["candidates"][0]["prior"]
    assert best == pytest.approx(max(legal := policy[state.legal_moves()]) / legal.sum(), abs=1e-4)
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
