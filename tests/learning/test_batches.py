"""The one stream of examples, held to a slow replay of each game."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pytest

import alakgo
from training.data import generator
from training.supervised import stream

TARGETS = ["policy", "value", "score", "ownership", "outcome"]


def whole(batches):
    batches = list(batches)
    return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}


def digests(found, names):
    columns = [np.round(found[name].reshape(len(found[name]), -1) * 500.0) for name in names]
    return [row.tobytes() for row in np.hstack(columns).astype(np.int16)]


def area_owners(stones):
    """Flood each colour through the empty points, and keep what only one of them reaches."""
    reached = {}
    for colour in (1, -1):
        reach = np.pad(stones == colour, 1)
        for _ in range(stones.size):
            beside = reach[:-2, 1:-1] | reach[2:, 1:-1] | reach[1:-1, :-2] | reach[1:-1, 2:]
            reach[1:-1, 1:-1] |= beside & (stones == 0)
        reached[colour] = reach[1:-1, 1:-1].astype(float)
    return reached[1] - reached[-1]


def replayed(data, orient=lambda board: board):
    """Return the rows of random Go games, played again on a board that `orient` has moved."""
    rows = []
    for stored in data.games_table().itertuples():
        size = stored.size
        sources = orient(np.arange(size * size).reshape(size, size)).ravel()
        moves = np.append(np.argsort(sources), size * size)[stored.steps]
        position, before = alakgo.position("go", size=size, komi=stored.komi), []
        for move in moves:
            before.append((alakgo.encode(position, "prior"), move, 1 - 2 * position.to_move))
            position.play(move)
        owners = area_owners(position.board() * (1 - 2 * position.to_move))
        margin = owners.sum() - stored.komi
        for planes, move, sign in before:
            score, result = np.tanh(sign * margin / (size * size / 4)), np.sign(sign * margin)
            targets = np.eye(size * size + 1)[move], 0.6 * result + 0.4 * score, score
            rows.append((planes, *targets, sign * owners.ravel(), result == np.array([1, -1, 0])))
    return dict(zip(["inputs", *TARGETS], map(np.array, zip(*rows, strict=True)), strict=True))


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """Go on 5x5, in twenty shards."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generator, "CELLS_IN_A_SHARD", 5000)
        return alakgo.generate("go", 120, tmp_path_factory.mktemp("go") / "data", size=5, seed=1)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "_MOST_BLOCK_ROWS", 200)


def test_every_target_is_that_of_a_slow_replay_for_both_colours(go_data):
    found = whole(go_data.batches("prior", 50, split="all", shuffle=False, symmetries=False))
    wanted = replayed(go_data)
    assert list(found) == ["inputs", *TARGETS]
    for name in found:
        assert found[name].dtype == np.float32
        assert found[name] == pytest.approx(wanted[name].astype(float), abs=1e-5), name


def test_an_augmented_row_is_a_row_of_the_same_game_on_a_moved_board(go_data):
    few, names = go_data.filter("game < 6"), ["inputs", *TARGETS]
    versions = [
        digests(replayed(few, lambda board, k=k, flip=flip: np.rot90(flip(board), k)), names)
        for k, flip in itertools.product(range(4), (np.array, np.transpose))
    ]
    found = digests(whole(few.batches("prior", 32, split="all")), names)
    least = {row: min(same) for same in zip(*versions, strict=True) for row in same}
    assert Counter(map(least.get, found)) == Counter(map(least.get, versions[0]))
    for own in versions:
        only_there = set(own).difference(*(other for other in versions if other is not own))
        assert only_there & set(found)


def test_a_mirrored_alak_row_keeps_its_move_and_its_kills(alak_data):
    for batch in itertools.islice(alak_data.batches("prior", targets=["policy", "kills"]), 3):
        origins, landings = np.divmod(batch["policy"].argmax(axis=1), 14)
        rows = np.arange(len(origins))
        assert batch["inputs"][rows, origins, 0].all() and not batch["inputs"][rows, landings].any()
    kills = whole(alak_data.batches("kills", split="all"))["kills"]
    assert np.bincount(kills, minlength=6).tolist() == alak_data.manifest["kills"]


def test_a_pass_has_each_row_once_in_full_batches_that_mix_the_shards(sharded, small_blocks):
    assert len(sharded.manifest["shards"]) == 20
    options, names = {"split": "all", "symmetries": False}, ["inputs", *TARGETS]
    batches = list(sharded.batches("prior", 64, **options))
    assert {len(each["inputs"]) for each in batches[:-1]} == {64}
    stored = digests(whole(sharded.batches("prior", shuffle=False, **options)), names)
    assert Counter(digests(whole(batches), names)) == Counter(stored)
    shard_of = dict(zip(stored, sharded.to_pandas()["game"] // 6, strict=True))
    mixed = [{shard_of[row] for row in digests(each, names)} for each in batches]
    assert len(mixed[0]) > 4 and max(mixed[0]) > 10


def test_memory_holds_a_window_and_the_first_batch_reads_no_more(
    sharded, small_blocks, monkeypatch
):
    read, source = [], type(sharded._sources[0])
    files = source._files
    monkeypatch.setattr(source, "_files", lambda self, at: read.append(at) or files(self, at))
    next(sharded.batches("prior", 64))
    assert len(set(read)) < 14


def test_the_same_seed_gives_the_same_batches(sharded, small_blocks):
    def inputs(seed):
        return whole(sharded.batches("prior", seed=seed))["inputs"].tobytes()

    assert inputs(1) == inputs(1) != inputs(2)


@pytest.mark.parametrize("games", [3, 120])
def test_the_splits_are_those_of_train(sharded, games):
    data = sharded.filter(f"game < {games}")
    arrays, held_out = data.to_numpy("prior"), data.to_pandas(split=True)["held_out"]
    assert np.array_equal(whole(data.batches("prior", split="held_out"))["inputs"], arrays.x_test)
    training = whole(data.batches("prior", shuffle=False, symmetries=False))["inputs"]
    assert np.array_equal(training, arrays.x_train) and len(training) == (~held_out).sum()


@pytest.mark.parametrize("portions", [2, 5])  # which divide the shards, and the games
def test_the_portions_of_a_pass_share_out_its_rows(sharded, small_blocks, portions):
    passes = sharded._passes("prior", 64, None, None, "train", 0, True, False)
    passes = pickle.loads(pickle.dumps(passes))  # as a worker gets it
    parts = [whole(passes.batches(0, (each, portions))) for each in range(portions)]
    names = ["inputs", *TARGETS]
    assert Counter(digests(whole(parts), names)) == Counter(digests(whole(passes.batches()), names))


@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 2])
def test_a_torch_loader_gets_each_row_once_an_epoch_in_a_new_order(sharded, workers):
    torch = pytest.importorskip("torch", reason="PyTorch is optional, and not installed")

    def epochs():
        source = sharded.to_torch("prior", 64, symmetries=False)
        loader = torch.utils.data.DataLoader(source, batch_size=None, num_workers=workers)
        return [digests(whole(loader), ["inputs", *TARGETS]) for _ in range(2)]

    first, second = found = epochs()
    assert first != second and found == epochs()
    wanted = digests(whole(sharded.batches("prior", symmetries=False)), ["inputs", *TARGETS])
    assert Counter(first) == Counter(second) == Counter(wanted)


def test_boards_are_mixed_and_each_batch_has_one(go_data, tmp_path):
    both = alakgo.load([go_data, alakgo.generate("go", 40, tmp_path / "small", size=4)])
    batches = list(both.batches("prior", 32, model="go-selfplay", split="all"))
    sizes = [each["inputs"].shape[1] for each in batches]
    assert np.count_nonzero(np.diff(sizes)) > 10
    assert sum(len(each["inputs"]) for each in batches) == len(both)
    planes = len(alakgo.load("go-selfplay").card["encoding"]["names"])
    for batch, size in zip(batches, sizes, strict=True):
        assert batch["inputs"].shape[1:] == (size, size, planes)
        assert batch["policy"].shape[1] == 1 + batch["ownership"].shape[1] == 1 + size * size
    training, _ = both.to_tensorflow("prior", 32, targets=["value", "ownership"])
    assert {y["ownership"].shape[1] for _, y in training} == {16, 25}
    model = alakgo.train("prior", both, tmp_path / "model", layers=[4], epochs=1)
    assert model.card["training_rows"] + model.metrics["rows"] == len(both)
    assert alakgo.evaluate(model, both)["rows"] == model.metrics["rows"]


def test_training_on_more_than_it_keeps_in_memory_uses_every_row(alak_data, tmp_path, monkeypatch):
    options = {"backend": "sklearn", "layers": [16], "epochs": 2}
    kept = alakgo.train("kills", alak_data, tmp_path / "kept", **options)
    monkeypatch.setattr("training.supervised.trainer._MOST_BYTES_KEPT", 0)
    monkeypatch.setattr(stream, "_MOST_BLOCK_ROWS", 3000)
    streamed = alakgo.train("kills", alak_data, tmp_path / "streamed", **options)
    for key in ("training_rows", "class_weights"):
        assert streamed.card[key] == kept.card[key]
    assert streamed.metrics["unseen"]["rows"] == kept.metrics["unseen"]["rows"]
    assert streamed.card["losses"] == pytest.approx(kept.card["losses"], rel=0.3)


def test_whole_arrays_take_any_targets_and_a_models_planes_and_it_predicts_every_head(go_data):
    model = alakgo.load("go-selfplay")
    x, y, *_ = go_data.to_numpy("prior", targets=TARGETS, model=model)
    found = model.predict(x[:40])
    assert {name: each.shape for name, each in found.items()} == {
        n: y[n][:40].shape for n in TARGETS
    }
    first = go_data.to_pandas(split=True).query("not held_out")["game"].iloc[0]
    for ply in (0, 7):
        position = go_data.game(first).position(ply)
        frame = model.predict(position)
        assert found["policy"][ply, position.legal_moves()] == pytest.approx(
            frame["policy"], abs=1e-5
        )
        assert found["value"][ply] == pytest.approx(frame.attrs["value"], abs=1e-5)
        assert found["outcome"][ply, 0] == pytest.approx(frame.attrs["win"], abs=1e-5)
    with pytest.raises(alakgo.InputError, match=r"not an array of shape .* `model`"):
        model.predict(go_data.to_numpy("prior").x_test)


def test_a_classifier_predicts_for_whole_arrays(alak_data):
    _, _, x, y = alak_data.to_numpy("kills", flat=True)
    chances = alakgo.load("alak-kills").predict(x)["kills"]
    assert chances.shape == (len(y), 6) and (chances.argmax(axis=1) == y).mean() > 0.98


def test_what_is_unknown_is_nan_and_what_no_row_has_is_refused(tmp_path, alak_data):
    (tmp_path / "a.sgf").write_text("(;SZ[5]RE[B+R];B[cc];W[bb])(;SZ[5]RE[W+T];B[cb])")
    data = alakgo.import_sgf(tmp_path / "a.sgf", tmp_path / "data")
    found = whole(data.batches("prior", split="all", shuffle=False))
    assert np.isnan(found["ownership"]).all() and np.isnan(found["score"]).all()
    assert np.sign(found["value"][:2]).tolist() == [1, -1] and np.isnan(found["value"][2])
    assert np.isnan(found["outcome"]).all(axis=1).tolist() == [False, False, True]
    for source, targets, words in [
        (data, ["value", "ownership"], "no row of .* has ownership"),
        (alak_data, "ownership", "alak has no ownership"),
        (data, "polcy", "did you mean 'policy'"),
    ]:
        with pytest.raises(alakgo.InputError, match=words):
            source.batches("prior", targets=targets)
    with pytest.raises(alakgo.InputError, match="is a model for alak"):
        data.batches("prior", model="alak-prior")
