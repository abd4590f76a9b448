"""Shortened text keeps what differs between names, and never holds part of a number."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbviz.text.numbers import ends_text, fixed, number
from gbviz.text.shortening import Names

SURVEY = [
    "customer_satisfaction_survey_question_1",
    "customer_satisfaction_survey_question_12",
    "customer_satisfaction_survey_overall",
    "customer_lifetime_value_in_euros_2023",
    "customer_lifetime_value_in_euros_2024",
    "sensor_front_left_temperature_celsius",
    "sensor_front_right_temperature_celsius",
    "sensor_rear_left_temperature_celsius",
]
SIZES = st.floats(-1e30, 1e30).filter(lambda value: abs(value) > 1e-30)


def within(length):
    return lambda line: len(line) <= length


def read(text):
    return float(text.replace("−", "-").replace(",", ""))


@pytest.mark.parametrize("length", range(10, 44, 3))
def test_names_with_the_same_start_stay_apart(length):
    short = [Names(SURVEY).shortened(name, within(length)) for name in SURVEY]
    assert len(set(short)) == len(SURVEY)
    assert max(map(len, short)) <= length


def test_the_name_gives_way_before_the_threshold():
    short = Names(SURVEY).shortened(f"{SURVEY[6]} ≤ 6.9057e−10", within(26))
    assert short.endswith(" ≤ 6.9057e−10") and "right" in short


@settings(derandomize=True, max_examples=200)
@given(SIZES, st.integers(1, 20))
def test_a_lone_number_is_rounded_and_never_cut(value, length):
    short = Names().shortened(number(value, 9), within(length))
    assert len(short) <= length
    if length >= 6 or short != "…":
        assert read(short) == pytest.approx(value, rel=0.51)
    if length >= 11:
        assert read(short) == pytest.approx(value, rel=1e-3)


@settings(derandomize=True, max_examples=200)
@given(SIZES, SIZES, st.integers(1, 50))
def test_a_number_in_a_sentence_stays_or_goes_whole(first, second, length):
    numbers = [number(first), number(second)]
    short = Names().shortened("from {} to {} in all".format(*numbers), within(length))
    assert set(re.findall(r"[−\d][−\d.,e]*", short)) <= set(numbers)


def test_spelling_of_huge_and_close_numbers():
    assert fixed(2.0123456e10, -7) == "2.012e10"
    assert [*map(read, ends_text(1e9 + 1, 1e9 + 3, 2))] == [1e9 + 1, 1e9 + 3]
