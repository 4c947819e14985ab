"""KataGo's networks, where KataGo is not needed: their files, planes and uses."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from katago_files import TinyNetwork

import alakgo
from alakgo._named_models import in_game
from go.board.layout import BLACK, WHITE
from go.game import Go
from go.judging.forecast import Forecast
from go.judging.passing import Passing
from go.rules import edits
from mcts.compiled.randomness import new_stream
from mcts.search.decision import Decision
from training.arena.openings import random_opening
from training.data import encoders
from training.models.predicting import inputs_of
from training.models.tasks.task import softmax
from training.models.tower.operations.activations import Mish
from training.models.tower.operations.affine import MatrixProduct
from training.models.tower.operations.pooling import Expectation
from training.models.tower.operations.rearranging import Input
from training.models.tower.operations.stem import Stem
from training.models.tower.steps import steps_of
from training.models.tower.tape import Tape


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return TinyNetwork(15).save(tmp_path_factory.mktemp("katago") / "tiny.bin.gz")


def drawn(diagram, moves="", to_move=0, **rules):
    rows = diagram.split()
    stones = [(move, {"X": BLACK, "O": WHITE}.get(each)) for move, each in enumerate("".join(rows))]
    steps = [edits.set_up_step(move, colour) for move, colour in stones if colour]
    state = Go(len(rows), **rules).after_steps([*steps, edits.turn_step(to_move)])
    for move in moves.split():
        state.play(state.game.parse_move(move))
    return state


def marked(state):
    """Return the points of each plane that has any; or True, if it has them all."""
    game, encoding = state.game, state.game.encoding(katago=True)
    planes = encoders.planes(game, encoding, encoders.records_of([state]))[0]
    return {
        name: bool(plane.all()) or {game.move_text(move) for move in np.flatnonzero(plane)}
        for name, plane in zip(encoding.names, planes.T, strict=True)
        if plane.any()
    }


def komi_seen(state):
    return sum(float(name.split()[1]) for name in marked(state) if name.startswith("komi"))


@pytest.mark.parametrize(
    ("version", "size", "rules", "numbers"),
    [
        (8, 9, {}, {5: -7.5 / 20, 6: 1, 7: 0.5, 18: -0.5}),
        (11, 2, {"repetition": "simple", "komi": -2}, {5: 2 / 20}),
        (13, 6, {"repetition": "situational", "komi": 1.5}, {5: -1.5 / 20, 6: 1, 7: -0.5, 18: 0.5}),
        (16, 7, {"scoring": "territory", "repetition": "simple"}, {5: -6.5 / 20, 9: 1, 10: 1}),
    ],
)
def test_every_head_is_what_plain_numpy_finds(tmp_path, version, size, rules, numbers):
    network, game = TinyNetwork(version), Go(size, **rules)
    model = in_game(network.save(tmp_path / "tiny.bin.gz"), game)
    planes = inputs_of(random_opening(game, 2 * size - 2, new_stream(0)), model.task)
    spatial = planes.reshape(size, size, -1)[..., :22]
    policy, outcome, owners, lead = network(spatial, [numbers.get(i, 0) for i in range(19)])
    outcome[2] -= 1e4 * (6 in numbers)
    (wins, losses, _), scale = softmax(outcome), size * size / 4
    value = 0.6 * (wins - losses) + 0.4 * np.tanh(score := lead * (wins + losses) / scale)
    wanted = {"policy": policy, "value": np.arctanh(value), "score": score, "ownership": owners}
    for runtime, error in ("float32", 1e-4), ("int16", 0.05):
        found = model.every_head(runtime)(planes)
        assert softmax(found.pop("outcome")[0]) == pytest.approx(softmax(outcome), abs=error)
        for name, logits in found.items():
            assert logits[0] == pytest.approx(wanted[name], abs=error, rel=error), name
        played = np.hstack([found["policy"], found["value"]])
        np.testing.assert_allclose(model.network(runtime)(planes), played, atol=1e-5)


def test_labels_are_rounded_to_bytes_only_if_that_is_asked_for(tmp_path):
    model = in_game(TinyNetwork(width=272).save(tmp_path / "wide.bin"), game := Go(5))
    planes = inputs_of(game.position("C3"), model.task)
    found, *fine = (
        model.every_head(each)(planes)["policy"] for each in ("auto", "int16", "float32")
    )
    assert any((found == each).all() for each in fine)


def test_the_new_operations_have_the_gradients_that_differences_show():
    random, planes = np.random.default_rng(0), Input([], (1, 1, 3))
    weights = {name: [random.normal(size=(4, 4))] for name in "ab"}
    stem = Stem([planes], random.normal(size=(3, 3, 3, 4)))
    parts = [Mish([MatrixProduct([stem], own, layer=name)]) for name, own in weights.items()]
    tape, inputs = Tape(steps_of([Expectation(parts)]), 1), np.array([[1.0, 0, 1]])
    before = tape.forward(weights, inputs).copy()
    for name, (gradient,) in tape.backward(np.ones((1, 1))).items():
        change = 1e-6 * random.normal(size=(4, 4))
        after = tape.forward(weights | {name: [weights[name][0] + change]}, inputs)
        assert after - before == pytest.approx(np.sum(gradient * change), rel=1e-3)


def test_a_ladder_is_shown_with_its_last_two_positions():
    seen = marked(drawn("....... ....... ....... ....... .X..... XO..... ..X....", "G7 F7"))
    ladders = [seen.get(f"caught by a ladder, {age} before", set()) for age in range(3)]
    assert ladders == [{"B2", "G7"}, {"B2", "G7"}, {"B2"}]
    assert "C2" in seen["starts a ladder"]
    assert (seen["move 1 before"], seen["move 2 before"]) == ({"F7"}, {"G7"})


def test_a_ko_is_shown_and_so_is_a_pass():
    ko = "..... .XO.. XO.O. .XO.. ....."
    assert marked(drawn(ko, "C3"))["ko or superko"] == {"B3"}
    seen = marked(drawn(ko, "C3 pass"))
    assert "ko or superko" not in seen and "move 3 before" not in seen
    assert (seen["passed 1 before"], seen["move 2 before"]) == (True, {"C3"})


def test_history_stops_at_an_edit_a_move_out_of_turn_or_a_game_that_went_on():
    def history(*steps):
        seen = marked(Go(5).after_steps(steps))
        return [name for name in seen if name.startswith(("move ", "passed "))]

    assert history(0, 1, 2) == [f"move {age} before" for age in (1, 2, 3)]
    assert history(0, 1, edits.set_up_step(9, BLACK), 2) == ["move 1 before"]
    assert history(0, edits.BLACK_TO_MOVE, 2) == ["move 1 before"]
    assert history(0, 25, 25, edits.RESUME) == []
    assert history(0, 25, 25, edits.RESUME, 2) == ["move 1 before", "passed 2 before"]


WITH_A_DEAD_STONE = "O.X.X XXXXX ..... OOOOO ....."


def test_the_area_takes_in_stones_that_can_never_live_but_not_by_territory():
    seen = marked(drawn(WITH_A_DEAD_STONE))
    assert seen["mover's area"] == {column + row for column in "ABCDE" for row in "45"}
    assert seen["opponent's area"] == {column + row for column in "ABCDE" for row in "12"}
    assert "mover's area" not in marked(drawn(WITH_A_DEAD_STONE, scoring="territory"))


@pytest.mark.parametrize(("leaves_dead_stones", "move"), [(False, "B5"), (True, "pass")])
def test_such_stones_are_captured_before_a_pass_if_they_would_count(leaves_dead_stones, move):
    state = drawn("O.X.X XXXXX XXXXX OOOOO .O.O.")
    passing = Passing(
        lambda *_, **__: Forecast(1, 5, np.repeat([1, -1], [15, 10])), leaves_dead_stones
    )
    decision = passing.decide(state, lambda seen: Decision(int(seen.candidate_moves()[-1])))
    assert state.game.move_text(decision.move) == move


def test_komi_is_the_movers_with_the_handicap_and_the_stones_played():
    assert komi_seen(Go(komi=3.75).start()) == -3.5
    assert komi_seen(Go(komi=0.5, handicap=4, compensation="n-1").start()) == 3.5
    assert komi_seen(Go(komi=6, scoring="territory").position("E5")) == 7
    assert komi_seen(Go(komi=-900).start()) == 101


def test_a_file_is_read_however_it_was_saved(tmp_path, tiny):
    binary, text = TinyNetwork(15).content, TinyNetwork(15, in_text=True).content
    forms = {"a.bin": binary, "unpacked.bin.gz": binary, "a.bin (1).gz": gzip.compress(binary)}
    forms |= {"a.txt.gz": gzip.compress(text), "a.txt": text.replace(b"\n", b"\r\n")}
    position = alakgo.position("go", "E5")
    wanted = alakgo.load(tiny).predict(position)
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
        assert alakgo.load(tmp_path / name).predict(position).equals(wanted), name


def changed(old, new, **options):
    content = TinyNetwork(15, **options).content
    assert old in content
    return content.replace(old, new, 1)


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


WHOLE = TinyNetwork(15).content
REFUSED = {
    "version 7; give one of version 8 to 16": changed(b"tiny\n15", b"tiny\n7"),
    "version 17": changed(b"tiny\n15", b"tiny\n17"),
    "imitates people": changed(b"30\n0", b"30\n1"),
    "block 'attention'": changed(b"gpool_block", b"attention"),
    "'ACTIVATION_SILU'": changed(b"ACTIVATION_MISH", b"ACTIVATION_SILU"),
    "dilation of 2": changed(b"9\n1\n1\n@", b"9\n2\n2\n@"),
    "does not fit": changed(b"matrix\n19\n20", b"matrix\n19\n21"),
    "no whole number": changed(b"matrix\n19", b"matrix\n-19"),
    "weights would need": changed(b"trunk\n3\n20", b"trunk\n3000000\n200000"),
    "GB, and the memory has": changed(b"20\n9\n1\n1\n@", b"20\n90000000000\n1\n1\n@"),
    "out of range": WHOLE[:-5] + np.float32("nan").tobytes(),
    "that is out of range": WHOLE[:-5] + np.float32(1e37).tobytes(),
    "no number": changed(b" 0.1", b" O.1", in_text=True),
    "'convolution' is cut short": WHOLE[:-9],
    "it is cut short": gzip.compress(WHOLE)[:-3],
    "has been changed": flipped(gzip.compress(WHOLE, 0), -20),
    "is not the end": WHOLE + WHOLE,
    "gap of over": gzip.compress(WHOLE[:20] + b"\n" * 10**6),
    "does not begin as one": b"<html>Not found</html>",
    "a pickle": pickle.dumps([1]),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_bad_file_is_refused_by_name(cli, reason):
    Path("bad.bin.gz").write_bytes(REFUSED[reason])
    for words in ["info", "bad.bin.gz"], ["arena", "go", "az:model=bad.bin.gz", "random"]:
        outcome = cli(*words)
        assert outcome.status == 2 and outcome.err.count("\n") == 1
        assert "'bad.bin.gz'" in outcome.err and reason in outcome.err


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("arena alak policy:model={} random", "is a model for go"),
        ("arena go g2g:model={} random", "give a kill classifier"),
        ("arena go policy:model={} random --scoring captures", "cannot play for captures"),
        ("arena go policy:model={},runtime=onnx random", "has no onnx form"),
        ("train prior games --init {} -o student", "give it as --teacher"),
    ],
)
def test_what_it_cannot_do_is_refused(cli, tiny, line, reason):
    outcome = cli(*line.format(tiny).split())
    assert outcome.status == 2 and reason in outcome.err


def test_it_is_described_labels_data_and_is_scored(cli, tiny, go_data):
    assert "version 15: 3 blocks of 20 filters" in cli("info", tiny).out
    labelled = alakgo.label(go_data, "labelled", player=f"policy:model={tiny},runtime=float32")
    batch = next(labelled.batches("prior", 64, model=tiny, split="all", symmetries=False))
    said = alakgo.load(tiny).predict(batch["inputs"])
    for head in "value", "score", "outcome", "ownership":
        np.testing.assert_allclose(batch[head], said[head], atol=0.006, err_msg=head)
    assert cli("evaluate", tiny, "labelled", "--json").json["accuracy"] == 1


def test_a_copy_for_another_process_needs_no_file(tmp_path):
    model = in_game(path := TinyNetwork().save(tmp_path / "gone.bin"), game := Go(5))
    packed, planes = pickle.dumps(model), inputs_of(game.start(), model.task)
    path.unlink()
    assert (pickle.loads(packed).network()(planes) == model.network()(planes)).all()


def test_analysis_gives_its_own_win_rate_and_lead(tiny):
    position, player = alakgo.position("go", "E5", komi=3), f"policy:model={tiny},runtime=float32"
    (found,) = alakgo.analyze("go", position, player=player, komi=3)["positions"]
    position.play(position.game.parse_move(found["move"]))
    model = in_game(tiny, position.game)
    order = position.game.symmetries()[position.key % 8].cells
    said = model.every_head()(inputs_of(position, model.task)[:, order])
    assert found["win_rate"] == pytest.approx(softmax(said["outcome"])[0, 1], abs=1e-4)
    assert found["lead"] == pytest.approx(-said["score"][0, 0] * 81 / 4, abs=1e-3)


@pytest.mark.parametrize("has_gpu", [False, True])
def test_keras_labels_as_the_compiled_runtime_does(cli, tiny, go_data, monkeypatch, has_gpu):
    monkeypatch.setattr("training.models.runtimes.in_libraries.gpus", lambda: ["gpu:0"] * has_gpu)
    ours, in_keras = (
        alakgo.label(go_data, each, player=f"policy:model={tiny},runtime={each}", max_rows=700)
        for each in ("float32", "keras")
    )
    heads = ["policy", "value", "score", "ownership", "outcome"]
    wanted, found = (each.to_numpy("prior", targets=heads)[1] for each in (ours, in_keras))
    for head in heads:  # a stored ownership is rounded to a hundredth
        np.testing.assert_allclose(found[head], wanted[head], atol=0.011, err_msg=head)
    assert wanted["value"].std() > 0.02


def test_its_export_plays_as_it_does(cli, tiny):
    pytest.importorskip("onnxruntime")
    assert cli("export", tiny, "-o", "tiny.onnx", "-b", 7).status == 0
    position = random_opening(Go(7, komi=2.5), 20, new_stream(0))
    ours, exported = (alakgo.load(each).predict(position) for each in (tiny, "tiny.onnx"))
    np.testing.assert_allclose(exported, ours, atol=1e-5)
    assert exported.attrs["value"] == pytest.approx(ours.attrs["value"], abs=1e-5)


@pytest.mark.slow
def test_it_searches_serves_generates_and_teaches(cli, tiny):
    searcher = f"az:model={tiny},sims=8"
    assert (
        cli("arena", "go", "-b", 5, searcher, "random", "-n", 2, "--scoring", "territory").status
        == 0
    )
    commands = "boardsize 7\ngenmove b\nboardsize 5\ngenmove b\n"
    assert cli("gtp", "--player", searcher, typed=commands).out.count("=") == 4
    assert len(alakgo.generate("go", 3, "games", size=5, player=searcher)) > 30
    student = alakgo.train("prior", "games", "student", teacher=tiny, layers=[4], epochs=1)
    assert student.card["teacher"] == {"name": "tiny.bin.gz"}
    assert "score" in student.card["taught"]
