"""A user's model is read as its author meant it, and known by what it holds."""

import io
import json
import zipfile
from dataclasses import asdict

import h5py
import numpy as np
import pytest
import skops.io
from onnx import TensorProto, helper, numpy_helper
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import alakgo
from alakgo._games import make_game
from training.models.architectures import Own
from training.models.libraries.interface import Interface, LibraryNetwork, task_and_layout
from training.models.libraries.onnx_files import OnnxModel
from training.models.own_model import OwnModel
from training.models.runtimes import dense
from training.models.tasks import Kills, Prior
from training.models.tower.keras_reader import (
    KerasGraph,
    UnsupportedLayerError,
    graph_of_file,
    graph_of_model,
    operations_of,
)
from training.support.manifests import file_digest

ALAK = make_game("alak")
WEIGHTS = np.random.default_rng(0).normal(0, 0.5, (108, 6)).astype(np.float32)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def views(kills):
    return kills.x_test[:300].astype(np.float32)


def chances(model, views):
    """Return the probabilities with which it plays."""
    ready = model._in_game(ALAK) if isinstance(model, alakgo.Model) else OwnModel(model, ALAK)
    return softmax(ready.network()(np.uint8(views).reshape(-1, 27, 4)), axis=1)


def stack(keras, *layers):
    return keras.Sequential([keras.Input((108,)), *layers])


def linear(keras, activation=None, **options):
    weights = keras.initializers.Constant(WEIGHTS.tolist())
    return keras.layers.Dense(6, activation, kernel_initializer=weights, **options)


@pytest.mark.parametrize("last", ["sigmoid", "softmax", "log_softmax", "linear"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_any_last_activation_gives_the_softmax_of_what_goes_into_it(keras, views, last, is_nested):
    """Keras trains a sigmoid so under a categorical loss, and it is each class's odds under any."""
    model = stack(keras, linear(keras, last))
    model = stack(keras, model, keras.layers.Reshape((1, 6))) if is_nested else model
    assert np.allclose(chances(model, views), softmax(views @ WEIGHTS, axis=1), atol=1e-3)
    assert OwnModel(model, ALAK).architecture.facts.compiled == (None if is_nested else "dense")


def test_logits_that_look_like_probabilities_are_logits(keras, views):
    model = stack(keras, keras.layers.Dense(6))
    model.set_weights([0 * WEIGHTS, shares := np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])])
    assert np.allclose(chances(model, views), softmax(shares))


@pytest.mark.parametrize("is_hidden", [False, True])
def test_a_softmax_of_low_precision_is_probabilities(keras, views, is_hidden):
    layers = [linear(keras, "softmax", dtype="mixed_bfloat16")]
    model = stack(keras, *layers, *[keras.layers.Lambda(lambda x: x)] * is_hidden)
    said = np.float32(model.predict_on_batch(views))  # whose sums err by the processor's rounding
    assert np.allclose(chances(model, views), said / said.sum(axis=1, keepdims=True), atol=0.001)
    policy = keras.layers.Dense(196, "softmax", dtype="mixed_bfloat16")
    prior = keras.Sequential(
        [keras.Input((28,)), policy, *[keras.layers.Lambda(lambda x: x)] * is_hidden]
    )
    assert OwnModel(prior, ALAK).interface.gives_probabilities


def test_a_sigmoid_value_is_the_chance_of_a_win(keras):
    planes, task = keras.Input((28,)), Prior.for_network(ALAK)
    heads = keras.layers.Dense(196, "sigmoid")(planes), keras.layers.Dense(1, "sigmoid")(planes)
    model, inputs = keras.Model(planes, heads), np.eye(28, dtype=np.uint8).reshape(-1, 14, 2)
    outputs = OwnModel(model, ALAK).network()(inputs)
    policy, value = model.predict_on_batch(np.eye(28))
    assert np.allclose(np.tanh(outputs[:, -1:]), 2 * value - 1, atol=1e-5)
    assert np.allclose(expit(outputs[:, :-1]), policy, atol=1e-5)
    trained = Own.wrap(model, task).architecture.flattened(model, task)
    assert np.allclose(trained(inputs * 1.0), outputs, atol=1e-4)


@pytest.mark.parametrize(
    ("layer", "options"),
    [
        ("ReLU", {"max_value": 6}),
        ("ReLU", {"negative_slope": 1e-4}),
        ("ReLU", {"threshold": 1e-4}),
        ("Activation", {"activation": "relu6"}),
    ],
)
def test_a_setting_that_the_probes_do_not_reach_is_not_ignored(keras, layer, options):
    odd = getattr(keras.layers, layer)(**options, name="odd")
    model = stack(keras, keras.layers.Dense(8), odd, keras.layers.Dense(6))
    facts = OwnModel(model, ALAK).architecture.facts
    assert (facts.compiled, "'odd'" in facts.obstacle) == (None, True)


def test_only_understood_settings_compile(keras):
    inputs = keras.Input((108,))
    config = keras.Model(inputs, keras.layers.Dense(6, name="odd")(inputs)).get_config()
    config["layers"][1]["config"]["new_setting"] = 2
    with pytest.raises(UnsupportedLayerError, match="'odd': its new_setting is 2"):
        operations_of(KerasGraph(config, {}), (), [0])
    noisy = keras.Model(inputs, keras.layers.Dropout(1e-9)(inputs, training=True))
    with pytest.raises(UnsupportedLayerError, match="called with training set"):
        operations_of(graph_of_model(noisy), (), [0])


def test_a_stack_with_no_relu_between_its_layers_is_not_given_one(keras, views):
    model = stack(keras, keras.layers.Dense(8, bias_initializer="ones"), keras.layers.Dense(6))
    assert OwnModel(model, ALAK).architecture.facts.compiled == "dense"
    assert np.allclose(chances(model, views), softmax(model(views), axis=1), atol=1e-5)


@pytest.mark.parametrize("is_sigmoid", [False, True])
def test_a_model_that_an_earlier_release_misread_is_read_anew(keras, views, tmp_path, is_sigmoid):
    layers = keras.layers
    hidden = layers.Dense(8), layers.ReLU(max_value=0.1)
    model = stack(keras, *hidden, layers.Dense(6, "sigmoid" if is_sigmoid else None))
    folder, weights = alakgo.save_model(model, tmp_path / "old", "alak").path, model.get_weights()
    card = json.loads((folder / "card.json").read_text())
    if not is_sigmoid:
        (folder / "weights.npz").write_bytes(dense.to_bytes([weights[:2], weights[2:]]))
        card["files"]["weights.npz"] = file_digest(folder / "weights.npz")
    del card["checksum"], card["unkeyed_data"]
    card["own"]["interface"] = asdict(Interface("keras", "flat"))
    card["own"]["compiled"] = None if is_sigmoid else "dense"
    (folder / "card.json").write_text(json.dumps(card))
    assert np.allclose(chances(alakgo.load(folder), views), chances(model, views))


def onnx_model(nodes, outputs, **constants):
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", 108])]
    constants = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "graph", inputs, outputs, constants)
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    return OnnxModel(helper.make_model_gen_version(graph, opset_imports=sets).SerializeToString())


def tensor(name, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, None)


def test_a_quantised_softmax_is_probabilities(views):
    nodes = [
        helper.make_node("MatMul", "xw", "z"),
        helper.make_node("Softmax", "z", "p"),
        helper.make_node("QuantizeLinear", "ps", "q"),
        helper.make_node("DequantizeLinear", "qs", "y"),
    ]
    model = onnx_model(nodes, [tensor("y")], w=WEIGHTS, s=np.float32(1 / 255))
    assert model.ends == ["probabilities"]
    assert np.allclose(chances(model, views), softmax(views @ WEIGHTS, axis=1), atol=0.01)


@pytest.mark.parametrize("has_dicts", [False, True])
def test_a_converted_classifier_has_a_label_and_only_the_classes_that_it_saw(views, has_dicts):
    """The graph is laid out as skl2onnx does, with and without its `zipmap`."""
    classes, options = [0, 2, 5], {"domain": "ai.onnx.ml"}
    fitted = {"coefficients": WEIGHTS[:, :3].T.ravel().tolist(), "intercepts": [0.0] * 3}
    fitted |= {"classlabels_ints": classes, "post_transform": "SOFTMAX"}
    nodes = [helper.make_node("LinearClassifier", "x", "lp", **fitted, **options)]
    outputs = [tensor("l", TensorProto.INT64), tensor("p")]
    if has_dicts:
        nodes.append(helper.make_node("ZipMap", "p", "d", classlabels_int64s=classes, **options))
        row = helper.make_map_type_proto(TensorProto.INT64, tensor("").type)
        outputs[1] = helper.make_value_info("d", helper.make_sequence_type_proto(row))
    model = onnx_model(nodes, outputs)
    wanted = softmax(views @ WEIGHTS[:, :3], axis=1)
    assert np.allclose(chances(model, views)[:, classes], wanted, atol=1e-5)
    older = Interface("onnx", "flat", scores=1, value=0, gives_probabilities=True)
    assert LibraryNetwork(model, older, Kills(ALAK, None)).interface.value is None


def test_a_shape_that_reads_both_ways_has_the_channels_first_before_a_convolution():
    task = Prior.for_network(make_game("go", size=15))
    planes = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", *task.spatial_shape])
    kernel = numpy_helper.from_array(np.ones((1, 15, 1, 1), np.float32), "w")
    graph = helper.make_graph(
        [helper.make_node("Conv", "xw", "y")], "g", [planes], [tensor("y")], [kernel]
    )
    file = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    assert task_and_layout(OnnxModel(file.SerializeToString()), [task])[1] == "channels first"


def test_a_class_that_was_never_seen_costs_the_same_compiled_or_not(alak_data, kills):
    is_known = kills.y_train < 2
    model = LogisticRegression(max_iter=20).fit(kills.x_train[is_known], kills.y_train[is_known])
    inputs = np.vstack([kills.x_train, kills.x_test])
    labels = np.append(kills.y_train, kills.y_test)
    own = np.pad(model.predict_proba(inputs), ((0, 0), (0, 4)))[np.arange(len(labels)), labels]
    wanted = -np.log(np.maximum(own, np.exp(-60))).mean()
    assert alakgo.evaluate(model, alak_data)["cross_entropy"] == pytest.approx(wanted, rel=1e-4)


def with_rare_feature(inputs):
    return np.column_stack([inputs, inputs[:, ::4].sum(axis=1) > 9])


def test_a_step_that_is_linear_only_on_the_probes_does_not_compile(kills):
    model = make_pipeline(
        FunctionTransformer(with_rare_feature), DecisionTreeClassifier(max_depth=1)
    )
    assert not OwnModel(model.fit(*kills[:2]), ALAK).architecture.facts.compiled


def test_a_tree_with_the_same_predictions_for_the_probes_is_another_player(kills, tmp_path):
    one = DecisionTreeClassifier(random_state=0).fit(*kills[:2])
    same, other = (clone(one).fit(*kills[:2]) for _ in range(2))
    rare = np.flatnonzero(other.tree_.n_node_samples == 1)[-1]
    other.tree_.value[rare] = np.roll(other.tree_.value[rare], 1)
    for store in (
        lambda player: alakgo.arena("alak", player, "random", games=2, output=tmp_path / "match"),
        lambda player: alakgo.generate("alak", 2, tmp_path / "games", player=player),
    ):
        store(alakgo.player("g2g", one))
        store(alakgo.player("g2g", same))
        with pytest.raises(alakgo.InputError, match="other settings"):
            store(alakgo.player("g2g", other))


def test_a_bare_file_is_the_same_player_each_time_that_it_is_read(kills, tmp_path):
    skops.io.dump(DecisionTreeClassifier().fit(*kills[:2]), file := tmp_path / "m.skops")
    assert len({alakgo.load(file)._in_game(ALAK).fingerprint for _ in range(5)}) == 1


def test_a_keras_model_is_known_by_its_structure_and_weights_and_not_its_names(keras):
    def fingerprint(cap=6, nudge=0):
        inputs = keras.Input((108,))
        hidden = keras.layers.ReLU(max_value=cap)(linear(keras)(inputs))
        (model := keras.Model(inputs, hidden)).set_weights([WEIGHTS, np.full(6, nudge)])
        return OwnModel(model, ALAK).fingerprint

    assert fingerprint() == fingerprint()
    assert (
        len({fingerprint(), fingerprint(cap=600), fingerprint(cap=601), fingerprint(nudge=1e-9)})
        == 4
    )


def test_a_model_with_code_of_a_user_is_never_taken_for_the_same(keras, kills):
    def relu(inputs):
        return keras.ops.relu(inputs)

    for model in (
        make_pipeline(FunctionTransformer(with_rare_feature), BernoulliNB()).fit(*kills[:2]),
        stack(keras, linear(keras), keras.layers.Lambda(relu)),
        stack(keras, linear(keras, relu)),
    ):
        assert OwnModel(model, ALAK).fingerprint != OwnModel(model, ALAK).fingerprint


@pytest.mark.parametrize("kind", ["link", "soft link", "external", "virtual", "huge"])
def test_weights_that_lie_outside_their_file_are_refused(keras, cli, tmp_path, kind):
    stack(keras, keras.layers.Dense(6)).save("plain.keras")
    with zipfile.ZipFile("plain.keras") as archive:
        config, weights = archive.read("config.json"), io.BytesIO(archive.read("model.weights.h5"))
    (outside := tmp_path / "outside.h5").write_bytes(weights.getvalue())
    name = "layers/dense/vars/1"
    with h5py.File(weights, "r+") as file:
        del file[name]
        if kind.endswith("link"):
            file[name] = h5py.ExternalLink(outside, name) if kind == "link" else h5py.SoftLink("/x")
        elif kind == "virtual":
            layout = h5py.VirtualLayout((6,), "f4")
            layout[:] = h5py.VirtualSource(outside, name, (6,))
            file.create_virtual_dataset(name, layout)
        else:
            options = {"external": outside} if kind == "external" else {"chunks": (6,)}
            file.create_dataset(name, (6 if kind == "external" else 10**12,), "f4", **options)
    with zipfile.ZipFile("m.keras", "w") as archive:
        archive.writestr("config.json", config)
        archive.writestr("model.weights.h5", weights.getvalue())
    outcome = cli("info", "m.keras")
    assert (outcome.status, f"in its weights, '{name}' is" in outcome.err) == (2, True)
    with pytest.raises(alakgo.InputError, match="in its weights"):
        graph_of_file((tmp_path / "m.keras").read_bytes())
