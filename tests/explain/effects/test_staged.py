"""Results that are carried from stage to stage, against working each stage out afresh."""

import numpy as np
import pytest
from hypothesis import given

from gbviz.explain.effects.contours import contours
from gbviz.explain.effects.importances import score_drops
from gbviz.explain.effects.shap import ShapExplainer
from gbviz.explain.effects.staged import dependence as staged_dependence
from gbviz.explain.effects.staged.dependence import StagedDependence
from gbviz.explain.effects.staged.importances import StagedDrops
from gbviz.explain.effects.staged.shap import StagedShap, tree_groups
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.model.data.dataset import Dataset
from gbviz.model.predict import apply_link, class_probabilities, raw_scores
from gbviz.text.display import ModelDisplay
from gbviz.utils.progress import no_progress
from tests.explain.random_models import KINDS, examples, random_model, random_rows, seeds


def by_substitution(model, stage, X, frame):
    """Predict every row at every point."""
    average = np.empty(frame.average.shape)
    for point in np.ndindex(average.shape):
        changed = X.copy()
        changed[:, frame.features] = [grid[i] for grid, i in zip(frame.grids, point, strict=True)]
        response = apply_link(model, raw_scores(model, changed, stage))
        if frame.shown_class is not None:
            response = class_probabilities(model, response)[:, frame.shown_class]
        average[point] = response.mean()
    return average


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("features", [(0,), (4,), (1, 4)])
@examples(4)
@given(seed=seeds)
def test_dependence_in_any_order_of_stages(kind, features, seed):
    rng = np.random.default_rng(seed)
    model, X = random_model(rng, kind), random_rows(rng, 25)
    data = Dataset(model.features, model.target, X, None, 20)
    shown_class = int(rng.integers(2)) if model.target.classes else None
    staged = StagedDependence(model, model.n_rounds, data, features, shown_class)
    for stage in rng.integers(0, model.n_rounds + 1, 6):
        frame = staged(model, stage, no_progress)
        expected = by_substitution(model, stage, X[:20], frame)
        np.testing.assert_allclose(frame.average, expected, rtol=1e-9, atol=1e-9)
        if len(features) == 1:  # so few rows that each has its curve
            np.testing.assert_allclose(frame.curves.mean(axis=0), expected, rtol=1e-9, atol=1e-9)


def test_dependence_counts_the_rows_that_it_samples(monkeypatch):
    monkeypatch.setattr(staged_dependence, "_MOST_ROWS", 10)
    rng = np.random.default_rng(0)
    model = random_model(rng, "boosting")
    data = Dataset(model.features, model.target, random_rows(rng, 25), None, 25)
    assert StagedDependence(model, model.n_rounds, data, (0,))(model, 1, no_progress).rows == 10


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "median"])
@examples(6)
@given(seed=seeds)
def test_shap_in_any_order_of_stages(kind, seed):
    rng = np.random.default_rng(seed)
    model, X = random_model(rng, kind), random_rows(rng, 6)
    output = int(rng.integers(model.n_outputs))
    staged = StagedShap(X, output)
    for stage in rng.integers(0, model.n_rounds + 1, 6):
        shares = staged(model, stage, no_progress)
        afresh = ShapExplainer(model.at_stage(stage)).explain(X)[:, :, output]
        np.testing.assert_allclose(shares.values, afresh, atol=1e-9)
        total = shares.expected + shares.values.sum(axis=1)
        np.testing.assert_allclose(total, raw_scores(model, X, stage)[:, output], atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@examples(4)
@given(seed=seeds)
def test_permutation_in_any_order_of_stages(kind, seed):
    rng = np.random.default_rng(seed)
    model, X, y = random_model(rng, kind), random_rows(rng, 40), np.arange(40.0) % 2
    data, score = (
        Dataset(model.features, model.target, X, y, 10),
        ModelDisplay(model).permutation_score,
    )
    weights = rng.integers(0, 3, 40) + np.eye(40)[-2:].sum(axis=0) if seed % 2 else None
    staged, rows = StagedDrops(data, weights, score), ScoredRows.of(data, weights, data.test)
    for stage in rng.integers(0, model.n_rounds + 1, 6):
        afresh = score_drops(model.at_stage(stage), X[rows.index], rows, score)
        np.testing.assert_allclose(staged(model, stage, no_progress), afresh, atol=1e-7)


@pytest.mark.parametrize(
    ("rounds", "most", "bounds"),
    [(200, 4, [0, 50, 100, 150, 200]), (3, 8, [0, 1, 2, 3]), (25, 3, [0, 10, 20, 25]), (0, 5, [0])],
)
def test_trees_are_grouped_by_round_numbers(rounds, most, bounds):
    assert tree_groups(rounds, most).tolist() == bounds


def test_contours_of_a_cone_are_circles():
    xs, ys = np.linspace(-2, 2, 61), np.linspace(-3, 3, 80)
    found = contours(xs, ys, np.hypot(xs[:, None], ys), np.array([0.8, 1.5, 9.0]))
    assert set(found[:, 4]) == {0.8, 1.5}
    for radius in (0.8, 1.5):
        x0, y0, x1, y1, _ = found[found[:, 4] == radius].T
        np.testing.assert_allclose([np.hypot(x0, y0), np.hypot(x1, y1)], radius, atol=2e-3)
        assert np.hypot(x1 - x0, y1 - y0).sum() == pytest.approx(2 * np.pi * radius, rel=2e-3)
