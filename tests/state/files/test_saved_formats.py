"""Projects that earlier versions saved keep their rows, split, task and predictions."""

import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from gbviz.model.data.holdout import HoldoutSplit, SplitKind
from gbviz.model.predict import raw_scores
from gbviz.model.settings import Settings
from gbviz.state.files.models import load_model
from gbviz.state.files.project import load_project, save_project
from gbviz.state.run import finished_run
from tests.places import FIXTURES
from tests.state.files.projects import policies, shops


def opened_and_resaved(name, folder):
    first = load_project(FIXTURES / "projects" / name)
    save_project(folder / "again.gbviz", *first)
    return first, load_project(folder / "again.gbviz")


@pytest.mark.parametrize("version", [1, 2])
def test_every_part_of_each_format_opens(version):
    document, model, focus = load_project(FIXTURES / f"format{version}.gbviz")
    pd.testing.assert_frame_equal(document.source.table, shops(), check_dtype=False)
    assert [pin.name for pin in document.pins[:3]] == ["plain", "towns", "imported"]
    assert (focus.stage, focus.node, focus.tab, focus.selection.count) == (3, 2, "Splits", 15)
    assert (model.trees[1].feature[0], model.trees[1].threshold[0]) == (0, 2.0)
    # The stored trees belong to the stored rows, split as they were.
    for kept, stored in [(document, model), *((pin.document, pin.model) for pin in document.pins)]:
        X = kept.source.dataset.X
        np.testing.assert_allclose(
            raw_scores(stored, X), raw_scores(finished_run(kept).model, X), rtol=1e-12
        )


def test_format_2_keeps_a_split_by_time_and_cells_as_written():
    source = load_project(FIXTURES / "format2.gbviz")[0].pins[-1].document.source
    assert source.split == HoldoutSplit(SplitKind.TIME, "when")
    assert source.table_rows[source.dataset.test].tolist() == list(range(48, 60))
    assert source.written["when"][0] == "2020-01-01T10:00+01:00"


def test_format_3_keeps_weights_an_offset_constraints_and_class_weights():
    document, model, _ = load_project(FIXTURES / "format3.gbviz")
    source, settings, (pin,) = document.source, document.settings, document.pins
    pd.testing.assert_frame_equal(source.table, policies(), check_dtype=False)
    assert source.dataset.weights.tolist() == source.cells()["policies"].tolist()
    assert (settings.class_weight, settings.monotonic_cst) == ((("yes", 2.5),), (("age", -1),))
    assert (model.weight_name, model.offset, model.constraints) == ("policies", 3, (-1, 0, 0, 0))
    assert (model.edited_nodes, pin.model.loss, pin.model.offset) == (((0, 1, 0),), "poisson", 3)
    for kept, stored in (document, model), (pin.document, pin.model):
        X = kept.source.dataset.X
        np.testing.assert_allclose(
            raw_scores(stored, X), raw_scores(finished_run(kept).model, X), rtol=1e-9
        )


def test_a_model_saved_in_format_3_opens():
    saved = load_model(FIXTURES / "projects" / "saved_model.gbviz")
    pinned = load_project(FIXTURES / "format3.gbviz")[0].pins[0].model
    np.testing.assert_array_equal(saved.predict(policies()), pinned.predict(policies()))


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_formats_have_no_weights_offsets_or_constraints_and_save_as_3(version, tmp_path):
    for document, model, _ in opened_and_resaved(f"../format{version}.gbviz", tmp_path):
        for data in (source.dataset for source in document.sources):
            assert (data.weights, data.offset) == (None, None)
        for each in (model, *(pin.model for pin in document.pins)):
            assert (each.weight_name, each.offset, each.constraints) == (None, None, ())
        assert document.settings == Settings(n_estimators=5, learning_rate=0.5)
    assert json.loads(ZipFile(tmp_path / "again.gbviz").read("gbviz.json"))["format"] == 3


def test_format_1_keeps_a_random_split_of_days_and_a_regression_on_grades(tmp_path):
    for document, model, _ in opened_and_resaved("days_and_grades.gbviz", tmp_path):
        source, data = document.source, document.source.dataset
        assert source.table_rows[data.test].tolist() == [
            2,
            4,
            10,
            11,
            22,
            26,
            28,
            34,
            35,
            40,
            58,
            59,
        ]
        assert document.task == "regression"
        for each in (model, finished_run(document).model):
            assert raw_scores(each, data.X).sum() == pytest.approx(217.12076209174924, rel=1e-12)


def test_format_1_keeps_the_test_share_of_an_imported_model(tmp_path):
    for document, model, _ in opened_and_resaved("imported_with_test_share.gbviz", tmp_path):
        source, data = document.source, document.source.dataset
        assert (data.n_test, source.table_rows[-5:].tolist()) == (30, [107, 114, 121, 126, 134])
        assert raw_scores(model, data.X).sum() == pytest.approx(567.1350006991997, rel=1e-12)
