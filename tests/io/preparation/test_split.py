import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import TimeSeriesSplit

from gbviz.cli import main
from gbviz.explain.tuning import fold_rows, plan_sweep, run_sweep
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.data.holdout import HoldoutSplit, SplitKeys, SplitKind, latest_rows, random_groups
from gbviz.model.settings import Settings
from gbviz.state.files.opening import open_file
from gbviz.training.fit import fit_all
from gbviz.training.methods.sampling import RowSampling
from gbviz.utils.errors import GbvizError
from tests.places import FAULTS, TABLES

SEEDED = settings(derandomize=True, max_examples=200, deadline=None, database=None)
KEYS = st.lists(st.sampled_from([np.nan, *map(float, range(12))]), min_size=1, max_size=60)
DAYS = pd.date_range("2024-01-01", periods=100)


def sales(days=DAYS, **recipe):
    random = np.random.RandomState(0)
    table = pd.DataFrame({"day": days, "x": random.rand(len(days)), "y": random.rand(len(days))})
    table["shop"] = random.choice(list("abcdefghij"), len(days))
    return Source("sales", table, Recipe("y", **recipe))


def sides(source, name):
    return (source.cells(rows)[name] for rows in (source.dataset.train, source.dataset.test))


@SEEDED
@given(KEYS, st.floats(0, 0.99))
def test_the_latest_rows_are_later_than_all_others_and_nearest_to_the_share(keys, share):
    times, wanted = np.array(keys), round(len(keys) * share)
    is_test = latest_rows(times, share)
    cuts = [(times >= time).sum() for time in np.unique(times[~np.isnan(times)])[1:]]
    assert is_test.any() == bool(wanted and cuts)
    if is_test.any():
        assert times[is_test].min() > np.nanmax(times[~is_test])
        assert abs(is_test.sum() - wanted) == min(abs(cut - wanted) for cut in cuts)


@SEEDED
@given(KEYS, st.floats(0, 0.99), st.integers(0, 9))
def test_folds_never_train_on_the_future_or_on_a_held_out_group(keys, share, seed):
    values, most = np.array([*keys, 3.0, 7.0]), 2 + int(4 * share)
    for kind in (SplitKind.TIME, SplitKind.GROUP):
        folds = SplitKeys(HoldoutSplit(kind, "a"), values).folds(most, seed)
        held = np.concatenate([rows for _, rows in folds])
        assert 1 <= len(folds) <= most and len(set(held)) == len(held)
        for train, test in folds:
            assert len(train) and len(test) and not np.isin(values[test], values[train]).any()
            assert kind is SplitKind.GROUP or np.nanmax(values[train]) < values[test].min()
    assert sorted(held) == np.flatnonzero(~np.isnan(values)).tolist()


def test_tuning_and_early_stopping_follow_a_split_in_time():
    data = sales(pd.date_range("2024-01-01", periods=150)).dataset
    ours, theirs = fold_rows(data, 5, 0), TimeSeriesSplit(5).split(data.X[data.train])
    np.testing.assert_equal(ours, list(theirs))
    stopping = Settings(early_stopping=True)
    assert RowSampling(data, stopping).validation.tolist() == list(range(108, 120))


def test_tuning_and_early_stopping_keep_groups_whole():
    source = sales(split_by="shop")
    shops, data = source.cells()["shop"], source.dataset
    weights = RowSampling(data, Settings(early_stopping=True))
    for train, held in [*fold_rows(data, 5, 0), (weights.fitted, weights.validation)]:
        assert len(held) and set(shops[train]).isdisjoint(shops[held])
    *_, sweep = run_sweep(replace(plan_sweep(data, Settings(), 3), depths=(1,), folds=20))
    assert sweep.folds == shops[data.train].nunique()


@SEEDED
@given(KEYS, st.floats(0, 0.99), st.integers(0, 9))
def test_no_group_is_on_both_sides(keys, share, seed):
    groups = np.array(keys)
    is_test = random_groups(groups, share, seed)
    assert not np.isin(groups[is_test], groups[~is_test]).any()
    assert not is_test.all() and not np.isnan(groups[is_test]).any()
    assert is_test.any() == bool(round(len(keys) * share) and pd.Series(keys).nunique() > 1)


def test_one_huge_group_is_not_the_test():
    groups = np.r_[np.zeros(70), np.arange(30) // 3 + 1]
    assert {random_groups(groups, 0.2, seed).sum() for seed in range(20)} == {21}


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS[::-1],
        DAYS[:20].repeat(5),
        np.tile(DAYS[:5], 20),  # shop after shop
        DAYS[[*range(40), 41, 40, *range(42, 100)]],
        DAYS.where(np.arange(100) != 7),
        DAYS.strftime("%d.%m.%Y"),
        DAYS.tz_localize("Asia/Tokyo"),
    ],
)
def test_rows_that_run_in_time_are_tested_on_the_latest(days):
    source = sales(days)
    assert (source.split, source.dataset.n_test) == (HoldoutSplit("time", "day"), 20)
    train, test = (
        source.dataset.X[rows, 0] for rows in (source.dataset.train, source.dataset.test)
    )
    assert np.nanmax(train) < test.min()
    assert "The test rows are the latest 20 rows by 'day'." in source.notes


def test_other_rows_are_drawn_at_random():
    shuffled = DAYS[np.random.RandomState(0).permutation(100)]
    mostly_unset = shuffled.where(np.arange(100) % 10 == 3, pd.Timestamp("1900-01-01"))
    expected = sales(split="random").table_rows
    assert not (np.diff(expected) > 0).all()
    for source in (
        sales(shuffled),
        sales(mostly_unset),
        sales(DAYS.where(np.arange(100) % 10 == 3)),
        sales(DAYS[:2].repeat(50)),
        sales(roles={"day": "ignored"}),
    ):
        np.testing.assert_array_equal(source.table_rows, expected)


@pytest.mark.parametrize(
    ("recipe", "column"),
    [
        ({"split": "time"}, "day"),
        ({"split": "time", "roles": {"day": "ignored"}}, "day"),
        ({"split_by": "day"}, "day"),
        ({"split": "time", "split_by": "x"}, "x"),
    ],
)
def test_a_split_by_time_can_be_asked_for(recipe, column):
    train, test = sides(sales(DAYS[np.random.RandomState(0).permutation(100)], **recipe), column)
    assert len(test) == 20 and train.max() < test.min()


def test_a_column_that_is_no_date_names_groups():
    train, test = sides(sales(split_by="shop"), "shop")
    assert 12 <= len(test) <= 28 and not set(train) & set(test)
    assert set(test) != set(list(sides(sales(split_by="shop", seed=1), "shop"))[1])


def test_leaving_out_the_date_keeps_the_test_rows():
    np.testing.assert_array_equal(sales().leaving_out(["day"]).table_rows, np.arange(100))


@pytest.mark.parametrize(
    ("days", "recipe", "message"),
    [
        (DAYS, {"split": "group"}, "needs the column that names the groups"),
        (range(100), {"split": "time"}, "needs the column that holds the times"),
        (DAYS, {"split": "random", "split_by": "day"}, "takes no column"),
        (DAYS, {"split_by": "town"}, "no column 'town'"),
        (DAYS, {"split": "time", "split_by": "shop"}, "should hold dates"),
        ([1] * 100, {"split_by": "day"}, "fewer than two values"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(days, recipe, message):
    with pytest.raises(GbvizError, match=message):
        _ = sales(days, **recipe).dataset


def test_one_class_is_not_enough_to_train_on():
    table = sales().table.assign(y=np.arange(100) > 90)
    with pytest.raises(GbvizError, match="only one class to train on"):
        _ = Source("late", table, Recipe("y")).dataset


@pytest.mark.skipif(not TABLES.is_dir(), reason="the published tables are not here")
def test_bike_rentals_are_scored_on_later_days(capsys):
    path = TABLES / "bike-sharing-daily.csv"
    words = ["train", str(path), "--ignore", "casual", "--ignore", "registered", "--json"]
    reports = []
    for split in ([], ["--split", "random"]):
        assert main([*words, *split]) == 0
        reports.append(json.loads(capsys.readouterr().out))
    assert reports[0]["split"] == {"kind": "time", "column": "dteday"}
    table = pd.read_csv(path).assign(dteday=lambda table: table.index)
    X, y = table[reports[0]["features"]], table["cnt"]
    peer = GradientBoostingRegressor(n_estimators=200, max_depth=2, learning_rate=0.05)
    expected = peer.fit(X[:585], y[:585]).score(X[585:], y[585:])
    assert reports[0]["test"]["r2"] == pytest.approx(expected, abs=0.02)
    assert reports[1]["test"]["r2"] == pytest.approx(0.89, abs=0.005)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "demo", "--split", "time"], "has its own test rows"),
        (
            [
                *("export", FAULTS / "lightgbm_continued.txt", "--data", FAULTS / "model_rows.csv"),
                *("--split", "random", "-o", "never.png"),
            ],
            "may have seen any of these rows",
        ),
    ],
)
def test_a_split_flag_that_would_do_nothing_or_flatter_is_refused(capsys, words, message):
    assert main(list(map(str, words))) == 2
    assert message in capsys.readouterr().err


def test_validation_goes_by_time_beside_a_test_file():
    whole = sales()
    apart = replace(whole, table=whole.table[:80], test_table=whole.table[80:])
    np.testing.assert_equal(fold_rows(apart.dataset, 5, 0), fold_rows(whole.dataset, 5, 0))


def test_groups_can_be_named_beside_a_test_file(tmp_path):
    sales().table.to_csv(path := tmp_path / "rows.csv", index=False)
    source = open_file(path, test=path, target="y", split_by="shop").document.source
    shops = source.cells()["shop"]
    for train, held in fold_rows(source.dataset, 5, 0):
        assert set(shops[train]).isdisjoint(shops[held])


@pytest.mark.parametrize("recipe", [{}, {"split_by": "day"}])
def test_days_written_as_whole_numbers_are_times(recipe):
    train, test = sides(sales(DAYS.strftime("%Y%m%d").astype(int), **recipe), "day")
    assert (train.max(), test.min()) == (20240320, 20240321)


def test_rows_need_not_be_in_order_within_a_day():
    hours = pd.to_timedelta(np.random.RandomState(0).randint(24, size=100), "h")
    train, test = sides(sales(DAYS[:10].repeat(10) + hours), "day")
    assert train.max() < test.min()


def test_only_a_random_split_has_an_out_of_bag_error():
    forest = Settings.of("regression", method="random_forest", n_estimators=3)
    assert fit_all(sales().dataset, forest).held_out is None
    assert fit_all(sales(split="random").dataset, forest).held_out.name == "out-of-bag"
