import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor

from gbviz.explain.audit import Flag, audit
from gbviz.explain.audit.row import largest_contributions, nearby_thresholds
from gbviz.explain.splits.candidates import problem_of, search_node
from gbviz.explain.splits.evaluation import evaluate_split
from gbviz.explain.stages.recorder import history_of
from gbviz.io.builtin import load_builtin
from gbviz.io.importers import import_model
from gbviz.io.preparation.source import Source
from gbviz.io.tables import read_table
from gbviz.model.data.dataset import Dataset
from gbviz.model.trace import follow_row
from gbviz.text.audit import leak_warning, suspicion_text
from tests.places import TABLES
from tests.training.helpers import messy, trained

BIKES = TABLES / "bike-sharing-daily.csv"
ROWS, TRAIN = 1000, 800


def planted():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(ROWS, 4)), columns=list("abcd"))
    return X, np.array(X["a"] + np.sin(2 * X["b"]) + 0.5 * random.normal(size=ROWS))


def with_test_rows(X, y):
    whole = Dataset.from_arrays(X, y)
    return Dataset(whole.features, whole.target, whole.X, whole.y, TRAIN)


def audited(data, **chosen):
    return audit(history_of(trained(data, **{"n_estimators": 40, **chosen}), data))


def flagged_features(result, flag):
    return set(result.feature[result.flags & flag > 0].tolist())


@pytest.mark.parametrize("name", ["demo", "diabetes", "penguins", "known_function", "california"])
@pytest.mark.parametrize("chosen", [{"n_estimators": 100}, {"method": "bagging"}])
def test_clean_data_raises_few_flags(name, chosen):
    data = load_builtin(name).dataset
    result = audit(history_of(trained(data, **chosen), data))
    assert result.suspicions == ()
    assert np.mean(result.flags > 0) < 0.05


def test_an_outlier_and_a_tiny_leaf():
    X, y = planted()
    y[X["c"][:TRAIN].idxmax()] += 40
    result = audited(with_test_rows(X, y))
    assert flagged_features(result, Flag.OUTLIER) == {2}
    X, y = np.arange(ROWS * 1.0)[:, None], 0.5 * (-1.0) ** np.arange(ROWS)
    y[0] = 2
    result = audited(with_test_rows(X, y), n_estimators=1, max_depth=1)
    assert result.flags.tolist() == [Flag.TINY]


def test_a_split_on_missingness_alone():
    X, y = planted()
    X.loc[::4, "d"], y[::4] = np.nan, y[::4] + 3
    X.loc[::5, "a"] = np.nan
    result = audited(with_test_rows(X, y), n_estimators=10)
    assert flagged_features(result, Flag.MISSING) == {3}


def test_a_pattern_that_reverses_in_the_test_rows():
    X, y = planted()
    y += np.where(np.arange(ROWS) < TRAIN, 2, -2) * (X["c"] > 0)
    result = audited(with_test_rows(X, y))
    hurting = result.feature[result.flags & Flag.HURTS > 0]
    assert len(hurting) > 5
    assert np.mean(hurting == 2) > 0.8


def test_an_id_is_told_from_other_whole_numbers():
    X, y = planted()
    X["serial"] = np.argsort(np.argsort(y + X["c"]))
    X["income"] = ((y + X["d"]) * 1e7).round()
    result = audited(with_test_rows(X, y))
    assert {4, 5} <= set(result.feature)
    assert flagged_features(result, Flag.ID) == {4}


@pytest.mark.parametrize("kind", ["bent", "difference", "class"])
def test_leaks(kind):
    X, y = planted()
    X["leak"] = y + 3 * X["c"] if kind == "difference" else np.exp(y)
    data = with_test_rows(X, y > 0 if kind == "class" else y)
    result = audited(data, n_estimators=100)
    assert flagged_features(result, Flag.LEAK) == ({2, 4} if kind == "difference" else {4})
    assert ("y ≈ leak − 3 × c" if kind == "difference" else "leak alone") in suspicion_text(
        result.suspicions[0], data
    )


def test_a_marker_that_many_columns_share_is_no_leak():
    X, y = planted()
    X.iloc[::20], y[::20] = -200, -200
    assert leak_warning(with_test_rows(X, y)) == ""
    assert leak_warning(with_test_rows(X.assign(copy=y), y)).startswith("copy alone explains")


@pytest.mark.skipif(not BIKES.exists(), reason="the table is not part of the repository")
def test_bike_counts_are_the_sum_of_two_columns():
    data = Source.from_table("bikes", read_table(BIKES), "cnt").dataset
    result = audited(data)
    assert suspicion_text(result.suspicions[0], data).startswith("cnt ≈ registered + casual:")


@pytest.mark.parametrize(
    ("classes", "chosen"),
    [(0, {"subsample": 0.7}), (3, {}), (0, {"method": "bagging"}), (3, {"method": "adaboost"})],
)
def test_the_table_agrees_with_judging_each_split_alone(classes, chosen):
    data = messy(classes=classes)
    history = history_of(trained(data, n_estimators=3, max_depth=2, **chosen), data)
    result = audit(history)
    assert len(result.tree) == (history.model.trees.nodes.left >= 0).sum()
    for split, (tree, node) in enumerate(zip(result.tree, result.node, strict=True)):
        search = search_node(problem_of(history, tree), node)
        assert (result.feature[split], result.rows[split]) == (search.own_feature, len(search.rows))
        test_gain = evaluate_split(search, search.own).test_gain
        assert np.nan_to_num(result.test_gain[split]) == pytest.approx(test_gain, abs=1e-9)


def test_sorting_filtering_and_cuts():
    result = audited(with_test_rows(*planted()))
    order = result.ordered("gain", True, feature=1)
    assert result.gain[order].tolist() == sorted(result.gain[result.feature == 1], reverse=True)
    assert [cuts.feature for cuts in result.cuts][:2] == [0, 1]
    for cuts in result.cuts:
        assert set(cuts.thresholds) == set(result.threshold[result.feature == cuts.feature])
        np.testing.assert_array_equal(result.threshold[cuts.splits], cuts.thresholds)


def test_lightgbms_first_guess_is_no_move_of_the_first_tree():
    X, y = planted()
    peer = LGBMRegressor(n_estimators=1, verbose=-1).fit(X, y + 1000)
    (mover,) = largest_contributions(follow_row(import_model(peer), np.asarray(X)[0], 1))
    assert mover.change == pytest.approx(peer.predict(X)[0] - 1000 - y.mean(), abs=0.01)


@pytest.mark.parametrize("chosen", [{}, {"method": "bagging", "max_depth": 4}])
def test_a_rows_movers_and_near_misses(chosen):
    data = with_test_rows(*planted())
    model, x = trained(data, n_estimators=20, **chosen), data.X[900]
    trace = follow_row(model, x, 20)
    steps = np.diff([model.predict(x[None], stage)[0] for stage in range(21)])
    movers = largest_contributions(trace, 5)
    assert [mover.tree for mover in movers] == np.argsort(-np.abs(steps))[:5].tolist()
    assert [mover.change for mover in movers] == pytest.approx([steps[m.tree] for m in movers])

    def between(feature, threshold):
        column = data.X[data.train, feature]
        return ((column <= threshold) != (column < x[feature])).sum()

    passed = [
        (tree.feature[node], tree.threshold[node])
        for tree in model.trees
        for node in tree.path_to(tree.apply(x[None])[0])[:-1]
    ]
    misses = nearby_thresholds(trace, x, data)
    assert misses[0].rows_between == min(between(*split) for split in passed)
    for miss in misses:
        tree, moved = model.trees[miss.tree], x.copy()
        feature, threshold = tree.feature[miss.node], tree.threshold[miss.node]
        moved[feature] = threshold + 1e-12 * np.sign(threshold - x[feature])
        assert miss.trees == passed.count((feature, threshold))
        assert miss.change == pytest.approx(np.diff(model.predict(np.array([x, moved])))[0])
