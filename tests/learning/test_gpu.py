"""Training as on a GPU. Without one, Keras takes the same path on the processor."""

import pytest

import alakgo
from training.support.frameworks import load_keras

OPTIONS = {"layers": [8, 8], "epochs": 2, "max_rows": 1500, "batch_size": 32}


@pytest.mark.slow
def test_a_gpu_trains_and_scores_as_the_processor_does(go_data, tmp_path, monkeypatch):
    distribution, models = load_keras().distribution, []
    for device in ("cpu", "gpu"):
        monkeypatch.setattr(distribution, "list_devices", lambda name=device: [f"{name}:0"])
        models.append(alakgo.train("prior", go_data, tmp_path / device, **OPTIONS))
    wanted, found = models
    assert found.card["losses"] != wanted.card["losses"]
    assert found.card["losses"] == pytest.approx(wanted.card["losses"], rel=0.02)
    assert found.metrics["rows"] == wanted.metrics["rows"]
    again = alakgo.evaluate(found, go_data)
    assert found.metrics["cross_entropy"] == pytest.approx(again["cross_entropy"], rel=0.05)


def test_minutes_end_a_training_early_and_the_card_says_what_was_done(
    go_data, tmp_path, monkeypatch
):
    from training.fitting import with_learner

    rates, step = [], with_learner.Learner.step

    def noted(learner, batch, rate, *others):
        rates.append(rate)
        return step(learner, batch, rate, *others)

    monkeypatch.setattr(with_learner.Learner, "step", noted)
    monkeypatch.setattr(with_learner, "monotonic", lambda: len(rates))  # a step takes a second
    options = OPTIONS | {"epochs": 50, "batch_size": 8, "learning_rate": 0.002}
    card = alakgo.train("prior", go_data, tmp_path / "model", minutes=4, **options).card
    assert len(rates) == 240 and rates[120] == 0.002 and rates[180] == pytest.approx(0.001)
    assert card["epochs"] == len(card["losses"]) == -(-240 // (card["training_rows"] // 8))
    assert card["samples"] == pytest.approx(240 * 8, rel=0.01)


@pytest.mark.parametrize(("task", "backend"), [("kills", "sklearn"), ("playout", None)])
def test_minutes_are_refused_where_they_would_be_ignored(go_data, tmp_path, task, backend):
    with pytest.raises(alakgo.InputError, match="minutes"):
        alakgo.train(task, go_data, tmp_path / "model", backend=backend, minutes=1)
