from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.model_selection import train_test_split

from gbviz.explain.diversity import ForestKind, feature_counts, plan_diversity, run_diversity
from gbviz.io.builtin import load_builtin
from gbviz.utils.errors import GbvizError

# scikit-learn's 100-tree regressors on diabetes, 25% test, at max_features 1, 3, 5 and 9.
REFERENCE = {
    ForestKind("best", True): [0.36, 0.45, 0.48, 0.50],
    ForestKind("best", False): [0.39, 0.49, 0.55, 0.74],
    ForestKind("random", True): [0.30, 0.39, 0.41, 0.44],
    ForestKind("random", False): [0.33, 0.40, 0.45, 0.46],
}


def experiment(split, counts):
    source = load_builtin("diabetes")
    in_file_order = np.argsort(source.table_rows)
    data = source.dataset.subset(*train_test_split(in_file_order, random_state=split))
    *_, diversity = run_diversity(plan_diversity(data, counts))
    return diversity


def test_diabetes_gives_the_reference_correlations():
    # The reference's test rows are unknown, and their choice moves a mean by about 0.03.
    splits = [experiment(split, (1, 3, 5, 9)) for split in range(4)]
    for forest, expected in REFERENCE.items():
        means = np.mean([diversity.curve(forest)[0] for diversity in splits], axis=0)
        np.testing.assert_allclose(means, expected, atol=0.05, err_msg=forest.name)


def test_on_the_same_rows_mean_and_spread_are_scikit_learns():
    diversity = experiment(0, (1, 9))
    data = diversity.data
    for (forest, count), found in diversity.found.items():
        kind = RandomForestRegressor if forest.splitter == "best" else ExtraTreesRegressor
        peer = kind(max_features=count, bootstrap=forest.bootstrap, random_state=0)
        trees = peer.fit(data.X[data.train], data.y[data.train]).estimators_
        matrix = np.corrcoef([tree.predict(data.X[data.test]) for tree in trees])
        pairs = matrix[np.triu_indices(len(trees), 1)]
        assert found == pytest.approx((pairs.mean(), pairs.std()), abs=0.03), forest.name
        misses = np.array([tree.predict(data.X[data.test]) for tree in trees]) - data.y[data.test]
        alone, together = (np.sqrt(np.mean(m**2, axis=-1)).mean() for m in (misses, misses.mean(0)))
        assert diversity.errors[forest, count] == pytest.approx((alone, together), rel=0.04)


def test_classes_with_gaps_and_categories_grow_alike_with_more_features():
    data, shares = load_builtin("penguins").dataset, []
    *_, diversity = run_diversity(plan_diversity(data, (1, 7)), progress=shares.append)
    few, many = np.transpose([diversity.curve(forest)[0] for forest in REFERENCE])
    assert ((few > 0) & (few < many) & (many <= 1)).all()
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_without_randomness_all_trees_agree():
    steps = list(run_diversity(plan_diversity(load_builtin("sine").dataset)))
    assert [len(step.found) for step in steps] == [1, 2, 3, 4]
    assert np.isnan(steps[0].curve(ForestKind("best", False))).all()
    assert steps[-1].found[ForestKind("best", False), 1] == pytest.approx((1, 0), abs=1e-9)
    assert steps[-1].found[ForestKind("best", True), 1][0] < 0.999


def test_a_constant_target_has_no_correlation():
    data = load_builtin("sine").dataset
    *_, diversity = run_diversity(plan_diversity(replace(data, y=np.ones(data.n_rows))))
    assert np.isnan(list(diversity.found.values())).all()


@settings(derandomize=True)
@given(st.integers(1, 5000))
def test_feature_counts_rise_from_one_to_all(features):
    counts = feature_counts(features)
    assert (counts[0], counts[-1]) == (1, features)
    assert counts == sorted(set(counts))
    assert len(counts) <= 7


def test_it_needs_test_rows():
    data = load_builtin("sine").dataset
    with pytest.raises(GbvizError, match="test rows"):
        plan_diversity(replace(data, n_train=data.n_rows))
