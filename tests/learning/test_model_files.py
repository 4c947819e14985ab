"""Users' models on disk: saved ones, bare files, ONNX, and files that hold code."""

import json
import os
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import skops.io
from conftest import ROOT
from onnx import TensorProto, helper, numpy_helper
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import alakgo
from training.models.libraries.onnx_files import onnx_package
from training.models.model import MODEL
from training.support.manifests import digest_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
OPENING = "45,96"


@pytest.fixture(scope="module")
def tree(kills):
    return DecisionTreeClassifier(random_state=0).fit(*kills[:2])


def one_line(outcome):
    assert (outcome.status, outcome.err.count("\n")) == (2, 1), outcome.err
    return outcome.err


def test_a_saved_estimator_works_in_every_command(cli, alak_data, kills, tree):
    model = alakgo.save_model(tree, "mine", data=alak_data)
    assert model.metrics["accuracy"] == pytest.approx(tree.score(kills.x_test, kills.y_test))
    assert model.metrics["unseen"]["rows"] == kills.unseen.sum()
    scores = cli("evaluate", "mine", alak_data.path, "--json").json
    assert (scores["held_out_only"], scores["accuracy"]) == (True, model.metrics["accuracy"])
    assert "compiled, as forest" in cli("info", "mine").out
    assert cli("report", "mine", "-o", "mine.html").status == 0
    stored = cli("arena", "alak", "g2g:model=mine", "random", "-n", 20, "--json").json["pairs"][0]
    live = alakgo.arena("alak", alakgo.player("g2g", tree), "random", games=20).pairs[0]
    assert (stored["wins"], stored["losses"]) == (live["wins"], live["losses"])
    assert "train it in its library" in one_line(
        cli("train", "kills", alak_data.path, "-o", "next", "--init", "mine")
    )
    assert "made of trees" in one_line(cli("export", "mine", "-o", "mine.onnx"))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), MLPClassifier((8,), max_iter=3, random_state=0)),
        HistGradientBoostingClassifier(max_iter=1, max_depth=2),
        RandomForestClassifier(3),
    ],
)
def test_a_saved_model_and_a_bare_file_predict_as_the_estimator_does(cli, kills, estimator):
    estimator.fit(kills.x_train[:2000], np.minimum(kills.y_train[:2000], 2))
    state = alakgo.position("alak", OPENING)
    wanted = estimator.predict_proba(alakgo.encode(state, "kills", flat=True))
    skops.io.dump(estimator, "bare.skops")
    alakgo.save_model(estimator, "saved", game="alak", task="kills")
    for name in ("saved", "bare.skops"):
        found = alakgo.load(name).predict(state)
        assert list(found.index) == state.legal_moves(text=True)
        assert np.allclose(found, np.pad(wanted, ((0, 0), (0, 3))), atol=1e-5)
        assert type(estimator).__name__ in cli("info", name).out
    moves = {alakgo.player("g2g", each).move(state) for each in ("saved", "bare.skops", estimator)}
    assert len(moves) == 1
    assert cli("report", "saved", "-o", "saved.html").status == 0
    assert "save_model" in one_line(cli("report", "bare.skops", "-o", "bare.html"))


def test_saving_replaces_only_a_model_and_only_when_asked(cli, kills, tree):
    other = DecisionTreeClassifier(max_depth=1).fit(*kills[:2])
    card = alakgo.save_model(tree, "mine", "alak").card
    assert alakgo.save_model(tree, "mine", "alak").card == card
    with pytest.raises(alakgo.InputError, match="other settings"):
        alakgo.save_model(other, "mine", "alak")
    Path("mine/notes.txt").write_text("mine")
    linear = LogisticRegression(max_iter=2).fit(*kills[:2])
    alakgo.save_model(linear, "mine", "alak", overwrite=True)
    left = {path.name for path in Path("mine").iterdir()}
    assert left == {"card.json", "model.skops", "weights.npz", "notes.txt"}
    for words, remedy in [((), "give game="), (("go",), "405 features"), (("alak", "x"), "task")]:
        with pytest.raises(alakgo.InputError, match=remedy):
            alakgo.save_model(tree, "new", *words)
    assert not Path("new").exists()


def test_a_model_for_another_length_of_alak_is_refused(cli):
    data = alakgo.generate("alak", 20, "data", size=8)
    short = DecisionTreeClassifier().fit(*data.to_numpy("kills", flat=True)[:2])
    alakgo.save_model(short, "short", data=data)
    words = "analyze", "alak", "--player"
    assert cli(*words, "g2g:model=short", "-b", 8).status == 0
    assert "for size 8, not the usual" in one_line(cli(*words, "g2g:model=short"))
    assert "the usual size, not 8" in one_line(cli(*words, "g2g:model=alak-kills", "-b", 8))


def test_a_shipped_model_goes_by_its_name_unless_a_path_has_that_name(cli, tree):
    assert alakgo.load("alak-selfplay").path == ROOT / "models" / "alak-selfplay"
    assert cli("info", "go9-kills", "--json").json["task"] == "kills"
    assert cli("analyze", "alak", "--player", "policy:model=alak-prior").status == 0
    assert "did you mean 'alak-kills'" in one_line(cli("evaluate", "alak-kill", "data"))
    assert alakgo.load(ROOT / "models" / "alak-prior" / "model.keras").card["task"] == "prior"
    alakgo.save_model(tree, "alak-selfplay", "alak")
    assert alakgo.load("alak-selfplay").card["task"] == "kills"


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("name", ["m.keras", "m.onnx", "m.skops", "m.pkl"])
@pytest.mark.parametrize("protocol", [0, 4])
def test_a_pickle_is_refused_under_any_name(cli, name, protocol):
    Path(name).write_bytes(pickle.dumps(Trap(), protocol))
    refusal = one_line(cli("arena", "alak", f"g2g:model={name}", "random"))
    assert name in refusal and ("is a pickle" in refusal) == (protocol > 0)
    assert ("is a pickle" in one_line(cli("info", name))) == (protocol > 0)
    assert not Path("sprung").exists()


def test_a_file_of_another_scikit_learn_gets_a_warning(cli, tree, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.0")
        skops.io.dump(tree, "old.skops")
    assert "is from scikit-learn 1.0" in cli("info", "old.skops").err


def doubled(inputs):
    return 2 * inputs


def test_a_type_that_is_not_trusted_is_refused_by_name(cli, kills):
    pipeline = make_pipeline(FunctionTransformer(doubled), DecisionTreeClassifier(max_depth=1))
    skops.io.dump(pipeline.fit(*kills[:2]), "m.skops")
    assert "doubled, which is not trusted" in one_line(cli("info", "m.skops"))
    with pytest.raises(alakgo.InputError, match="doubled, which is not trusted"):
        alakgo.save_model(pipeline, "mine", "alak")
    assert not Path("mine").exists()


@pytest.mark.parametrize(("part", "index"), [("children_left", 0), ("feature", 108)])
def test_a_tree_that_would_loop_or_read_astray_is_refused(cli, kills, part, index):
    forest = RandomForestClassifier(2, max_depth=2).fit(*kills[:2])
    getattr(forest.estimators_[1].tree_, part)[0] = index
    skops.io.dump(make_pipeline(forest), "m.skops")
    assert "a tree of it is damaged" in one_line(cli("info", "m.skops"))


def test_stored_trees_are_checked_before_compiled_code_walks_them(cli, tree):
    card, file = alakgo.save_model(tree, "mine", "alak").card, Path("mine/forest.npz")
    arrays = dict(np.load(file))
    arrays["nodes"]["next"][0] = len(arrays["nodes"])
    np.savez(file, **arrays)
    MODEL.amend(file.parent, files=card["files"] | {file.name: digest_of(file.read_bytes())})
    assert "trees are damaged" in one_line(cli("analyze", "alak", "--player", "g2g:model=mine"))


def test_a_keras_file_plays_unless_it_holds_or_names_code(cli, keras):
    def classifier(*layers):
        return keras.Sequential([keras.Input((108,)), *layers, keras.layers.Dense(6)])

    plain = classifier()
    plain.compile("sgd", lambda true, said: said)  # a loss of one's own plays no part
    with pytest.warns(UserWarning, match="lambda"):
        plain.save("plain.keras")
    assert cli("analyze", "alak", "--player", "g2g:model=plain.keras").status == 0
    for function in (lambda x: x, keras.ops.abs):
        model = classifier(keras.layers.Lambda(function, name="mine"))
        model.save("m.keras")
        refusal = one_line(cli("analyze", "alak", "--player", "g2g:model=m.keras"))
        assert "layer 'mine' holds code (a Lambda)" in refusal
        with pytest.raises(alakgo.InputError, match="layer 'mine' holds code"):
            alakgo.save_model(model, "saved", "alak")
    with zipfile.ZipFile("plain.keras") as old, zipfile.ZipFile("m.keras", "w") as new:
        config = json.loads(old.read("config.json"))
        named = {"class_name": "function", "module": "keras.utils", "config": "clear_session"}
        config["config"]["layers"][-1]["config"]["activation"] = named
        new.writestr("config.json", json.dumps(config))
        new.writestr("model.weights.h5", old.read("model.weights.h5"))
    assert "the function clear_session" in one_line(cli("info", "m.keras"))


@pytest.mark.parametrize(
    ("name", "game", "moves", "size"),
    [
        ("alak-selfplay", "alak", OPENING, None),
        ("alak-kills", "alak", OPENING, None),
        ("go9-selfplay", "go", "C3,B2", 5),
        ("go9-kills", "go", "A2,A1", None),
    ],
)
def test_an_onnx_export_gives_our_predictions_and_plays_again(cli, name, game, moves, size):
    assert cli("export", name, "-o", "m.onnx", *(["-b", size] if size else [])).status == 0
    onnx.checker.check_model("m.onnx", full_check=True)
    state, model = alakgo.position(game, moves, size=size), alakgo.load(name)
    ours, theirs = model.predict(state), alakgo.load("m.onnx").predict(state)
    assert np.allclose(ours, theirs, atol=1e-4)
    assert theirs.attrs == pytest.approx(ours.attrs, abs=1e-4)
    if model.card["task"] == "prior":
        session = onnx_package("onnxruntime").InferenceSession("m.onnx")
        planes = np.float32([alakgo.encode(state, "prior", model=name)] * 2)
        logits, values = session.run(["policy", "value"], {"planes": planes})
        shares = np.exp(logits[1, state.legal_moves()])
        assert np.allclose(shares / shares.sum(), ours["policy"], atol=1e-4)
        assert np.allclose(values, ours.attrs["value"], atol=1e-4)
    assert alakgo.save_model("m.onnx", "saved").predict(state).equals(theirs)
    assert "exists" in one_line(cli("export", name, "-o", "m.onnx"))
    assert "give one for tictactoe" in one_line(
        cli("analyze", "tictactoe", "--player", "policy:model=m.onnx")
    )


def test_a_graph_laid_out_as_pytorch_does_plays(cli):
    """Channels first, one row at a time, and the weights in a second file."""
    weights = np.random.default_rng(0).normal(size=(28, 196)).astype(np.float32)
    nodes = [helper.make_node("Flatten", ["x"], ["f"]), helper.make_node("MatMul", "fw", ["y"])]
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in [("x", (1, 2, 14)), ("y", (1, 196))]
    )
    graph = helper.make_graph(nodes, "net", [x], [y], [numpy_helper.from_array(weights, "w")])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    Path("out").mkdir()
    onnx.save(model, "out/m.onnx", save_as_external_data=True, location="m.onnx.data")
    state = alakgo.position("alak", OPENING)
    logits = (alakgo.encode(state, "prior").T.ravel() @ weights)[state.legal_moves()]
    best = state.legal_moves(text=True)[logits.argmax()]
    assert alakgo.player("policy", "out/m.onnx").move(state) == best
    alakgo.save_model("out/m.onnx", "saved", game="alak", task="prior")
    shutil.rmtree("out")
    assert alakgo.load("saved").predict(state)["policy"].idxmax() == best
    assert "must take (None, 3, 3, 2)" in one_line(
        cli(
            "analyze",
            "tictactoe",
            "--player",
            f"policy:model={shutil.copy('saved/model.onnx', '.')}",
        )
    )


def test_what_cannot_be_exported_says_why(cli, monkeypatch):
    assert "end it in .onnx" in one_line(cli("export", "alak-prior", "-o", "m.csv"))
    assert "is no network" in one_line(cli("export", "go9-patterns", "-o", "m.onnx"))
    assert "for size 9, not 5" in one_line(cli("export", "go9-kills", "-o", "m.onnx", "-b", 5))
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "[onnx] extra" in one_line(cli("export", "alak-prior", "-o", "m.onnx"))
    assert not list(Path().iterdir())


def test_onnx_runtime_is_imported_only_with_its_telemetry_off(monkeypatch):
    onnx_package("onnxruntime")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    seen = []

    def imported(name):
        seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
        return sys.modules[name]

    monkeypatch.setattr("importlib.import_module", imported)
    onnx_package("onnxruntime")
    assert seen == ["1"]


@pytest.mark.slow
def test_playing_an_onnx_file_tries_no_other_machine(attempts_to_leave, tmp_path):
    alakgo.export("alak-prior", tmp_path / "m.onnx")
    unset = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    words = "-m", "alakgo", "arena", "alak", "policy:model=m.onnx", "random", "-n", 2
    assert attempts_to_leave(*words, env=unset) == 0


def test_any_model_is_distilled_into_a_table_in_one_call(cli, go_data):
    forest = RandomForestClassifier(3, random_state=0).fit(
        *go_data.to_numpy("kills", flat=True)[:2]
    )
    table = alakgo.train("playout", forest, "table", size=5, max_rows=1500, epochs=1)
    assert table.card["teacher"]["name"] == "RandomForestClassifier"
    assert table.metrics["cross_entropy"] < table.metrics["baseline_cross_entropy"]
    alakgo.export("go9-selfplay", "m.onnx", size=5)
    words = "train", "playout", go_data.path, "--epochs", 1, "--json", "--teacher"
    ours, theirs = (
        cli(*words, name, "-o", f"of-{name}").json for name in ("go9-selfplay", "m.onnx")
    )
    assert theirs["cross_entropy"] == pytest.approx(ours["cross_entropy"], abs=0.01)
    policy = table.predict(alakgo.position("go", "A2,A1", size=5))["policy"]
    assert policy.sum() == pytest.approx(1) and policy.std() > 0


def test_a_saved_go_model_plays_over_gtp(cli, go_data):
    x, (policies, _), *_ = go_data.to_numpy("prior", flat=True)
    prior = DecisionTreeClassifier(max_depth=3).fit(x, policies.argmax(axis=1))
    move = alakgo.save_model(prior, "mine", data=go_data).predict(alakgo.position("go", size=5))
    played = cli("gtp", "-b", 5, "--player", "policy:model=mine", typed="genmove b\nquit\n")
    assert move["policy"][played.out.split()[1]] == move["policy"].max()


def test_an_export_may_lie_in_its_models_folder(tmp_path):
    folder = shutil.copytree(alakgo.load("alak-kills").path, tmp_path / "model")
    alakgo.export(folder, folder / "model.onnx")
    assert alakgo.info(folder / "model.onnx")["task"] == alakgo.info(folder)["task"] == "kills"
