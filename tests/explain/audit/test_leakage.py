"""A note on a leak must be true of the rows that it speaks of."""

import re

import numpy as np
import pandas as pd
import pytest

from gbviz.model.data.dataset import Dataset
from gbviz.text.audit import leak_warning
from tests.places import FAULTS


def warning(X, y):
    return leak_warning(Dataset.from_arrays(X, y, "regression"))


def features(seed, rows=400):
    return pd.DataFrame(np.random.default_rng(seed).random((rows, 4)), columns=list("abcd"))


def test_a_feature_that_only_parts_the_middle_values_is_no_leak():
    table = pd.read_csv(FAULTS / "no_leak.csv")
    X, y = table.drop(columns="target"), table.target
    assert warning(X, y) == ""
    assert warning(X.assign(copy=-y), y).startswith("copy alone explains 9")


TARGETS = {
    "steps": lambda X: 100 * (X.a > 0.5) + 50 * (X.b > 0.5),
    "negative steps": lambda X: 3 * (X.a > 0.5) + 1 * (X.b > 0.5) - 1,
    "mostly zero": lambda X: (X.a > 0.7) * (1 + X.b),
    "zero or large": lambda X: (X.a > 0.3) * (1000 + X.b),
    "floor and cap": lambda X: X.b.where(X.a > 0.3, 0).where(X.c > 0.3, 1),
}


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("seed", range(3))
def test_a_target_that_needs_two_features_has_no_leak(kind, seed):
    X = features(seed)
    assert warning(X.assign(flag=X.b > 0.5), TARGETS[kind](X)) == ""


@pytest.mark.parametrize("kind", TARGETS)
def test_a_copy_of_such_a_target_is_found(kind):
    X = features(0)
    y = TARGETS[kind](X)
    assert "copy alone explains" in warning(X.assign(copy=2 * y), y)


@pytest.mark.parametrize("seed", range(5))
def test_leaks_of_skewed_and_capped_targets_are_found(seed):
    X = features(seed, 2000)
    skewed = np.exp(np.random.default_rng(seed).normal(size=2000))
    assert warning(X.assign(log=np.log(skewed)), skewed).startswith("log alone explains")
    assert warning(X, (2 * X.a + X.b).clip(upper=2.5)).startswith("y ≈ 2 × a + b")


@pytest.mark.parametrize("marker", [-1, 9999])
def test_rows_that_are_set_aside_are_named(marker):
    X = features(0)
    text = warning(X, (100 * X.a).where(X.b > 0.1, marker).rename("y"))
    assert re.match(f"a alone explains .* of y where that is not −?{abs(marker)}:", text)
