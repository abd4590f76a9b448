"""Steps that are strung together at random still give the pipeline's own predictions."""

import numpy as np
import pytest
from sklearn import preprocessing as prep
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from tests.io.importers.pipeline.cases import NUMBERS, TEXTS, assert_exact, houses, lgb, xgb

FOR_NUMBERS = [
    prep.StandardScaler,
    prep.MinMaxScaler,
    prep.RobustScaler,
    prep.PowerTransformer,
    lambda: prep.QuantileTransformer(n_quantiles=20),
    lambda: prep.PolynomialFeatures(include_bias=False),
    lambda: prep.KBinsDiscretizer(5, encode="ordinal", strategy="uniform"),
    lambda: prep.FunctionTransformer(np.negative),
    lambda: prep.FunctionTransformer(np.abs),
    lambda: prep.FunctionTransformer(np.floor),
    lambda: prep.FunctionTransformer(np.arcsinh),
]
IMPUTERS = [
    SimpleImputer,
    lambda: SimpleImputer(strategy="most_frequent", add_indicator=True),
    lambda: SimpleImputer(strategy="constant"),
]
ENCODERS = [
    lambda: prep.OneHotEncoder(handle_unknown="ignore"),
    lambda: prep.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3),
    lambda: prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    prep.TargetEncoder,
]
MODELS = [
    lambda: xgb(n_estimators=8),
    lambda: xgb(n_estimators=8, tree_method="exact"),
    lambda: lgb(n_estimators=4),
    lambda: RandomForestRegressor(2, max_depth=5, random_state=0),
    lambda: HistGradientBoostingRegressor(max_iter=4, max_bins=16),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12))
def test_a_random_pipeline(seed):
    rng = np.random.default_rng(seed)
    X, y = houses(120, seed)

    def any_of(makers):
        return makers[rng.integers(len(makers))]()

    def some(names):
        return rng.choice(names, 2, replace=False).tolist()

    def for_numbers():
        return make_pipeline(
            any_of(IMPUTERS), *(any_of(FOR_NUMBERS) for _ in range(rng.integers(3)))
        )

    last = any_of(MODELS)
    parts = [
        ("a", for_numbers(), some(NUMBERS)),
        ("b", for_numbers(), some(NUMBERS)),
        ("c", any_of(ENCODERS), some([*TEXTS, "rooms"])),
    ]
    is_sparse = rng.random() < 0.6 and not isinstance(last, HistGradientBoostingRegressor)
    after = prep.MaxAbsScaler() if rng.random() < 0.3 else "passthrough"
    steps = ColumnTransformer(parts, sparse_threshold=float(is_sparse))
    assert_exact(make_pipeline(steps, after, last).fit(X, y), X, with_rows=rng.random() < 0.5)
