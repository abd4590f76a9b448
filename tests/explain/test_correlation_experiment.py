from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from gbviz.explain.correlation_experiment import correlation_experiment, feature_counts
from gbviz.io.builtin import load_builtin
from gbviz.model.errors import GbvizError

FORESTS = {"best": RandomForestRegressor, "random": ExtraTreesRegressor}


def test_diabetes_matches_scikit_learn_within_noise():
    data, shares = load_builtin("diabetes").dataset, []
    trials = list(correlation_experiment(data, [1, 9], progress=shares.append))
    assert len({trial[:3] for trial in trials}) == 8
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for splitter, bootstrap, count, mean, std in trials:
        peer = FORESTS[splitter](bootstrap=bootstrap, max_features=count, random_state=0)
        peer.fit(data.X[data.train], data.y[data.train])
        matrix = np.corrcoef([tree.predict(data.X[data.test]) for tree in peer])
        pairs = matrix[np.triu_indices(len(matrix), 1)]
        assert mean == pytest.approx(pairs.mean(), abs=0.04)
        assert std == pytest.approx(pairs.std(), abs=0.02)


def test_classes_with_gaps_and_categories_grow_alike_with_more_features():
    data = load_builtin("penguins").dataset
    trials = correlation_experiment(data, [1, len(data.features)], n_estimators=30)
    few, many = np.reshape([trial.mean for trial in trials], (2, 4))
    assert ((few > 0) & (few < many) & (many <= 1)).all()


def test_test_rows_are_needed():
    data = load_builtin("diabetes").dataset
    with pytest.raises(GbvizError, match="two test rows"):
        next(correlation_experiment(replace(data, n_train=data.n_rows)))


def test_feature_counts_run_from_one_to_all():
    assert feature_counts(4) == [1, 2, 3, 4]
    assert feature_counts(64) == [1, 2, 3, 4, 6, 10, 16, 25, 40, 64]
