from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor

from gbviz.explain.effects.surface import Surface
from gbviz.explain.effects.surface_step import borders, edges_between, step_on
from gbviz.explain.effects.surface_terms import sum_on, values_at
from gbviz.explain.stages.recorder import history_of
from gbviz.io.builtin import load_builtin
from gbviz.model.predict import apply_link, class_probabilities, raw_scores
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all
from gbviz.utils.errors import CancelledError
from tests.explain.random_models import KINDS, examples, leaf_of, random_model, random_rows, seeds


def random_surface(seed, kind, axes, rounds=3):
    rng = np.random.default_rng(seed)
    model = random_model(rng, kind, rounds=rounds)
    features = rng.permutation(5)[:axes].tolist()
    return rng, Surface(model, random_rows(rng, 1)[0], features, [(-3.0, 3.0)] * axes, rough=True)


@examples(60)
@given(seeds, st.sampled_from(list(KINDS)), st.sampled_from([1, 2]))
def test_cells_hold_what_the_model_predicts_in_any_order_of_stages(seed, kind, axes):
    rng, surface = random_surface(seed, kind, axes, rounds=19)
    model, X = surface.model, surface.rows(surface.centres)
    for stage in [19, *rng.integers(0, 20, 3), 0]:
        expected = apply_link(model, raw_scores(model, X, stage))
        expected = class_probabilities(model, expected) if model.target.classes else expected
        expected = raw_scores(model, X, stage) if kind == "vote" else expected
        shown = surface.answers(stage).reshape(-1, len(X)).T
        np.testing.assert_allclose(shown, expected, rtol=1e-13)


@examples(40)
@given(seeds, st.sampled_from([1, 2]))
def test_boxes_tile_the_slice_with_the_leaves_of_a_plain_walk(seed, axes):
    rng, surface = random_surface(seed, "boosting", axes)
    X, covered = surface.rows(surface.centres).reshape(*surface.shape, 5), np.zeros(surface.shape)
    for leaf, x0, x1, y0, y1 in surface.boxes(1):
        covered[y0:y1, x0:x1] += 1
        for corner in X[y0, x0], X[y1 - 1, x1 - 1], X[rng.integers(y0, y1), rng.integers(x0, x1)]:
            assert leaf_of(surface.model.trees[1], corner) == leaf
    assert (covered == 1).all()


def test_a_step_along_one_feature_matches_scikit_learn():
    data = load_builtin("sine").dataset
    X, y = data.X[data.train], data.y[data.train]
    peer = GradientBoostingRegressor(n_estimators=9, max_depth=2, learning_rate=0.05).fit(X, y)
    staged = list(peer.staged_predict(X))
    model = fit_all(data, Settings(n_estimators=9))
    surface = Surface(model, X[0], [0], [(-0.1, 1.1)])
    step = step_on(surface, history_of(model, data), 9)
    cells = [surface.cell_at(x)[1] for x in X[:, 0]]  # some rows lie right on a threshold
    np.testing.assert_allclose(step.before[0, 0, cells], staged[7])
    np.testing.assert_allclose(step.after[0, 0, cells], staged[8])
    np.testing.assert_allclose(step.tree[0, 0, cells], -peer.estimators_[8, 0].predict(X))
    np.testing.assert_allclose(step.residuals[data.train], staged[7] - y)


def test_another_librarys_steps_are_shown_as_residuals():
    data = load_builtin("sine").dataset
    ours = fit_all(data, Settings(n_estimators=2))
    theirs = replace(ours, weights=-ours.weights, leaves_hold_residuals=False, settings=None)
    surface = Surface(theirs, data.X[0], [0], [(0.0, 1.0)])
    step = step_on(surface, history_of(theirs, data), 2)
    np.testing.assert_allclose(step.after, step.before - 0.05 * step.tree)


def test_long_sums_can_be_cancelled():
    def cancel(share):
        raise CancelledError

    with pytest.raises(CancelledError):
        random_surface(0, "boosting", 2, rounds=20)[1].answers(20, cancel)


def test_borders_lie_on_the_true_circle():
    places = np.linspace(-1, 1, 201)
    inside = np.hypot(*np.meshgrid(places, places)) < 0.6
    points = borders(inside, places, places, 5)
    assert len(points) > 80
    np.testing.assert_allclose(np.hypot(*points.T), 0.6, atol=0.006)


@examples(60)
@given(seeds, st.sampled_from([kind for kind in KINDS if kind != "median"]), st.integers(1, 2))
def test_the_terms_of_a_sum_add_up_to_the_models_score(seed, kind, axes):
    rng, surface = random_surface(seed, kind, axes, rounds=7)
    stage, most, sign = rng.integers(8), rng.integers(2, 6), rng.choice([-1, 1])
    written = sum_on(surface, stage, rng.integers(surface.model.trees_per_round), sign, most)
    parts = [term.factor * term.cells for term in written.terms]
    total = sum(parts, 0 if written.start is None else written.start)
    expected = raw_scores(surface.model, surface.rows(surface.centres), stage)[:, written.output]
    np.testing.assert_allclose(total.ravel(), expected, atol=1e-12)
    np.testing.assert_allclose(written.total.ravel(), expected, atol=1e-12)
    pictures = [*[written.start] * (written.start is not None), *(t.cells for t in written.terms)]
    values = values_at(written, surface.model, surface.rows(surface.centres)[0])
    np.testing.assert_allclose(values, [p[0, 0] for p in (*pictures, written.total)], atol=1e-12)
    assert len(parts) == min(stage, most)
    assert [round for term in written.terms for round in term.rounds] == list(range(stage))


def test_edges_are_whole_straight_runs():
    levels = np.array([[0, 0, 1], [0, 0, 1], [2, 2, 1]])
    lines = edges_between(levels, np.arange(4), 10 * np.arange(4))
    assert lines.T.tolist() == [[2, 0, 2, 30], [0, 20, 2, 20]]
