import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.tables import NOTES
from gbviz.model.edits import Edit
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.files.joining.attach_data import join
from gbviz.state.files.project import load_project, save_project
from gbviz.state.files.sharing import for_others, pins_on_other_tables
from gbviz.state.run import finished_run
from tests.state.files.projects import pinned, shops

FEW = Settings(n_estimators=3)


def everything_in(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def private_shops():
    table = shops().assign(owner=[f"SECRET {n % 7}" for n in range(60)])
    table.attrs[NOTES] = ("Skipped line 1: SECRET title",)
    return table


@pytest.mark.parametrize(
    ("recipe", "has_test_table"),
    [
        ({}, False),
        ({}, True),
        ({"split": "group", "split_by": "owner", "missing_markers": ("1", "2")}, False),
        ({"split": "time", "split_by": "id"}, False),
        ({"split": "time", "split_by": "opened"}, False),
    ],
)
def test_a_copy_for_others_trains_alike_without_what_was_left_out(tmp_path, recipe, has_test_table):
    recipe = Recipe("sales", roles={"owner": "ignored"}, **recipe)
    tested = private_shops().assign(extra="SECRET") if has_test_table else None
    source = Source(
        "shops.csv", private_shops(), recipe, tested, written=private_shops()[["owner"]]
    )
    plain = Document(source, FEW)
    with_owner = Document(replace(source, recipe=replace(recipe, roles={})), FEW)
    elsewhere = Document(replace(source, table=private_shops().iloc[:40], written=None), FEW)
    pins = pinned("plain", plain), pinned("owner", with_owner), pinned("elsewhere", elsewhere)
    edit = Edit.at(pins[0].model, source.dataset, 1, 0, feature=0, threshold=3.0)
    document = replace(plain, edits=(edit,), pins=pins)
    model = finished_run(document).model
    save_project(tmp_path / "p.gbviz", for_others(document), model)
    assert b"SECRET" not in everything_in(tmp_path / "p.gbviz")
    copy = load_project(tmp_path / "p.gbviz")[0]
    assert set(copy.source.table) - {recipe.split_by} <= {"size", "town", "opened", "sales"}
    assert [pin.name for pin in copy.pins] == ["plain"]
    np.testing.assert_array_equal(copy.source.table_rows, source.table_rows)
    np.testing.assert_array_equal(finished_run(copy).model.predict(shops()), model.predict(shops()))


def test_a_finished_models_copy_has_its_features_and_target():
    model = pinned("", Document(Source("", shops()[["size", "sales"]], Recipe("sales")), FEW)).model
    document = join(model, Source("rows", private_shops(), Recipe("sales", test_share=0))).document
    copy = for_others(document).source
    assert list(copy.table) == ["size", "sales"]
    np.testing.assert_array_equal(copy.dataset.X, document.source.dataset.X)


def test_pins_are_grouped_by_the_rows_that_they_would_bring():
    def on(table, test_table=None):
        return Document(Source("t", table, Recipe("sales"), test_table), FEW)

    documents = {
        "read again": on(shops()),
        "shorter": on(shops(30)),
        "own test rows": on(shops(), shops(20)),
        "shorter again": on(shops(30)),
    }
    pins = tuple(pinned(*item) for item in documents.items())
    shown = replace(on(pd.DataFrame(shops())), pins=pins)
    names = [[pin.name for pin in group] for group in pins_on_other_tables(shown)]
    assert names == [["shorter", "shorter again"], ["own test rows"]]
    assert pins_on_other_tables(shown, [documents["shorter"].source]) == [[pins[2]]]


def test_a_copy_has_no_edit_that_names_a_column_left_out(tmp_path):
    source = Source("shops.csv", private_shops(), Recipe("sales"))
    model, data = pinned("", Document(source, FEW)).model, source.dataset
    owner = [feature.name for feature in data.features].index("owner")
    edits = Edit.at(model, data, 0, 0, owner, categories=[1]), Edit.at(model, data, 0, 0, 0, 3.0)
    document = Document(source.leaving_out(["owner"]), FEW, edits)
    document = replace(document, pins=(pinned("same", document),))
    save_project(tmp_path / "p.gbviz", for_others(document), finished_run(document).model)
    assert not re.search(b"SECRET|owner", everything_in(tmp_path / "p.gbviz"))
    assert load_project(tmp_path / "p.gbviz")[0].edits == edits[1:]
