"""Whatever is saved opens again, with the same rows for the model."""

import zipfile
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dateutil import tz

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.predict import raw_scores
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.files.opening import open_objects
from gbviz.state.files.project import load_project, save_project
from gbviz.training.fit import fit_all
from gbviz.utils.errors import GbvizError

TIMES = pd.to_datetime(["2020-01-01 10:00", None, "2021-07-01 00:30", "1960-01-01 00:00"])
ZONES = [
    "dateutil/Europe/Paris",
    "America/St_Johns",
    tz.tzutc(),
    tz.tzlocal(),
    tz.tzoffset("odd", 20_700),
    timezone(timedelta(hours=-3), "named"),
]
CELLS = [
    [(1, 2), (1, 2.0), None, ("a", None)],
    [frozenset("a"), b"\xff", 2j, UUID(int=1)],
    [Decimal("0.1"), Decimal("1E+3"), None, Decimal("-7.25")],
    [Fraction(1, 3), Fraction(2), None, 1],
    [1, "1", True, 1.5],
    [10**30, 10**30 + 1, None, -1],
    [np.float32(0.1), np.int8(3), np.bool_(True), np.str_("a")],
    [np.datetime64("2020-01-13"), np.timedelta64(3, "ns"), None, np.longdouble(0.1)],
    [date(2020, 1, 13), date(1, 1, 1), None, date(2020, 1, 2)],
    [time(1, 2), time(3, 4, 5), None, time(0)],
    [datetime(2020, 1, 13, tzinfo=UTC), TIMES.tz_localize("Asia/Tokyo")[0], None, pd.NaT],
    ["\U0001f600", "\x00", "", " a "],
    [float("inf"), pd.NA, float("nan"), "nan"],
]
ARROW = [
    pa.array([2**60 + 1, 2, None, 3]),
    pa.array([0.1, 2, None, 3]),
    pa.array([0.1, 2, None, 3], pa.float32()),
    pa.array([True, False, None, True]),
    pa.array(["a", "b", None, "1"]),
    pa.array(["a", "b", None, "1"]).dictionary_encode(),
    pa.array(CELLS[2]),
    pa.array([date(2020, 1, 13), date(1999, 1, 1), None, date(2020, 1, 2)]),
    pa.array(TIMES),
    pa.array(TIMES.tz_localize("Asia/Tokyo")),
    pa.array(TIMES - TIMES[0]),
]
COLUMNS = [
    *(pd.Series(TIMES.tz_localize("UTC").tz_convert(zone)) for zone in ZONES),
    *(pd.Series(cells, dtype=object) for cells in CELLS),
    *(pd.Series(pd.arrays.ArrowExtensionArray(array)) for array in ARROW),
    *(pd.Series([1, 0, None, 3], dtype=kind) for kind in ("Int8", "UInt64", "Float32", "float16")),
    pd.Series([0.1, 0, np.nan, 3], dtype="Sparse[float64]"),
    pd.Series(["a", "b", None, "1"], dtype="string"),
    pd.Series(pd.interval_range(0, 4)),
    pd.Series(TIMES.to_period("M")),
    pd.Series(TIMES - TIMES[0]),
    *(
        pd.Series(pd.Categorical(cells))
        for cells in (TIMES, [(1, 2), (3,), None, (3,)], [2, 10] * 2)
    ),
]


def assert_opens_alike(path, document):
    data = document.source.dataset
    model = fit_all(data, Settings.of(document.task, n_estimators=2))
    save_project(path, document, model)
    loaded, loaded_model, _ = load_project(path)
    assert loaded.source.dataset.features == data.features
    np.testing.assert_array_equal(loaded.source.dataset.X, data.X)
    np.testing.assert_array_equal(loaded.source.dataset.y, data.y)
    np.testing.assert_array_equal(raw_scores(loaded_model, data.X), raw_scores(model, data.X))


@pytest.mark.parametrize("index", range(len(COLUMNS)))
def test_a_shown_frame_opens_in_every_role(tmp_path, index):
    random, saved = np.random.RandomState(index), 0
    choices = [{"roles": {"odd": role}} for role in ("number", "category", "date", "ignored")]
    for choice in [{}, {"target": "odd"}, {"split_by": "odd"}, *choices]:
        for rows in ([0, 1, 2, 3], random.randint(0, 4, 3)):
            X = pd.DataFrame({"odd": COLUMNS[index].iloc[np.tile(rows, 4)].reset_index(drop=True)})
            X["x"] = random.rand(len(X))
            try:
                source = open_objects(None, X, random.rand(len(X))).document.source
                source = replace(source, recipe=replace(source.recipe, **choice))
                fit_all(source.dataset, Settings.of(source.dataset.target.task, n_estimators=1))
            except GbvizError:
                continue  # the window would refuse this use of the column
            assert_opens_alike(tmp_path / "odd.gbviz", Document(source))
            saved += 1
    assert saved >= 2


@pytest.mark.parametrize(
    ("cells", "message"), [([1j, 2], "complex numbers"), (["\ud800", "a"], "not valid Unicode")]
)
def test_what_no_project_could_hold_is_refused_when_shown(cells, message):
    with pytest.raises(GbvizError, match=message):
        open_objects(None, pd.DataFrame({"a": cells}, dtype=object), [1.5, 2])


@pytest.mark.parametrize(
    ("zone", "clock"),
    [
        ("dateutil/Europe/Paris", ["11:00:00+01:00", "02:30:00+02:00", "01:00:00+01:00"]),
        (tz.tzoffset("odd", 20_700), ["15:45:00+05:45", "06:15:00+05:45", "05:45:00+05:45"]),
    ],
)
def test_times_keep_their_clock_and_name_no_path(tmp_path, zone, clock):
    table = pd.DataFrame({"at": TIMES.tz_localize("UTC").tz_convert(zone), "y": [1.5, 2, 3, 4]})
    save_project(tmp_path / "p.gbviz", Document(Source("t", table, Recipe("y"))))
    loaded = load_project(tmp_path / "p.gbviz")[0].source.table
    assert [str(time)[11:] for time in loaded["at"].dropna()] == clock
    assert loaded["at"].dt.tz_convert(None).equals(pd.Series(TIMES))
    assert b"zoneinfo" not in zipfile.ZipFile(tmp_path / "p.gbviz").read("gbviz.json")


def test_a_small_file_of_endlessly_repeated_text_is_refused_unread(tmp_path):
    path, table = tmp_path / "p.gbviz", pd.DataFrame({"a": ["x", "y"], "y": [1.5, 2]})
    save_project(path, Document(Source("t", table, Recipe("y"))))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part in range(300):
            archive.writestr(f"tables/1/{part}", b"x" * 2**20)
    with pytest.raises(GbvizError, match="256 MB of repeated text"):
        load_project(path)


@pytest.mark.parametrize("kind", [object, "category"])
def test_repeated_text_is_saved_so_that_it_opens(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("gbviz.io.project.container.MAX_REPEATED_BYTES", 2**20)
    table = pd.DataFrame({"a": pd.Series(["x" * 2**15, "y" * 2**15] * 600, dtype=kind), "y": 1.5})
    assert_opens_alike(tmp_path / "p.gbviz", Document(Source("t", table, Recipe("y"))))
