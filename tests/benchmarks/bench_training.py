"""Training beside its peers. Every run starts from the bare arrays, so sorting is included."""

import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn import ensemble
from xgboost import XGBRegressor

import gbviz
from gbviz.resources import resource
from tests.benchmarks.support.harness import Result, best_of, seconds

BOOSTED = {"n_estimators": 200, "learning_rate": 0.05}
FIRST_RUN = """
import os, sys, time
os.environ["NUMBA_CACHE_DIR"] = sys.argv[1]
import numpy, gbviz.training.fit
X = numpy.random.default_rng(0).random((200, 5))
start = time.perf_counter()
gbviz.train(X, X[:, 0])
print(time.perf_counter() - start)
"""


def table(name, skip=1):
    cells = np.loadtxt(resource("data", name), delimiter=",", skiprows=skip)
    return cells[:, :-1].copy(), cells[:, -1].copy()


def friedman(rows, seed):
    random = np.random.default_rng(seed)
    X = random.random((rows, 20))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    return X, y + 10 * X[:, 3] + 5 * X[:, 4] + random.normal(size=rows)


def against(work, data, chosen, peer, speedup, stopwatch=best_of):
    ours = best_of(partial(gbviz.train, *data, **chosen), 2)
    return Result(
        work, ours, None, type(peer).__name__, stopwatch(lambda: peer.fit(*data)), speedup
    )


def binned(name, train, test, depth, stopwatch):
    shared = {"max_depth": depth, **BOOSTED}
    peers = {
        "LightGBM": LGBMRegressor(num_leaves=2**depth, n_jobs=2, verbose=-1, **shared),
        "XGBoost": XGBRegressor(n_jobs=2, **shared),
        "HistGradientBoosting": ensemble.HistGradientBoostingRegressor(
            max_iter=200,
            learning_rate=0.05,
            max_depth=depth,
            max_leaf_nodes=None,
            early_stopping=False,
        ),
    }
    times = {peer: stopwatch(partial(model.fit, *train)) for peer, model in peers.items()}
    fastest, models = min(times, key=times.get), []
    ours = stopwatch(lambda: models.append(gbviz.train(*train, max_bins=256, **shared)))
    work = f"Binned, depth {depth}, {name}"
    yield Result(work, ours, None, fastest, times[fastest], 2 if depth == 2 else 1)
    errors = [np.linalg.norm(m.predict(test[0]) - test[1]) for m in (models[-1], peers[fastest])]
    yield Result(f"{work}: test RMSE ÷ the peer's", errors[0] / errors[1], 1.02, unit="×")


def run():
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", FIRST_RUN, folder])
    yield Result("First training ever, which compiles", float(printed))
    demo = table("synthetic_train_200.txt", 0)
    yield Result("Demo, 200 trees", best_of(partial(gbviz.train, *demo), 9))

    california, digits = table("california_housing.csv"), table("digits.csv")
    shallow, work = {"max_depth": 2, **BOOSTED}, "Exact, depth 2, California"
    yield against(work, california, {}, XGBRegressor(tree_method="exact", n_jobs=2, **shallow), 3)
    yield against(work, california, {}, ensemble.GradientBoostingRegressor(**shallow), 25, seconds)
    peer = ensemble.GradientBoostingClassifier(**shallow)
    yield against("Ten-class boosting, digits", digits, {}, peer, 20, seconds)
    for method, name in (("random_forest", "RandomForest"), ("extra_trees", "ExtraTrees")):
        work, chosen = method.replace("_", " ").capitalize(), {"method": method}
        peer = getattr(ensemble, f"{name}Regressor")(n_jobs=2)
        yield against(f"{work}, California", california, chosen, peer, 2, seconds)
        peer = getattr(ensemble, f"{name}Classifier")(n_jobs=2)
        yield against(f"{work}, digits", digits, chosen, peer, 2)

    X, y = california
    test = np.random.default_rng(0).random(len(y)) < 0.2
    for depth in (2, 6):
        yield from binned("California", (X[~test], y[~test]), (X[test], y[test]), depth, best_of)
    large = friedman(1_000_000, 0)
    for depth in (2, 6):
        yield from binned(
            "1M × 20", large, friedman(100_000, 1), depth, partial(best_of, repeats=1)
        )
