import csv

import numpy as np
import pandas as pd
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.io.export_rows import export_rows
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.tables import read_table
from gbviz.utils.errors import CancelledError, GbvizError


@pytest.mark.parametrize("sign", [1, -1])
def test_rows_come_back_exactly(tmp_path, sign):
    source, path = load_builtin("known_function", rows=5000), tmp_path / "rows.csv"
    dataset = source.dataset
    prediction = np.random.RandomState(0).randn(dataset.n_rows)
    export_rows(path, source, prediction, textbook_sign=sign < 0)
    table = read_table(path)
    np.testing.assert_array_equal(table.iloc[:, :8], dataset.X)
    np.testing.assert_array_equal(table["prediction"], prediction)
    np.testing.assert_array_equal(table["residual"], sign * (prediction - dataset.y))
    assert table["split"].tolist() == ["train"] * 5000 + ["test"] * 1250


def test_text_stays_text_and_columns_keep_their_names(tmp_path):
    table = pd.DataFrame({"=a": ["=1+1", " @x"], "split": [-1.5, 2], "y": ["+A1", "-1"]})
    source, path = Source("t", table, Recipe("y", test_share=0)), tmp_path / "rows.csv"
    export_rows(path, source, np.array([[0.75, 0.25], [0.875, 0.125]]))
    header, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    assert header[:5] == ["'=a", "split", "y", "split (gbviz)", "prediction"]
    assert header[5:] == ["probability +A1", "probability -1", "residual"]
    assert rows == [
        ["'=1+1", "-1.5", "'+A1", "train", "'+A1", "0.75", "0.25", "-0.25"],
        ["' @x", "2.0", "-1", "train", "'+A1", "0.875", "0.125", "-0.875"],
    ]


def test_a_cancelled_or_refused_export_keeps_the_earlier_file(tmp_path):
    def cancel(share):
        raise CancelledError

    source, path = load_builtin("demo"), tmp_path / "rows.csv"
    path.write_text("earlier")
    with pytest.raises(CancelledError):
        export_rows(path, source, np.zeros(240), progress=cancel)
    with pytest.raises(GbvizError, match="shape"):
        export_rows(path, source, np.zeros(3))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
