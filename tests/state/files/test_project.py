import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.io.builtin import load_builtin
from gbviz.io.preparation import roles
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.project import container
from gbviz.state.document import Document
from gbviz.state.files.project import load_project, save_project
from gbviz.state.run import finished_run
from gbviz.utils.errors import CancelledError, GbvizError
from tests.places import FIXTURES
from tests.state.files.projects import full_project, pinned, shops

FORMAT_1 = FIXTURES / "format1.gbviz"
SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def entries(path=FORMAT_1):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


def with_manifest(path, change):
    parts = entries()
    manifest = json.loads(parts["gbviz.json"])
    change(manifest)
    return zipped(path, parts | {"gbviz.json": json.dumps(manifest)})


def test_everything_comes_back(tmp_path):
    document, model, focus = full_project()
    save_project(tmp_path / "p.gbviz", document, model, focus)
    loaded, loaded_model, loaded_focus = load_project(tmp_path / "p.gbviz")
    pd.testing.assert_frame_equal(loaded.source.table, document.source.table)
    assert loaded.source.recipe == document.source.recipe
    assert (loaded.settings, loaded.edits) == (document.settings, document.edits)
    assert loaded_model.edited_nodes == model.edited_nodes != ()
    np.testing.assert_array_equal(loaded_model.predict(shops()), model.predict(shops()))
    np.testing.assert_array_equal(loaded_focus.selection.mask, focus.selection.mask)
    np.testing.assert_array_equal(loaded_focus.typed, focus.typed)
    rest = {"typed": None, "selection": None}
    assert replace(loaded_focus, **rest) == replace(focus, **rest)
    for ours, theirs in zip(loaded.pins, document.pins, strict=True):
        assert (ours.name, ours.seconds) == (theirs.name, 0.25)
        np.testing.assert_array_equal(ours.model.predict(shops()), theirs.model.predict(shops()))
    assert loaded.pins[0].document.source is loaded.source
    assert loaded.pins[1].document.source.table is loaded.source.table
    assert loaded.pins[2].document.imported is loaded.pins[2].model


def test_equal_tables_are_stored_once(tmp_path):
    first, second = (Document(load_builtin("demo")).with_setting("n_estimators", 2) for _ in "ab")
    save_project(tmp_path / "p.gbviz", replace(first, pins=(pinned("other", second),)))
    stored = {name.split("/")[1] for name in entries(tmp_path / "p.gbviz") if "tables/" in name}
    assert stored == {"0", "1"}  # the training and the test table


def test_every_kind_of_column_gives_the_same_rows(tmp_path):
    days = pd.to_datetime(["2020-03-01 10:00", None, "2021-07-01 00:00", "1960-01-01 00:00"])
    table = pd.DataFrame(
        {
            "float32": np.float32([0.1, np.nan, np.inf, -0.0]),
            "big": [2**62 + 1, 3, 5, 5],
            "flag": [True, False, True, True],
            "nullable": pd.array([7, None, 3, 3], "Int64"),
            "nullable float": pd.array([0.1, None, 3, 3], "Float64"),
            "maybe": pd.array([True, None, False, True], "boolean"),
            "text": ["a\nb", None, "a\nb", "NaN"],
            "levels": pd.Categorical([3, 1, None, 3]),
            "bins": pd.cut([1, 1, 9, 9], 2),
            "mixed": pd.Series([1, "one", None, 1], dtype=object),
            "days": days,
            "zoned": days.tz_localize("Europe/Paris"),
            "dates": [date(2020, 1, 13), date(2020, 1, 14), None, date(2020, 1, 13)],
            "waits": pd.to_timedelta([1, 1, None, 3], "D"),
            "y": [1.5, 2.5, 3.5, 4.5],
        }
    )
    source = Source("odd", table, Recipe("y", test_share=0))
    save_project(tmp_path / "p.gbviz", Document(source))
    loaded = load_project(tmp_path / "p.gbviz")[0].source
    assert loaded.dataset.features == source.dataset.features
    np.testing.assert_array_equal(loaded.dataset.X, source.dataset.X)
    assert loaded.table["big"][0] == 2**62 + 1


def test_other_default_roles_do_not_change_a_project(monkeypatch):
    monkeypatch.setattr(roles, "_reason_to_ignore", lambda column: "")
    features = load_project(FORMAT_1)[0].source.dataset.features
    assert [feature.name for feature in features] == ["size", "town", "opened"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=container.FORMAT + 1), "newer gbviz"),
        (lambda m: m["document"].update(model=2), "does not belong to its data"),
        (lambda m: m["document"].update(source=-1), "damaged"),
        (lambda m: m["document"]["settings"].update(max_depth=999), "max_depth|Depth"),
        (lambda m: m["focus"].update(typed=[1.0, 99.0, 1.0]), "typed row"),
        (lambda m: m["tables"][0].update(rows=10**12), "may have up to"),
        (lambda m: m["tables"][0]["columns"][0].update(dtype="|O"), "damaged"),
    ],
)
def test_a_bad_manifest_is_refused_by_name(tmp_path, change, message):
    with pytest.raises(GbvizError, match=message):
        load_project(with_manifest(tmp_path / "p.gbviz", change))


def test_too_large_a_project_is_neither_opened_nor_written(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(GbvizError, match="unpacked"):
        load_project(FORMAT_1)
    with pytest.raises(GbvizError, match="unpacked"):
        save_project(tmp_path / "p.gbviz", Document(load_builtin("demo")))
    assert not list(tmp_path.iterdir())


def opens_or_is_refused(path):
    try:
        document, model, _ = load_project(path)
        finished_run(document, model)
    except GbvizError as error:
        assert len(str(error).splitlines()) == 1


@SEEDED
@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255), cut=st.booleans())
def test_damaged_bytes_open_or_are_refused(tmp_path_factory, place, byte, cut):
    data = bytearray(FORMAT_1.read_bytes())
    at = int(place * len(data))
    data[at : None if cut else at + 1] = [byte]
    path = tmp_path_factory.getbasetemp() / "bytes.gbviz"
    path.write_bytes(data)
    opens_or_is_refused(path)


def places(value):
    """(container, key) for everything in a JSON value."""
    keys = range(len(value)) if isinstance(value, list) else value
    for key in keys if isinstance(value, list | dict) else ():
        yield value, key
        yield from places(value[key])


@SEEDED
@given(
    place=st.randoms(use_true_random=False).map(lambda random: random.random()),
    value=st.sampled_from([None, -1, 0, 1, 10**30, 0.5, float("nan"), "", "town", [], {}, True]),
)
def test_a_changed_manifest_opens_or_is_refused(tmp_path_factory, place, value):
    def change(manifest):
        found = list(places(manifest))
        container, key = found[int(place * (len(found) - 1))]
        container[key] = value

    opens_or_is_refused(with_manifest(tmp_path_factory.getbasetemp() / "json.gbviz", change))


def test_each_missing_part_is_noticed(tmp_path):
    parts = entries()
    for name in [name for name in parts if not name.startswith(("models/1", "models/2"))]:
        rest = {other: data for other, data in parts.items() if other != name}
        with pytest.raises(GbvizError, match="damaged"):
            load_project(zipped(tmp_path / "p.gbviz", rest))


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "p.gbviz"
    path.write_bytes(FORMAT_1.read_bytes())
    yield path
    assert path.read_bytes() == FORMAT_1.read_bytes()


def test_cancelling_leaves_the_earlier_file(earlier):
    def cancel(share_done):
        if share_done > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        save_project(earlier, Document(load_builtin("demo")), progress=cancel)
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_read_only_folder_leaves_the_earlier_file(earlier, monkeypatch):
    def refuse(*_):  # permissions would not stop a superuser
        raise PermissionError(13, "Permission denied")

    document = Document(load_builtin("demo"))
    with monkeypatch.context() as patch, pytest.raises(GbvizError, match="Permission denied"):
        patch.setattr(Path, "open", refuse)
        save_project(earlier, document)


_FULL_THEN_KILLED = """
import os, resource, signal, sys
from gbviz.io.builtin import load_builtin
from gbviz.state.document import Document
from gbviz.state.files.project import save_project
document = Document(load_builtin("diabetes"))
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, -1))
try:
    save_project(sys.argv[1], document)
except ValueError as error:
    print(error, flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
kill = lambda share_done: share_done > 0.8 and os.kill(os.getpid(), signal.SIGKILL)
save_project(sys.argv[1], document, progress=kill)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits and signals")
def test_a_full_disk_or_a_kill_leaves_the_earlier_file(earlier):
    command = [sys.executable, "-c", _FULL_THEN_KILLED, earlier]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout == f"Cannot write {earlier}: File too large.\n"
    assert done.returncode == -9
