"""Weights, offsets and constraints in projects, in saved models, and in `gbviz.show`."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

import gbviz
from gbviz.model.predict import raw_scores
from gbviz.state.files.opening import open_file, open_objects
from gbviz.state.files.project import load_project, save_project
from gbviz.state.files.sharing import for_others
from gbviz.state.run import finished_run
from gbviz.utils.errors import GbvizError
from tests.state.files.projects import policies, weighted_project

ROWS = policies()
FEATURES = ["age", "power", "region", "log_years"]
SETTINGS = {"n_estimators": 4, "loss": "poisson", "monotonic_cst": {"age": -1}}


@pytest.fixture(scope="module")
def model():
    X = ROWS[[*FEATURES, "policies"]]
    return gbviz.train(X, ROWS.claims, sample_weight="policies", offset="log_years", **SETTINGS)


def test_a_copy_for_others_keeps_the_weight_and_the_offset_and_gives_the_same_model(tmp_path):
    document, model, _ = weighted_project()
    save_project(tmp_path / "copy.gbviz", for_others(document))
    copy = load_project(tmp_path / "copy.gbviz")[0]
    assert list(copy.source.table) == [name for name in ROWS if name != "region"]
    assert (copy.settings, len(copy.edits), len(copy.pins)) == (document.settings, 1, 1)
    data = copy.source.dataset
    np.testing.assert_array_equal(data.weights, document.source.dataset.weights)
    np.testing.assert_array_equal(
        raw_scores(finished_run(copy).model, data.X), raw_scores(model, data.X)
    )


def test_a_saved_model_comes_back_whole_and_holds_no_rows(model, tmp_path):
    for saved in (model, model.at_stage(2)):  # the second replaces the first
        saved.save(tmp_path / "m.gbviz")
        loaded = gbviz.load_model(tmp_path / "m.gbviz")
        np.testing.assert_array_equal(loaded.predict(ROWS), saved.predict(ROWS))
        assert loaded.trees.nodes.n_nodes == sum(tree.n_nodes for tree in saved.trees)
    assert (loaded.settings, loaded.weight_name) == (model.settings, "policies")
    names = zipfile.ZipFile(tmp_path / "m.gbviz").namelist()
    assert [name for name in names if not name.startswith("model/")] == ["gbviz.json"]
    assert [file.name for file in tmp_path.iterdir()] == ["m.gbviz"]


def test_another_librarys_model_can_be_saved_and_given_weighted_rows(tmp_path):
    X = ROWS[["age", "power"]]
    fitted = GradientBoostingRegressor(n_estimators=3).fit(X, ROWS.claims)
    gbviz.load_model(fitted).save(str(tmp_path / "m"))
    np.testing.assert_allclose(gbviz.load_model(tmp_path / "m").predict(X), fitted.predict(X))
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    files = {"file": tmp_path / "m", "data": tmp_path / "rows.csv", "target": "claims"}
    document = open_file(**files, weight="policies").document
    assert document.source.dataset.weights.tolist() == ROWS.policies.tolist()
    assert open_file(**files, offset="log_years").document.source.dataset.is_unsettled
    gbviz.train(X, ROWS.claims, task="regression", n_estimators=3).save(tmp_path / "m")
    with pytest.raises(GbvizError, match="cannot be the offset: the finished model has none"):
        open_file(**files, offset="log_years")


def test_saving_a_model_replaces_no_other_kind_of_file(model, tmp_path):
    save_project(tmp_path / "work.gbviz", *weighted_project())
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    for file in tmp_path.iterdir():
        before = file.read_bytes()
        with pytest.raises(GbvizError, match="exists, and is not a saved model"):
            model.save(file)
        assert file.read_bytes() == before
    with pytest.raises(GbvizError, match="its folder does not exist"):
        model.save(tmp_path / "nowhere" / "m.gbviz")


def test_a_damaged_saved_model_is_refused(model, tmp_path):
    model.save(file := tmp_path / "m.gbviz")
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(GbvizError, match="is damaged"):
        gbviz.load_model(file)


@pytest.mark.parametrize(
    ("columns", "sample_weight"),
    [(list(ROWS), None), (list(ROWS), "policies"), (FEATURES, ROWS.policies.to_numpy())],
)
def test_on_its_own_rows_and_weights_a_model_keeps_its_settings(
    model, columns, sample_weight, tmp_path
):
    document = open_objects(model, ROWS[columns], ROWS.claims, sample_weight).document
    assert (document.imported, document.settings) == (None, model.settings)
    save_project(tmp_path / "p.gbviz", for_others(document))
    again = gbviz.load_model(tmp_path / "p.gbviz")
    np.testing.assert_array_equal(again.predict(ROWS), model.predict(ROWS))


@pytest.mark.parametrize(
    ("X", "sample_weight", "said"),
    [
        (ROWS[FEATURES], None, "trained with weights, which these rows lack"),
        (ROWS.assign(policies=np.nan), None, "The weights are not used"),
        (ROWS, ROWS.policies * 2, "not trained on just these rows"),
        (ROWS, ROWS.policies.to_numpy()[::-1], "not trained on just these rows"),
    ],
)
def test_without_its_weights_a_model_is_shown_as_it_stands(model, X, sample_weight, said):
    opened = open_objects(model, X, ROWS.claims, sample_weight)
    assert (opened.document.imported.settings, opened.model.settings) == (None, None)
    assert said in opened.message


def test_a_model_of_arrays_keeps_its_constraints_under_a_tables_names():
    X = ROWS[["age", "power"]]
    model = gbviz.train(X.to_numpy(), ROWS.claims, **SETTINGS | {"monotonic_cst": [-1, 0]})
    document = open_objects(model, X, ROWS.claims).document
    assert document.settings == replace(model.settings, monotonic_cst={"age": -1})
    assert document.imported is None


def test_show_trains_with_weights():
    data = open_objects(
        None, ROWS[["age", "policies"]], ROWS.power, "policies"
    ).document.source.dataset
    assert ([feature.name for feature in data.features], data.weight_name) == (["age"], "policies")
    with pytest.raises(GbvizError, match="negative in row 0"):
        open_objects(None, ROWS[["age"]], ROWS.power, -ROWS.age)
