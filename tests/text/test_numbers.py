import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.model.data.dataset import Dataset
from gbviz.model.settings import METHODS
from gbviz.text.numbers import date_text, fixed, number, ordinal
from gbviz.text.rules import method_noun, threshold_text


def read(text):
    return float(text.replace("−", "-").replace(",", ""))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.integers(0, 999), st.sampled_from([1e-9, 1, 1e12]), st.sampled_from([0, 1e9]), st.booleans()
)
def test_a_shown_threshold_separates_the_rows_as_the_real_one_does(seed, scale, offset, midpoint):
    x = np.sort(np.random.default_rng(seed).normal(offset, 1, 200) * scale)
    threshold = float((x[99] + x[100]) / 2 if midpoint else x[99])
    shown = read(threshold_text(Dataset.from_arrays(x[:, None], x), 0, threshold))
    np.testing.assert_array_equal(x <= shown, x <= threshold)


@settings(derandomize=True)
@given(st.floats(-1e99, 1e99).filter(lambda value: abs(value) > 1e-99))
def test_a_number_keeps_four_digits_at_any_scale(value):
    assert read(number(value)) == pytest.approx(value, rel=6e-4, abs=0)


def test_spelling():
    assert fixed(-0.00001, 4, signed=True) == "+0.0000"
    assert fixed(-123456.78, 0) == "−123,457"
    assert fixed(3.4931e-10, 13) == "3.493e−10"
    assert date_text(86_400 * 365) == "1971-01-01"


def test_a_midpoint_just_under_another_row_is_rounded_down():
    x = np.array([16.7, 16.8, 16.9])
    assert threshold_text(Dataset.from_arrays(x[:, None], x), 0, 16.7 / 2 + 16.9 / 2) == "16.7"


def test_methods_are_named_within_a_sentence():
    expected = ["gradient boosting", "random forest", "extra trees", "bagging", "AdaBoost"]
    assert list(map(method_noun, METHODS)) == expected


def test_ordinals():
    counts = [1, 2, 3, 4, 11, 12, 13, 21, 111, 1002]
    assert " ".join(map(ordinal, counts)) == "1st 2nd 3rd 4th 11th 12th 13th 21st 111th 1,002nd"
