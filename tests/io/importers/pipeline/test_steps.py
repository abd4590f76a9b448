"""Each known step gives the pipeline's own predictions, live and from a file."""

import numpy as np
import pytest
from sklearn import feature_selection as selection
from sklearn import preprocessing as prep
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

import gbviz
from gbviz.io.importers import import_model
from tests.io.importers.pipeline.cases import (
    NUMBERS,
    TEXTS,
    assert_exact,
    assert_same,
    columns,
    computed,
    houses,
    lgb,
    xgb,
)

X, y = houses()
MONOTONE = [
    prep.StandardScaler(),
    prep.StandardScaler(with_mean=False),
    prep.MinMaxScaler(),
    prep.MinMaxScaler((-1, 1), clip=True),
    prep.MaxAbsScaler(),
    prep.RobustScaler(),
    prep.PowerTransformer(),
    prep.QuantileTransformer(n_quantiles=50),
    prep.QuantileTransformer(n_quantiles=50, output_distribution="normal"),
    prep.FunctionTransformer(np.negative),
    prep.FunctionTransformer(np.log1p),
    prep.FunctionTransformer(np.sqrt),
    SimpleImputer(add_indicator=True),
    SimpleImputer(strategy="constant", fill_value=-1),
    make_pipeline(SimpleImputer(), prep.Binarizer(threshold=60)),
    make_pipeline(SimpleImputer(), prep.KBinsDiscretizer(4, encode="ordinal", strategy="uniform")),
    FeatureUnion([("gaps", MissingIndicator()), ("rest", "passthrough"), ("none", "drop")]),
]


@pytest.mark.parametrize("step", MONOTONE, ids=str)
def test_a_monotone_step_leaves_plain_thresholds(step, tmp_path):
    model = assert_exact(make_pipeline(columns(step), xgb()).fit(X, y), X, tmp_path)
    assert [feature.name for feature in model.features] == NUMBERS


@pytest.mark.parametrize("step", MONOTONE, ids=str)
def test_a_sparse_zero_is_missing_to_xgboost(step):
    steps = columns(step, prep.OneHotEncoder(handle_unknown="ignore"), sparse_threshold=1)
    pipeline = make_pipeline(steps, xgb()).fit(X, y)
    assert steps.sparse_output_
    assert_exact(pipeline, X)


@pytest.mark.parametrize("step", MONOTONE, ids=str)
def test_steps_calculate_in_float32_if_they_get_it(step):
    small = X[NUMBERS].astype(np.float32)
    assert_exact(make_pipeline(step, xgb()).fit(small, y), small, with_rows=True, edges=False)


@pytest.mark.parametrize("step", MONOTONE[:9], ids=str)
def test_a_library_that_compares_in_float64(step):
    assert_exact(make_pipeline(columns(step), lgb()).fit(X, y), X)


ENCODERS = [
    prep.OneHotEncoder(),
    prep.OneHotEncoder(handle_unknown="ignore", drop="first", sparse_output=False),
    prep.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=20, drop="if_binary"),
    prep.OneHotEncoder(handle_unknown="ignore", max_categories=3),
    prep.OneHotEncoder(handle_unknown="warn", max_categories=4, drop="first"),
    prep.OrdinalEncoder(),
    prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, min_frequency=20),
    prep.OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=np.nan, encoded_missing_value=9
    ),
    make_pipeline(prep.TargetEncoder(), prep.StandardScaler()),
    make_pipeline(
        SimpleImputer(strategy="constant"),
        prep.OneHotEncoder(handle_unknown="ignore"),
        prep.StandardScaler(with_mean=False),
    ),
]


@pytest.mark.parametrize("encoder", ENCODERS, ids=str)
@pytest.mark.parametrize("sparse", [0, 1])
def test_an_encoder_leaves_sets_of_categories(encoder, sparse, tmp_path):
    steps = ColumnTransformer(
        [("cat", encoder, ["town", "roof"]), ("coded", encoder, ["rooms"])],
        sparse_threshold=sparse,
    )
    model = assert_exact(make_pipeline(steps, xgb()).fit(X, y), X, tmp_path)
    assert [(f.name, f.kind) for f in model.features] == [
        (name, "category") for name in ("rooms", *TEXTS)
    ]


MIXING = [
    (PCA(3), "PC0 (area, porch, …)"),
    (make_pipeline(prep.StandardScaler(), PCA(2, whiten=True)), None),
    (TruncatedSVD(2), None),
    (prep.PolynomialFeatures(3), "area² × rooms"),
    (prep.PolynomialFeatures((2, 2), interaction_only=True, include_bias=False), "area × rooms"),
    (prep.Normalizer(), "area / l2 norm"),
    (prep.Normalizer("max"), "rooms / max norm"),
    (prep.KBinsDiscretizer(4, strategy="uniform"), "rooms in [2.5, 4)"),
    (prep.FunctionTransformer(np.sin), "sin(rooms)"),
]


@pytest.mark.parametrize(("step", "name"), MIXING, ids=str)
def test_what_no_threshold_can_say_becomes_a_computed_column(step, name, tmp_path):
    steps = columns(make_pipeline(SimpleImputer(), step), prep.OrdinalEncoder())
    model = assert_exact(make_pipeline(steps, xgb()).fit(X, y), X, tmp_path)
    assert name in computed(model) if name else computed(model)


def test_components_of_categories_and_numbers(tmp_path):
    steps = columns(
        SimpleImputer(), prep.OneHotEncoder(handle_unknown="ignore"), sparse_threshold=1
    )
    pipeline = make_pipeline(steps, prep.MaxAbsScaler(), TruncatedSVD(5), xgb()).fit(X, y)
    assert len(computed(assert_exact(pipeline, X, tmp_path))) == 5


def test_a_number_that_is_also_encoded_stays_a_number(tmp_path):
    encoder = prep.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = ColumnTransformer([("a", "passthrough", ["rooms"]), ("b", encoder, ["rooms"])])
    model = assert_exact(make_pipeline(steps, xgb()).fit(X, y + 90 * (X.rooms == 4)), X, tmp_path)
    assert model.features[0].kind == "number" and "rooms = 4" in computed(model)


SELECTORS = [
    selection.VarianceThreshold(0.1),
    selection.SelectKBest(selection.f_regression, k=4),
    selection.SelectPercentile(selection.f_regression, percentile=40),
    selection.SelectFdr(selection.f_regression, alpha=0.01),
    selection.SelectFwe(selection.f_regression),
    selection.GenericUnivariateSelect(selection.f_regression, mode="fpr", param=0.01),
    selection.RFE(Ridge(), n_features_to_select=5),
    selection.SelectFromModel(Lasso(1.0)),
    selection.SelectFromModel(Ridge(), threshold="0.5 * median", max_features=6),
    selection.SelectFromModel(RandomForestRegressor(5, random_state=0), threshold="median"),
    selection.SelectFromModel(GradientBoostingRegressor(n_estimators=10)),
]


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda step: type(step).__name__)
def test_selectors(selector, tmp_path):
    pipeline = make_pipeline(columns(SimpleImputer(), prep.OneHotEncoder()), selector, xgb())
    assert_exact(pipeline.fit(X, y), X, tmp_path, edges=False)


def test_nested_steps_with_pandas_output_and_every_way_to_choose_columns(tmp_path):
    first = ColumnTransformer(
        [
            ("by_type", SimpleImputer(), make_column_selector("area|frontage")),
            ("by_slice", prep.OneHotEncoder(sparse_output=False), slice(4, 5)),
            ("by_mask", "drop", [False] * 5 + [True]),
            ("empty", prep.StandardScaler(), []),
        ],
        remainder=prep.MinMaxScaler(),
        transformer_weights={"by_type": -2.5},
    )
    second = ColumnTransformer(
        [("by_name", prep.RobustScaler(), ["by_type__area"]), ("by_place", "passthrough", [-1])],
        remainder="passthrough",
    )
    inner = Pipeline([("nothing", None), ("second", second), ("model", xgb())])
    pipeline = Pipeline([("first", first), ("skip", "passthrough"), ("rest", inner)])
    first.set_output(transform="pandas")
    model = assert_exact(pipeline.fit(X, y), X, tmp_path)
    assert [feature.name for feature in model.features] == [*NUMBERS, "town"]


def test_none_among_texts_passes_an_imputer_of_nan():
    rows = X.assign(town=X.town.astype(object).where(X.town.notna(), None))
    texts = make_pipeline(SimpleImputer(strategy="constant"), prep.OneHotEncoder())
    assert_exact(make_pipeline(columns(texts=texts), xgb()).fit(rows, y), rows, edges=False)
    rows.loc[:20, "town"] = np.nan
    with pytest.raises(gbviz.GbvizError, match="such as None and NaN"):
        import_model(make_pipeline(columns(texts=prep.OneHotEncoder()), xgb()).fit(rows, y))


def test_markers_truth_values_and_pandas_categories(tmp_path):
    rows = X.fillna({"frontage": -999, "town": "?"}).assign(
        roof=X.roof == "flat", rooms=(10 * X.rooms).astype("category")
    )
    encoder = prep.OneHotEncoder(handle_unknown="ignore")
    towns = SimpleImputer(missing_values="?", strategy="most_frequent")
    steps = ColumnTransformer(
        [
            ("a", SimpleImputer(missing_values=-999, add_indicator=True), ["frontage"]),
            ("b", make_pipeline(towns, encoder), ["town"]),
            ("c", encoder, ["roof", "rooms"]),
        ]
    )
    pipeline = make_pipeline(steps, xgb()).fit(rows, y)
    model = assert_exact(pipeline, rows, tmp_path, edges=False)
    few = rows[rows.rooms != 30]
    assert_same(model, pipeline, few.assign(rooms=few.rooms.cat.remove_unused_categories()))
    assert_same(model, pipeline, rows.assign(roof=rows.roof.astype(int)))


def test_constraints_follow_their_columns_and_turn_with_them():
    steps = ColumnTransformer(
        [
            ("a", prep.FunctionTransformer(np.negative), ["rooms"]),
            ("b", prep.StandardScaler(), ["porch", "area"]),
        ]
    )
    last = HistGradientBoostingRegressor(max_iter=10, monotonic_cst=[-1, 0, 1])
    model = assert_exact(make_pipeline(steps, last).fit(X, y), X)
    assert model.constraints == (1, 1, 0)
    for tree, leaves in zip(model.trees, model.apply(X).T, strict=True):
        is_leaf = tree.left < 0
        assert (np.bincount(leaves, minlength=tree.n_nodes) == tree.rows)[is_leaf].all()
