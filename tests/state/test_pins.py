import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import root_mean_squared_error

from gbviz.io.builtin import load_builtin
from gbviz.io.importers import import_model
from gbviz.model.settings import METHODS, Settings
from gbviz.state import pins
from gbviz.state.document import Document
from gbviz.state.run import finished_run
from gbviz.state.score_curves import TEST, fill_sheets, sheet_of
from gbviz.state.session import Session
from gbviz.text.display import ModelDisplay
from gbviz.utils.errors import GbvizError


def settle(session):
    while session.busy:
        session.poll()
        time.sleep(0.001)


@pytest.fixture
def session():
    opened = Session(Document(load_builtin("diabetes"), Settings(n_estimators=12)))
    opened.open(opened.document)
    settle(opened)
    yield opened
    opened.jobs.close()


def change(session, document):
    session.change(document, "Change")
    settle(session)


def final_rmse(pin):
    rmse = ModelDisplay(pin.model).scores()["rmse"]
    sheet = sheet_of(pin.model, pin.document.source.dataset, None, (rmse,))
    list(fill_sheets([(pin.model, sheet)]))
    return sheet.curve(rmse).values[-1, TEST]


def pin_on(source):
    settings = Settings.of(source.dataset.target.task, n_estimators=1)
    return pins.pin_of(finished_run(Document(source, settings)))


def test_pin_restore_remove_and_undo(session):
    first = pins.pin_current(session)
    assert pins.pin_current(session) is first
    test = session.document.source.cells(session.run.data.test)
    expected = root_mean_squared_error(test["target"], first.model.predict(test))
    assert final_rmse(first) == pytest.approx(expected)
    change(session, session.document.with_setting("subsample", 0.5))
    second = pins.pin_current(session)
    assert (first.name, second.name) == ("Gradient boosting", "Gradient boosting 2")
    assert pins.describe_pin(second) == "12 trees, depth 2, learning rate 0.05, share of rows 0.5"
    change(session, session.document.with_source(load_builtin("penguins")))
    pins.restore_pin(session, first)
    settle(session)
    assert session.run.model is first.model
    assert session.document == replace(first.document, pins=(first, second))
    pins.remove_pin(session, first)
    assert session.document.pins == (second,)
    session.undo()
    assert session.document.pins == (first, second)


def test_an_imported_model_is_pinned_and_comparable(session):
    source = session.document.source
    train = source.cells(source.dataset.train)
    peer = GradientBoostingRegressor(n_estimators=7).fit(train.drop(columns="target"), train.target)
    model = import_model(peer)
    change(session, Document(replace(source, fixed=(model.features, model.target)), imported=model))
    pin = pins.pin_current(session)
    assert (pin.name, pins.describe_pin(pin)) == (
        "scikit-learn",
        "7 trees, depth 3, learning rate 0.1",
    )
    test = source.cells(source.dataset.test)
    expected = root_mean_squared_error(test.target, peer.predict(test.drop(columns="target")))
    assert final_rmse(pin) == pytest.approx(expected)
    assert pins.is_comparable(pin, source.dataset)


def test_only_the_same_rows_in_the_same_split_are_comparable():
    source = load_builtin("penguins")
    pin, data = pin_on(source), source.dataset
    assert pins.is_comparable(pin, load_builtin("penguins").dataset)
    assert pins.is_comparable(pin, replace(data, features=data.features[1:], X=data.X[:, 1:]))
    for other in (
        replace(source, recipe=replace(source.recipe, seed=1)).dataset,
        replace(data, n_train=data.n_train - 1),
        replace(data, X=np.roll(data.X, 1, axis=0)),
        replace(data, y=None),
        load_builtin("demo").dataset,
    ):
        assert not pins.is_comparable(pin, other)


def test_all_methods_skips_what_is_pinned_and_keeps_the_users_settings(session):
    wanted = pins.unpinned_methods(session.document)
    assert [document.settings.method for document in wanted] == list(METHODS)
    assert [document.settings.n_estimators for document in wanted] == [12, 100, 100, 10, 50]
    pins.pin_current(session)
    *_, found = pins.run_all(pins.unpinned_methods(session.document))
    assert [pin.name for pin in found] == list(METHODS.values())[1:]


def test_a_method_that_refuses_does_not_stop_the_others(session, monkeypatch):
    monkeypatch.setattr("gbviz.training.store.MAX_MODEL_BYTES", 20_000)
    monkeypatch.setattr("gbviz.training.fit._YIELD_SECONDS", 0)
    boosting, forest, *_ = pins.unpinned_methods(session.document)
    results = pins.run_all([forest, boosting])
    assert [pin.name for pin in next(results)] == ["Gradient boosting"]
    with pytest.raises(GbvizError, match=r"^Random forest: These trees would take"):
        next(results)


def test_unfinished_runs_and_too_many_pins_are_refused(session):
    pin = pins.pin_of(session.run)
    for _ in range(pins.MAX_PINS):
        pins.add_pin(session, pin)
    with pytest.raises(GbvizError, match="At most 30"):
        pins.add_pin(session, pin)
    session.run = replace(session.run, finished=False)
    with pytest.raises(GbvizError, match="Let training finish"):
        pins.pin_current(session)


def test_a_previous_run_is_told_by_every_setting_that_differs():
    now = Document(load_builtin("demo"), Settings(max_depth=6))
    before = replace(now, settings=Settings(learning_rate=0.5))
    assert pins.describe_difference(before, now) == "depth 2, learning rate 0.5"
    assert pins.describe_difference(now.with_setting("method", "bagging"), now) == "bagging"
    assert pins.describe_difference(now, now) == ""
