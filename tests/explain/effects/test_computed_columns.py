"""Computed columns follow every changed value: each result against the library's own `predict`."""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import gbviz
from gbviz.explain.audit.row import nearby_thresholds
from gbviz.explain.effects.staged.dependence import StagedDependence, own_curve
from gbviz.explain.effects.staged.importances import (
    SHUFFLES,
    ComparedModel,
    StagedDrops,
    StagedImportances,
)
from gbviz.explain.effects.surface import Surface
from gbviz.explain.inputs import encode_with_target
from gbviz.explain.scores.catalog import Purpose, score_named
from gbviz.io.importers import import_model
from gbviz.model.data.features import Feature, encode
from gbviz.model.data.formulas import Formula
from gbviz.model.trace import follow_row
from gbviz.utils.progress import no_progress
from tests.io.importers import cases
from tests.io.importers.catboost_cases import fitted, shops


class Case(NamedTuple):
    model: gbviz.Ensemble
    X: pd.DataFrame
    y: np.ndarray
    respond: object  # the library's (rows, outputs) for a table


def of_catboost(kind):
    X, score = shops()
    y = cases.target(score, kind)
    library = fitted(X, y, iterations=40)
    respond = {
        "real": lambda rows: library.predict(rows)[:, None],
        "two": lambda rows: library.predict_proba(rows)[:, 1:],
        "words": lambda rows: library.predict_proba(rows),
    }[kind]
    return Case(import_model(library, X), X[:60], y[:60], respond)


def of_products(build):
    """Trees on `age` and two products, as a polynomial step makes them."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["area", "rent", "age"])
    y = (X.area * X.rent + X.age * X.area + X.age).to_numpy()

    def widened(rows):
        return np.column_stack([rows, rows.area * rows.rent, rows.area * rows.age])

    library = build(n_estimators=8, random_state=0).fit(widened(X), y)
    parts = [(Formula.column(0), Formula.column(other)) for other in (1, 2)]
    products = (Feature(f"p{n}", formula=Formula("product", each)) for n, each in enumerate(parts))
    model = replace(import_model(library), features=(*map(Feature, X), *products))
    return Case(model, X[:60], y[:60], lambda rows: library.predict(widened(rows))[:, None])


def of_pipeline(step):
    X, y = shops()
    X = X[["area", "age"]].assign(rent=np.random.default_rng(0).normal(size=len(X)) + X.age)
    trees = ensemble.GradientBoostingRegressor(n_estimators=10)
    library = make_pipeline(SimpleImputer(), StandardScaler(), step, trees).fit(X, y)
    return Case(import_model(library, X), X[:60], y[:60], lambda r: library.predict(r)[:, None])


def with_exposure():
    """The offset is computed too."""
    X, score = shops()
    X = X[["age"]].assign(area=np.exp(X.area.fillna(0)))
    y = np.exp(score / 3) * X.area
    own = gbviz.train(X.assign(log=np.log(X.area)), y, offset="log", loss="poisson", n_estimators=8)
    offset = replace(own.features[2], formula=Formula.column(1).then("log"))
    model = replace(own, features=(*own.features[:2], offset))
    return Case(
        model, X[:60], y[:60], lambda rows: own.predict(rows.assign(log=np.log(rows.area)))[:, None]
    )


CASES = {
    "catboost": lambda: of_catboost("real"),
    "two classes": lambda: of_catboost("two"),
    "three classes": lambda: of_catboost("words"),
    "forest": lambda: of_products(ensemble.RandomForestRegressor),
    "median": lambda: of_products(ensemble.AdaBoostRegressor),
    "components": lambda: of_pipeline(PCA(2)),
    "polynomials": lambda: of_pipeline(PolynomialFeatures()),
    "exposure": with_exposure,
}
named = cache(lambda name: CASES[name]())


@pytest.fixture(params=CASES)
def case(request):
    return named(request.param)


def choices(case):
    others = [name for name in case.X if name != "area"]
    return [(name,) for name in case.X] + [(others[0], "area"), tuple(case.X)[1:3][::-1]]


def decoded(feature, values):
    if not feature.categories:
        return list(values)
    names = [*feature.categories, "unheard of"]
    return [names[-1 if np.isnan(code) else int(code)] for code in values]


def brute_force(case, X, names, grids):
    """(*grid sizes, rows, outputs) for encoded grids."""
    by_name = {feature.name: feature for feature in case.model.features}
    axes = [decoded(by_name[name], grid) for name, grid in zip(names, grids, strict=True)]
    points = pd.DataFrame(product(*axes), columns=names)
    changed = points.merge(X.drop(columns=list(names)), how="cross")[X.columns]
    return case.respond(changed).reshape(*map(len, grids), len(X), -1)


def test_partial_dependence(case):
    weights = np.arange(len(case.X)) % 3
    for names in choices(case):
        grids = [case.X[name].drop_duplicates()[:5].tolist() for name in names]
        each = [
            case.respond(case.X.assign(**dict(zip(names, point, strict=True))))
            for point in product(*grids)
        ]
        for counted in (None, weights):
            grid = grids if len(names) == 2 else grids[0]
            ours = gbviz.partial_dependence(case.model, case.X, names, grid, counted)
            assert_allclose(ours.ravel(), np.average(each, 1, counted).ravel(), atol=1e-9)


def test_the_windows_dependence_and_single_rows(case):
    model, data = case.model, encode_with_target(case.model, case.X, case.y)
    shown = None if not model.target.classes else len(model.target.classes) - 1
    for names in choices(case):
        features = tuple(map(case.X.columns.get_loc, names))
        staged = StagedDependence(model, model.n_rounds, data, features, shown)
        staged(model, 3, no_progress)
        result = staged(model, model.n_rounds, no_progress)
        theirs = brute_force(case, case.X, names, result.grids)[..., -1]
        assert_allclose(result.average, theirs.mean(axis=-1), atol=1e-9)
        if len(names) == 1:
            assert_allclose(own_curve(model, model.n_rounds, data.X[7], result), theirs[:, 7])
            gaps = np.abs(result.curves[:, :, None] - theirs).max(axis=1)
            assert gaps.min(axis=1).max() < 1e-9


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"exposure"}))  # a slice holds the offset
def test_the_surface_and_its_leaves(name):
    case = named(name)
    model, anchor = case.model, encode(case.model.features, case.X)[5]
    for names in choices(case):
        features = list(map(case.X.columns.get_loc, names))
        surface = Surface(model, anchor, features, [(-2.01, 2.02)] * len(names))
        theirs = brute_force(case, case.X[5:6], names, surface.centres[: len(names)])[..., 0, -1].T
        assert_allclose(surface.answers(model.n_rounds)[-1].ravel(), theirs.ravel(), atol=1e-9)
        rows = surface.rows(surface.centres)
        for tree in range(0, len(model.trees), 5):
            numbers = np.arange(model.trees[tree].n_nodes)[:, None]
            leaves = surface.filled(surface.boxes(tree), numbers)
            assert_allclose(leaves.ravel(), model.trees[tree].apply(rows))


@pytest.mark.parametrize("name", ["catboost", "forest", "median", "components", "exposure"])
def test_permutation(name):
    model, X, y, respond = named(name)
    generator = np.random.default_rng(0)
    orders = [generator.permutation(len(X)) for _ in range(SHUFFLES)]

    def error(rows):
        return np.abs(respond(rows)[:, 0] - y).mean()

    theirs = [
        np.mean([error(X.assign(**{name: X[name].to_numpy()[order]})) for order in orders])
        for name in X
    ] - error(X)
    ours = gbviz.permutation_importances(model, X, y, scoring="mae")
    assert ours.index.tolist() == X.columns.tolist()
    assert_allclose(ours["mean"], theirs, atol=1e-9)
    tested = replace(encode_with_target(model, X, y), n_train=0)
    staged = StagedDrops(tested, None, score_named(Purpose.of(model), "mae"))
    drops = staged(model, model.n_rounds, no_progress)
    assert_allclose(drops.mean(axis=1)[: X.shape[1]], theirs, atol=1e-9)


def test_a_column_that_counts_only_through_components_is_not_shown_as_unimportant():
    model, X, y, _ = named("components")
    compared = [ComparedModel("", "", model, encode_with_target(model, X, y))]
    table = StagedImportances("gain", compared, model.n_rounds)(model, model.n_rounds, no_progress)
    assert table.features.tolist() == [3, 4]


def test_interactions_are_between_given_columns():
    case = named("catboost")
    ranked = gbviz.interactions(case.model, case.X)
    assert {*ranked["first"], *ranked["second"]} <= set(case.X)
    strength = ranked.set_index(["first", "second"])["strength"]["city", "brand"]
    down, across = (case.X[name].value_counts(normalize=True) for name in ("city", "brand"))
    joint = np.array(
        [
            [case.respond(case.X.assign(city=a, brand=b)).mean() for b in across.index]
            for a in down.index
        ]
    )
    joint -= down.to_numpy() @ joint
    joint -= (joint @ across.to_numpy())[:, None]
    assert_allclose(strength, np.sqrt(down.to_numpy() @ joint**2 @ across.to_numpy()))


def test_one_split_on_a_product_joins_its_parts():
    case = of_products(lambda **options: ensemble.RandomForestRegressor(max_depth=1, **options))
    assert gbviz.interactions(case.model, case.X)["strength"][0] > 0.01


def test_shap_and_importances_have_a_place_for_each_computed_column():
    model, X, _, respond = named("catboost")
    values = gbviz.shap_values(model, X)
    assert values.shape[1] == len(model.features) > X.shape[1]
    assert_allclose(values.sum(axis=1) + gbviz.expected_value(model), respond(X)[:, 0])
    assert gbviz.importances(model)["city × brand"] > 0
    assert_allclose(model.trace(X.iloc[4])["prediction"].iloc[-1], respond(X)[4, 0])


def test_a_step_across_a_threshold_moves_the_combinations_too():
    model, X, y, respond = named("catboost")
    data = encode_with_target(model, X, y)
    for row in range(20):
        x = data.X[row]
        for miss in nearby_thresholds(follow_row(model, x, model.n_rounds), x, data):
            tree = model.trees[miss.tree]
            at, cut = tree.feature[miss.node], tree.threshold[miss.node]
            moved = X[row : row + 1].copy()
            moved.iloc[0, at] = np.nextafter(cut, np.inf) if x[at] <= cut else cut
            assert_allclose(miss.change, respond(moved)[0, 0] - respond(X)[row, 0], atol=1e-9)
