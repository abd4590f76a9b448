import itertools

import numpy as np
import pytest

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.predict import raw_scores
from gbviz.model.settings import METHODS, Settings
from gbviz.training import fit as fitting
from gbviz.training.methods import boosting, rounds
from gbviz.training.methods.sampling import RowSampling
from gbviz.utils.errors import GbvizError
from tests.training.helpers import VARIANTS, assert_same, messy, smooth, trained


@pytest.fixture
def slow_clock(monkeypatch):
    """Every round seems to take long, so a snapshot follows each."""
    monkeypatch.setattr(fitting, "perf_counter", itertools.count().__next__)


@pytest.mark.parametrize(("classes", "chosen"), VARIANTS)
def test_resuming_equals_an_uninterrupted_run(classes, chosen):
    data = messy(classes=classes)
    whole = trained(data, n_estimators=40, **chosen)
    for stage in (0, 3, whole.n_rounds - 3, whole.n_rounds):
        assert_same(trained(data, resume=whole.at_stage(stage), n_estimators=40, **chosen), whole)


@pytest.mark.parametrize(("classes", "chosen"), VARIANTS)
def test_snapshots_are_prefixes(classes, chosen, slow_clock):
    data = messy(classes=classes)
    *earlier, last = fitting.fit(data, Settings.of(data.target.task, n_estimators=40, **chosen))
    assert earlier
    for model in earlier:
        np.testing.assert_array_equal(
            raw_scores(model, data.X), raw_scores(last, data.X, model.n_rounds)
        )


@pytest.mark.parametrize(
    "chosen",
    [
        {"method": "random_forest", "max_depth": 6},
        {"method": "extra_trees", "max_depth": 6},
        {"max_depth": 4},
        {"max_depth": 11},
        {"max_bins": 256},
        {"max_depth": 4, "max_bins": 256},
        {"max_depth": 4, "max_bins": 64, "subsample": 0.9, "loss": "huber"},
    ],
)
def test_the_seed_alone_decides_the_model(chosen, monkeypatch):
    monkeypatch.setattr(rounds, "CELLS_PER_THREAD", 1)
    data, models = messy(60_000), []
    for threads in "125":
        monkeypatch.setenv("GBVIZ_THREADS", threads)
        models.append(trained(data, n_estimators=7, **chosen))
    assert_same(models[0], models[1])
    assert_same(models[0], models[2])


@pytest.mark.parametrize(
    "chosen", [{"max_depth": 5}, {"subsample": 0.7, "max_depth": 9, "n_iter_no_change": 3}]
)
def test_classes_shared_between_threads_give_the_same_model(chosen, monkeypatch):
    monkeypatch.setattr(rounds, "CELLS_PER_THREAD", 1)
    monkeypatch.setattr(boosting, "CELLS_PER_THREAD", 1)
    data, models = messy(3000, classes=7), []
    edits = tuple(Edit.at(trained(data, **chosen, n_estimators=2), data, at, 1) for at in (1, 13))
    for threads in "1237":
        monkeypatch.setenv("GBVIZ_THREADS", threads)
        models.append(trained(data, edits, n_estimators=6, **chosen))
    assert len(models[0].edited_nodes) == 2
    assert models[0].trees.nodes.category_left.any()
    for model in models[1:]:
        assert_same(models[0], model)


def test_another_seed_gives_another_model():
    one, other = (trained(smooth(), subsample=0.5, random_state=seed) for seed in (0, 1))
    assert one.trees[0].gain[0] != other.trees[0].gain[0]


def test_early_stopping_watches_held_back_training_rows():
    data = messy(400)
    model = trained(data, n_estimators=2000, learning_rate=0.3, n_iter_no_change=7)
    held = np.flatnonzero(RowSampling(data, model.settings).at(model, 0) == 0)
    errors = [
        np.sqrt(np.mean((raw_scores(model, data.X[held], stage + 1)[:, 0] - data.y[held]) ** 2))
        for stage in range(model.n_rounds)
    ]
    assert len(held) == 32
    assert model.trees[0].rows[0] == data.n_train - 32
    np.testing.assert_allclose(model.held_out.errors, errors)
    assert model.n_rounds == np.argmin(errors) + 1 + 7
    assert f"stage {np.argmin(errors) + 1}." in model.notes[0]


@pytest.mark.parametrize("classes", [0, 3])
def test_out_of_bag_error(classes):
    data = Dataset.from_arrays(*smooth(100, classes))
    model = trained(data, method="random_forest", n_estimators=30)
    weights = RowSampling(data, model.settings)
    unseen = np.array([weights.at(model, round) == 0 for round in range(30)])[:, :, None]
    answers = np.array([tree.values[tree.apply(data.X)] for tree in model.trees])
    mean = (answers * unseen).sum(axis=0) / unseen.sum(axis=0)
    rmse = np.sqrt(np.mean((mean[:, 0] - data.y) ** 2))
    expected = np.mean(mean.argmax(axis=1) != data.y) if classes else rmse
    assert model.held_out.errors[-1] == pytest.approx(expected)


def test_adaboost_weights_leave_the_last_tree_at_chance():
    data = Dataset.from_arrays(*smooth(classes=2))
    model = trained(data, method="adaboost")
    weights = RowSampling(data, model.settings)
    for round in (1, 2, 30, 7):
        tree = model.trees[round - 1]
        wrong = tree.values[tree.apply(data.X)].argmax(axis=1) != data.y
        assert weights.at(model, round).mean() == pytest.approx(1)
        assert np.mean(weights.at(model, round) * wrong) == pytest.approx(0.5)


def test_adaboost_stops_at_a_perfect_tree():
    X = smooth()[0]
    model = trained((X, X[:, 0] > 0), method="adaboost")
    assert (model.n_rounds, model.notes) == (1, ("Stopped early: tree 0 fits every training row.",))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("X", [np.ones((1, 1)), np.full((7, 2), np.nan), np.eye(7)])
def test_a_constant_target_needs_no_split(method, X):
    model = trained((X, np.full(len(X), 0.1)), method=method, n_estimators=2)
    assert (model.trees.nodes.left == -1).all()
    np.testing.assert_allclose(model.predict(X), 0.1, rtol=1e-15)


def test_a_class_with_no_training_row_gets_no_chance():
    whole = Dataset.from_arrays(np.arange(30.0)[:, None], np.repeat([0, 1, 2], 10))
    model = trained(Dataset(whole.features, whole.target, whole.X, whole.y, 20))
    assert model.predict_proba(whole.X)[:, 2].max() < 1e-9
    assert (model.predict(whole.X[:20]) == whole.y[:20]).all()


def test_a_diverging_run_is_refused():
    with pytest.raises(GbvizError, match="diverged"):
        trained(smooth(), learning_rate=2.0, subsample=0.1, max_depth=6, n_estimators=20_000)


def test_a_model_too_large_for_memory_is_refused(slow_clock):
    with pytest.raises(GbvizError, match="GB"):
        trained(smooth(5000), method="extra_trees", n_estimators=20_000)


def test_only_a_model_of_the_same_kind_resumes():
    with pytest.raises(GbvizError, match="same data and method"):
        trained(smooth(), resume=trained(smooth(), method="bagging"))


def test_a_tie_between_two_threads_features_goes_to_the_later(monkeypatch):
    monkeypatch.setattr(rounds, "CELLS_PER_THREAD", 1)
    monkeypatch.setenv("GBVIZ_THREADS", "2")
    x = np.random.default_rng(0).normal(size=5000)
    features = trained((np.column_stack([x] * 4), np.sin(3 * x)), max_depth=3).trees.nodes.feature
    assert set(features) == {-1, 3}
