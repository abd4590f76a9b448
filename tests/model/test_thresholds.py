import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gbviz.model.origin import Origin, exact_thresholds, shown_threshold

LARGEST = float(np.finfo(np.float32).max)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("float32", [False, True])
@settings(derandomize=True, deadline=None)
@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
@example(0.0)
@example(LARGEST)
@example(-LARGEST)
def test_the_threshold_is_the_last_value_that_goes_left(strict, float32, threshold):
    origin = Origin("any", strict=strict, float32=float32)
    exact = exact_thresholds(origin, np.array([threshold]))[0]
    with np.errstate(over="ignore"):
        x = np.array([exact, np.nextafter(exact, np.inf)], np.float32 if float32 else np.float64)
    assert list(x < threshold if strict else x <= threshold) == [True, False]
    shown = shown_threshold(origin, exact)
    assert shown == threshold
    assert isinstance(shown, np.float32) == float32


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e38, 1e38))
def test_float32_rows_against_a_float64_threshold(threshold):
    exact = exact_thresholds(Origin("any", float32=True), np.array([threshold]))[0]
    assert float(np.float32(exact)) <= threshold < float(np.float32(np.nextafter(exact, np.inf)))


def test_decimal_text_means_the_nearest_float32():
    origin = Origin("XGBoost", strict=True, float32=True)
    exact = exact_thresholds(origin, np.array([0.1, 0.7]))
    assert [str(shown_threshold(origin, threshold)) for threshold in exact] == ["0.1", "0.7"]


def test_infinity_sends_every_number_left():
    assert exact_thresholds(Origin("any", float32=True), np.array([np.inf]))[0] == np.inf


def test_our_own_threshold_is_shown_as_it_is():
    assert shown_threshold(None, 0.1) == 0.1
