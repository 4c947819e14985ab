"""A kill classifier at a threshold."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support

import alakgo
from alakgo import plot


@pytest.fixture(scope="module")
def model(alak_data):
    x_train, y_train, *_ = alak_data.to_numpy("kills", flat=True)
    return LogisticRegression(max_iter=500).fit(x_train, y_train)


@pytest.mark.parametrize("threshold", [0.0, 0.3, 0.9])
def test_precision_and_recall_are_those_of_scikit_learn(alak_data, model, threshold):
    x_train, y_train, x_test, y_test = alak_data.to_numpy("kills", flat=True)
    chances, kills = model.predict_proba(np.vstack([x_train, x_test])), np.r_[y_train, y_test]
    found = alakgo.evaluate(model, alak_data, threshold=threshold)
    (at,) = found["thresholds"]
    for place, count in enumerate(model.classes_[:2]):
        believed = chances[:, place] >= threshold
        wanted = precision_recall_fscore_support(kills == count, believed, average="binary")[:2]
        assert (at["precision"][count], at["recall"][count]) == pytest.approx(wanted, abs=2e-3)
    assert f"At a threshold of {threshold:g}" in str(found)


def test_the_threshold_reaches_g2g_and_the_plot_has_a_line_for_each_class(alak_data, model):
    low, high = (alakgo.evaluate(model, alak_data, threshold=each) for each in (0.4, 0.999))
    assert low["largest_kill"]["rate_with_draw"] > high["largest_kill"]["rate_with_draw"] + 0.1
    _, recall = plot.precision_recall(model, alak_data).axes
    *lines, _ = recall.lines
    assert len(lines) == np.count_nonzero(alakgo.info(alak_data)["kills"])
    assert all((np.diff(line.get_ydata()) <= 0).all() for line in lines)
    with pytest.raises(alakgo.InputError, match="a threshold is for a kill classifier"):
        plot.precision_recall("alak-prior", alak_data)
