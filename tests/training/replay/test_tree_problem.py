from dataclasses import replace

import numpy as np
import pytest
from sklearn._loss import loss as peer

from gbviz.model.losses import LOSSES
from gbviz.model.predict import apply_link, raw_scores
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.errors import GbvizError
from tests.training.helpers import VARIANTS, bin_edges, messy, naive_gain, targets_of, trained


def check_cuts(problem, feature, rows, weights, cuts):
    x, targets = problem.data.X[rows, feature], targets_of(problem, rows)
    weights = weights * problem.hessians[rows]
    assert sorted(cuts.values) == np.unique(x[~np.isnan(x)]).tolist()
    assert cuts.n_missing == np.isnan(x).sum()
    for cut, gains in enumerate(cuts.gains):
        left = np.isin(x, cuts.values[: cut + 1])
        assert cuts.rows_left[cut] == left.sum()
        if not problem.data.features[feature].categories:
            np.testing.assert_array_equal(x <= cuts.thresholds[cut], left)
        for side, flags in enumerate((left, left | np.isnan(x))):
            if flags.all() or (side and not cuts.n_missing):
                assert np.isnan(gains[side])
            else:
                expected = naive_gain(flags, targets, weights, problem.params.l2)
                assert gains[side] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("classes", "chosen"), [*VARIANTS, (3, {"method": "bagging"})])
def test_every_candidate_has_its_naive_gain(classes, chosen):
    data = messy(classes=classes)
    problem = tree_problem(trained(data, n_estimators=3, **chosen), data, 2)
    rows, held_out = problem.rows_at(1), problem.rows_at(0, held_out=True)
    counts = 1.0 + held_out % 3
    for feature in (0, 1, 2, 4):
        check_cuts(
            problem,
            feature,
            rows,
            problem.weights[rows],
            problem.candidates(feature, rows),
        )
        check_cuts(
            problem, feature, held_out, counts, problem.candidates(feature, held_out, counts)
        )


def test_binned_candidates_are_some_of_the_exact_ones():
    data = messy()
    problem = tree_problem(trained(data, max_bins=8), data, 5)
    rows = problem.rows_at(0)
    binned, exact = problem.candidates(0, rows), problem.candidates(0, rows, exact=True)
    check_cuts(problem, 0, rows, problem.weights[rows], exact)
    np.testing.assert_array_equal(binned.values, bin_edges(problem, 0))
    np.testing.assert_allclose(binned.gains, exact.gains[np.isin(exact.values, binned.values)])


def test_leaf_values_by_hand():
    data = messy(classes=2)
    model = trained(data, l2_regularization=2.0)
    rows = tree_problem(model, data, 3).rows_at(1)
    chance = apply_link(model, raw_scores(model, data.X[rows], 3))[:, 0]
    newton = (chance - data.y[rows]).sum() / ((chance * (1 - chance)).sum() + 2)
    assert model.trees[3].values[1] == pytest.approx([newton])


def test_a_model_with_no_settings_uses_all_training_rows():
    data = messy()
    model = replace(trained(data, subsample=0.5), settings=None)
    problem = tree_problem(model, data, 4)
    np.testing.assert_array_equal(problem.rows_at(0), np.arange(data.n_train))
    np.testing.assert_allclose(problem.targets, raw_scores(model, data.X, 4)[:, 0] - data.y)
    with pytest.raises(GbvizError, match="under the lambdarank loss"):
        tree_problem(replace(model, loss="lambdarank"), data, 4)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("poisson", peer.HalfPoissonLoss()),
        ("gamma", peer.HalfGammaLoss()),
        ("tweedie", peer.HalfTweedieLoss(power=1.3)),
        ("exponential", peer.ExponentialLoss()),
    ],
)
def test_slopes_of_imported_losses(name, theirs):
    raw = np.linspace(-2, 2, 9)
    y = np.arange(9.0) % 2 + (name == "gamma")
    gradients = LOSSES[name](1.3).gradients(y, raw[None])
    np.testing.assert_allclose(
        [*gradients.gradient, *gradients.hessian], theirs.gradient_hessian(y, raw)
    )
