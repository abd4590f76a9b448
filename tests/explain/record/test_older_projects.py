"""Projects that were saved before rows were checked."""

from dataclasses import replace

import numpy as np

from gbviz.state.files.opening import open_file, open_objects
from gbviz.state.files.project import save_project
from tests.explain.record.models import estimator, rows


def reopened(fitted, X, y, path):
    document = open_objects(fitted, X, np.log(y)).document
    source = document.source
    source = replace(source, table=source.table.assign(y=y), check=None)
    save_project(path, replace(document, source=source), document.imported)
    return open_file(path)


def test_a_log_target_is_found_and_a_misfit_gets_no_scores(tmp_path):
    X, signal, _ = rows(0, 500)
    y = np.exp(signal + 8)
    fitted = estimator("xgboost", "number").fit(X, np.log(y))
    opened = reopened(fitted, X, y, tmp_path / "a.gbviz")
    assert "the target was log(y)" in opened.message
    np.testing.assert_allclose(opened.model.predict(X), np.exp(fitted.predict(X)), rtol=1e-4)
    opened = reopened(fitted, X.assign(a=X.a * 10 + 5), y, tmp_path / "b.gbviz")
    assert opened.document.source.dataset.is_unsettled
