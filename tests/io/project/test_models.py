import io
import json
from dataclasses import fields, replace
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gbviz.io.project.models import read_model, write_model
from gbviz.model.data.features import Feature
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble, HeldOutCurve
from gbviz.model.origin import Origin
from gbviz.model.predict import Combine
from gbviz.model.settings import Settings
from gbviz.model.tree import Nodes
from gbviz.utils.errors import GbvizError
from tests.io.importers.damage import damaged_bytes, damaged_json, opens_or_is_refused
from tests.model.test_validation import MODEL

FULL = replace(
    MODEL,
    features=(Feature("<b>âge", missing_range=(-np.inf, 1e-35)), MODEL.features[1]),
    target=Target("sold", ("no", "yes")),
    trees_per_round=2,
    combine=Combine.MEAN,
    link="logistic",
    link_scale=0.7,
    method="random_forest",
    loss="quantile",
    loss_parameter=0.1 + 0.2,
    settings=Settings(max_depth=None, max_features=1.0, learning_rate=1 / 3),
    origin=Origin("XGBoost", "Booster", strict=True, float32=True, default_stage=1),
    held_out=HeldOutCurve("out-of-bag", "RMSE", (float("nan"),)),
    edited_nodes=((0, 1, 1),),
    notes=("Stopped early.",),
)


def entries(ensemble):
    with ZipFile(io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        write_model(archive, "models/0/", ensemble)
        return {name: archive.read(name) for name in archive.namelist()}


def read(parts):
    with ZipFile(io.BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
        return read_model(archive, "models/0/")


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("model", [MODEL, FULL, MODEL.at_stage(0), MODEL.at_stage(1)])
def test_every_field_comes_back(model):
    back = read(entries(model))
    for field in fields(Ensemble):
        before, after = getattr(model, field.name), getattr(back, field.name)
        if isinstance(before, np.ndarray):
            assert_array_equal(after, before, strict=True)
        elif field.name != "trees":
            assert repr(after) == repr(before)
    assert_array_equal(back.trees.starts, model.trees.starts)
    for field in fields(Nodes):
        before, after = (getattr(m.trees.nodes, field.name) for m in (model, back))
        assert_array_equal(after, before, strict=True)


@pytest.mark.parametrize(
    "classes",
    [
        (False, True),
        (1, 2**70),
        (1.0, 2.5),
        ("1", 2),
        tuple(pd.date_range("2020-01-01", periods=2)),
    ],
)
def test_class_labels_keep_their_types(classes):
    back = read(entries(replace(FULL, target=Target("y", classes))))
    assert repr(back.target.classes) == repr(classes)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (npy(np.array([object()])), "wrong type"),
        (npy(np.zeros(10, np.int32)).replace(b"(10,), }" + b" " * 9, b"(10000000000,), }"), "size"),
        (npy(np.zeros(10, np.int32)), "leads back"),
        (None, "is missing"),
    ],
    ids=["pickle", "huge", "cycle", "absent"],
)
def test_a_bad_array_is_refused(data, problem):
    parts = entries(FULL) | {
        "models/0/left.npy": data,
        "models/0/right.npy": npy(np.ones(10, "i4")),
    }
    with pytest.raises(GbvizError, match=problem):
        read({name: part for name, part in parts.items() if part})


@settings(derandomize=True, deadline=None, max_examples=250)
@given(st.data())
def test_a_damaged_archive_opens_or_is_refused(data):
    parts = entries(FULL)
    if data.draw(st.booleans()):
        name = data.draw(st.sampled_from(sorted(parts)))
        parts[name] = data.draw(damaged_bytes(parts[name]))
    else:
        name = "models/0/model.json"
        parts[name] = data.draw(damaged_json(json.loads(parts[name])))
    opens_or_is_refused(lambda: read(parts))
