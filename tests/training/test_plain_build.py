"""The grower's two builds: that they agree, and what each compiles."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from gbviz.io.builtin import load_builtin
from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.training.methods import rounds
from tests.training.helpers import VARIANTS, assert_same, messy, smooth, trained

COUNT_SIGNATURES = """
import json, sys, numpy as np, gbviz
from gbviz.model.data.dataset import Dataset
from gbviz.training.methods.plain_build import compile_later_steps, in_plain_build
def counts(build):
    return {
        kernel.__name__: len(build(kernel).signatures)
        for name, module in list(sys.modules.items()) if name.startswith('gbviz.training')
        for kernel in vars(module).values()
        if hasattr(kernel, 'signatures') and 'GENERAL' not in kernel.__qualname__
    }
compile_later_steps(Dataset.from_arrays(np.eye(2), np.array([0.5, 1.5])))
gbviz.train([[0], [1]], [0.5, 1.5])
plain = counts(in_plain_build)
gbviz.train([[0], [1]], [0.5, 1.5], loss='huber')
print(json.dumps([plain, counts(lambda kernel: kernel)]))
"""


def numbers_of(data):
    """Without the category, which alone would call for the general build."""
    return Dataset(data.features[:-1], data.target, data.X[:, :-1].copy(), data.y, data.n_train)


@pytest.fixture
def check(monkeypatch):
    """Asserts that the build which is chosen grows what the general one does."""

    def check(data, edits=(), **chosen):
        as_chosen = trained(data, edits, **chosen)
        monkeypatch.setattr(rounds, "is_plain", lambda *_: False)
        assert_same(as_chosen, trained(data, edits, **chosen))

    return check


@pytest.mark.parametrize(
    ("classes", "chosen"),
    [
        *VARIANTS,
        (0, {"max_features": 2}),
        (0, {"max_depth": 8, "l2_regularization": 3.0, "subsample": 0.5}),
        (0, {"method": "extra_trees"}),
        (0, {"method": "adaboost"}),
        (3, {"method": "adaboost"}),
    ],
)
def test_the_builds_agree(classes, chosen, check):
    check(numbers_of(messy(400, classes)), **{"n_estimators": 12, **chosen})


def test_they_agree_on_categories(check):
    check(messy(), n_estimators=12)


@pytest.mark.parametrize("bins", [None, 64])
def test_they_agree_on_a_long_table(bins, check):
    check(smooth(12_000), n_estimators=12, max_bins=bins)


def test_they_agree_after_an_edit(check):
    data = numbers_of(messy())
    edit = Edit.at(trained(data, n_estimators=3), data, 1, 0, feature=3, threshold=np.pi / 10)
    check(data, (edit,), n_estimators=3)


def test_the_demo_and_its_sliders_need_only_the_plain_build(monkeypatch):
    monkeypatch.setattr(rounds, "_grow_trees", None)
    data = load_builtin("demo").dataset
    trained(data)
    trained(data, n_estimators=5, max_depth=None, min_samples_split=9, learning_rate=1.0)


@pytest.fixture(scope="module")
def signatures(tmp_path_factory):
    """How often each kernel is compiled from an empty cache, in the plain and the general build."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
    command = [sys.executable, "-c", COUNT_SIGNATURES]
    return json.loads(subprocess.check_output(command, env=environment))


def test_no_kernel_of_the_grower_compiles_twice(signatures):
    """Each integer literal that one kernel passes to another would add to the first launch."""
    plain, general = signatures
    assert plain["scan_cuts"] == general["scan_cuts"] == 1
    assert [name for name, count in plain.items() if count > 1] == []
    assert [name for name, count in general.items() if count > 1] == ["_first_difference"]


def test_the_plain_build_leaves_out_what_the_demo_never_calls(signatures):
    plain, general = signatures
    rare = ["draw_thresholds", "sort_categories", "_robust_centre", "_score_forced", "step_leaf"]
    rare += ["prune", "bound_values", "_constrained", "_step_others"]
    assert [(plain[name], general[name]) for name in rare] == [(0, 1)] * len(rare)
