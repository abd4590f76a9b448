from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import ensemble as sk
from threadpoolctl import threadpool_limits

import gbviz
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import OTHER, Feature, Kind
from gbviz.model.losses import LINKS
from gbviz.model.settings import METHODS, Settings
from gbviz.text.rule_listing import rule_listing
from gbviz.text.rules import rule_text
from gbviz.training.fit import fit_all
from tests.explain.random_models import KINDS, examples, random_model, random_rows, seeds
from tests.io.importers import cases
from tests.places import FAULTS
from tests.text import rule_reader

FEW = {"n_estimators": 3, "max_depth": 3, "random_state": 0}
LIGHT = {**FEW, "n_jobs": 1, "verbose": -1, "min_child_samples": 5}
XG = {**FEW, "n_jobs": 1}
CAT = {**FEW, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
BAGGED = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}
ODD = ["a, b", "it's", 'say "no" # or', "x\t=1+1\n", "−1 ≤ 2", "missing", "}"]


def by_rules(model, table, flipped=False):
    listings = [rule_listing(model, tree, flipped=flipped) for tree in range(len(model.trees))]
    return rule_reader.run(listings, table, model.target.class_names)


def assert_rules_predict(model, table, flipped=False):
    found = by_rules(model, table, flipped)
    assert_allclose(found, cases.response(model, table), rtol=1e-12, atol=1e-13)


@examples(150)
@given(seeds, st.sampled_from(list(KINDS)), st.booleans(), st.booleans())
def test_the_rules_of_any_model_give_its_predictions(seed, kind, flipped, has_other):
    rng = np.random.default_rng(seed)
    model = random_model(rng, kind)
    names, levels = rng.permutation(ODD)[:5].tolist(), rng.permutation(ODD).tolist()
    colour = Feature(names[4], Kind.CATEGORY, (*levels[:2], OTHER if has_other else levels[2]))
    ranges = [None, None, (-1e-35, 1e-35), (-2.0, -2.0)]
    features = [Feature(n, missing_range=r) for n, r in zip(names, ranges, strict=False)]
    target = replace(model.target, classes=tuple(ODD[: len(model.target.classes)]))
    model = replace(model, features=(*features, colour), target=target)
    if kind == "poisson":
        model = replace(model, link=str(rng.choice(sorted(set(LINKS) - {"softmax"}))))
    table = pd.DataFrame(random_rows(rng, 30), columns=names)
    table[colour.name] = pd.Series(rng.choice(np.array([*levels[:4], None]), 30), dtype=object)
    assert_rules_predict(model, table, flipped)


@pytest.mark.parametrize("kind", ["real", "two", "words"])
@pytest.mark.parametrize("method", METHODS)
def test_our_own_models_rules_hold_on_new_rows(method, kind):
    rng = np.random.default_rng(0)
    table, score = cases.with_categories()
    table = table.astype({"city": object, "size": str})
    table["a"] += rng.normal(0, 0.01, len(table))
    table["b"] = table["b"].mask(rng.random(len(table)) < 0.2)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta((score * 1e5).round(), "s")
    model = gbviz.train(table, cases.target(score - 2, kind), method=method, **FEW)
    new = table.apply(lambda column: column.sample(frac=1, random_state=rng).to_numpy())
    new.loc[::7, "city"] = "Rome"
    cuts = model.trees.nodes.threshold[model.trees.nodes.feature == 0]
    new.loc[: 2 * len(cuts) - 1, "a"] = np.concatenate([cuts, np.nextafter(cuts, np.inf)])
    assert_rules_predict(model, pd.concat([table[:60], new], ignore_index=True))


@pytest.mark.parametrize(
    ("library", "kind"),
    [
        (lightgbm.LGBMRegressor(**LIGHT, zero_as_missing=True), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, use_missing=False), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, boosting_type="dart", skip_drop=0, drop_rate=1), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, reg_sqrt=True), "real"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="cross_entropy_lambda"), "share"),
        (lightgbm.LGBMClassifier(**LIGHT, sigmoid=0.7), "two"),
        (lightgbm.LGBMClassifier(**LIGHT, objective="multiclassova"), "words"),
        (lightgbm.LGBMClassifier(**LIGHT, **BAGGED), "words"),
        (xgboost.XGBRegressor(**XG, missing=0.1), "real"),
        (xgboost.XGBRegressor(**XG, booster="dart", rate_drop=0.5, one_drop=True), "real"),
        (xgboost.XGBRegressor(**XG, objective="reg:gamma"), "positive"),
        (xgboost.XGBClassifier(**XG, objective="binary:hinge"), "two"),
        (xgboost.XGBClassifier(**XG, num_parallel_tree=2, subsample=0.6), "three"),
        (catboost.CatBoostRegressor(**CAT, nan_mode="Max"), "real"),
        (catboost.CatBoostClassifier(**CAT), "words"),
        (sk.GradientBoostingClassifier(**FEW, loss="exponential"), "two"),
        (sk.HistGradientBoostingRegressor(max_iter=3, loss="poisson"), "positive"),
        (sk.RandomForestClassifier(**FEW), "words"),
        (sk.ExtraTreesRegressor(**FEW), "real"),
        (sk.AdaBoostRegressor(n_estimators=4, random_state=0), "real"),
        (sk.AdaBoostClassifier(n_estimators=4, random_state=0), "two"),
        (sk.AdaBoostClassifier(n_estimators=4, random_state=0), "words"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_imported_models_rules_give_the_librarys_answers_beside_every_threshold(library, kind):
    takes_gaps = not type(library).__name__.startswith(("Ada", "Gradient", "Extra"))
    X, score = cases.numbers(missing=takes_gaps)
    with threadpool_limits(1):
        model = gbviz.load_model(library.fit(X, cases.target(score, kind)))
        X = cases.on_thresholds(model, X, takes_gaps)
        own = library.predict_proba(X) if model.target.classes else library.predict(X)
    table = pd.DataFrame(X, columns=[feature.name for feature in model.features])
    assert_rules_predict(model, table)
    assert_allclose(by_rules(model, table), own, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "library",
    [
        lightgbm.LGBMRegressor(**LIGHT, min_data_per_group=5, cat_smooth=1),
        xgboost.XGBRegressor(**XG, enable_categorical=True),
        sk.HistGradientBoostingRegressor(max_iter=3, categorical_features="from_dtype"),
    ],
    ids=["LightGBM", "XGBoost", "scikit-learn"],
)
def test_imported_rules_place_missing_and_unseen_categories(library):
    table, score = cases.with_categories(cases.PLAIN_CITIES)
    with threadpool_limits(1):
        model = gbviz.load_model(library.fit(table, score))
        assert_allclose(by_rules(model, table), library.predict(table), rtol=1e-5, atol=1e-6)
    table = table.astype({"city": object})
    table.loc[::3, "city"] = "Rome"
    assert_rules_predict(model, table)


def test_zero_counts_as_missing_in_the_rules_and_in_a_splits_words():
    model = gbviz.load_model(FAULTS / "lightgbm_zero_missing.txt")
    expected = pd.read_csv(FAULTS / "model_answers.csv")["lightgbm_zero_missing.txt"]
    assert_allclose(by_rules(model, pd.read_csv(FAULTS / "model_rows.csv")), expected, rtol=1e-6)
    assert "# 0 counts as missing" in rule_listing(model, 0)
    assert rule_text(model, model.trees[0], 0) == "debt ≤ 4.615000000000001, not 0"
    assert rule_text(model, model.trees[0], 1) == "size ≤ 0.2720000000000001"


def test_a_small_tree_reads_as_expected_with_either_sign():
    X = pd.DataFrame({"age\n<30": [1, 2, np.nan, 8, 9, 10]})
    data = Dataset.from_arrays(X, [0.5, 0.5, 0.5, 4.5, 4.5, 4.5], "regression")
    model = fit_all(data, Settings(n_estimators=1, max_depth=1))
    assert rule_listing(model, 0).splitlines() == [
        "# Tree 0: adds −0.05 × its leaf mean to the prediction",
        "# prediction = 2.5 + the sum over trees 0 to 0",
        '# A missing value takes "else", unless the rule says otherwise.',
        r"if 'age\n<30' ≤ 2 or 'age\n<30' is missing:",
        "    mean = 2  # 3 rows",
        "else:",
        "    mean = −2  # 3 rows",
    ]
    flipped = rule_listing(model, 0, flipped=True).splitlines()
    assert "adds 0.05 ×" in flipped[0]
    assert flipped[4] == "    mean = −2  # 3 rows"


def test_a_forests_leaves_name_classes_and_no_learning_rate():
    data = Dataset.from_arrays([[0], [0], [0], [0], [1], [1]], list("aaabbb"))
    settings = Settings.of(data.target.task, method="bagging", bootstrap=False)
    lines = rule_listing(fit_all(data, settings), 0).splitlines()
    assert "averaged" in lines[0]
    assert lines[-3:] == [
        "    shares = {'a': 0.75, 'b': 0.25}  # 4 rows",
        "else:",
        "    shares = {'b': 1}  # 2 rows",
    ]
