from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest

from gbviz.text.answers import check_answer


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (-11.5, "-11.5|−11,50|– 11.5|-12|-11|-23/2|-11½|-11 1/2|= -11.5", "11.5|-11.4|-11.51|-10"),
        (2.25, "2|2.2|2.3|2.25|+2.250000|2.|225%", "2.0|2.24|3|2.251|7/3"),
        (2 / 3, "0.7|.67|0,667|2/3|⅔|67%|66.7 %|6.7e-1", "0.66|0.670|67|0|0.6667%"),
        (0.3, "0.3|0.30", "0|-0|0.0|0e5|0e999"),
        (0.004, "0.004|4e-3", "0|0.00"),
        (3e-17, "0|0.000|−0", "0.001"),
        (1250.0, "1,250|1250|1.250,0|1 250|1.25e3", "1,25|1251"),
        (1.25, "1,250", "1250"),
        (0.1 + 0.35, "0.4|0.5|0.45", "0.46"),
    ],
)
def test_an_answer_is_checked_to_the_digits_typed(answer, right, wrong):
    assert [text for text in right.split("|") if not check_answer(text, answer).is_right] == []
    assert [text for text in wrong.split("|") if check_answer(text, answer).is_right] == []


def test_any_rounding_is_right_and_its_neighbours_are_not():
    for answer in np.random.default_rng(0).normal(0, 50, 200):
        for unit in map(Decimal, ("0.1", "0.001", "0.000001")):
            rounded = Decimal(answer).quantize(unit, ROUND_HALF_UP)
            marks = [check_answer(str(rounded + k * unit), answer).is_right for k in (-1, 0, 1)]
            assert marks == [False, rounded != 0, False]


@pytest.mark.parametrize("text", ["", "−", "abc", "nan", "inf", "1e999", "1/0", "1.2.3", "9" * 999])
def test_other_text_is_no_attempt(text):
    marking = check_answer(text, 1.0)
    assert not marking.is_right
    assert not marking.is_attempt


def test_a_share_may_be_a_percentage_and_needs_a_digit():
    assert check_answer("67", 2 / 3, is_share=True).is_right
    assert check_answer("1", 1.0, is_share=True).is_right
    assert "more digits" in check_answer("1", 2 / 3, is_share=True).reason


def test_a_wrong_answer_gets_its_reason():
    def reason(text):
        return check_answer(text, -4.567, [(-9.134, "No rate.")], hint="Try leaf × rate.").reason

    assert reason("-9.1") == "No rate."
    assert "sign" in reason("4.57")
    assert "last digit" in reason("-4.56")
    assert reason("7") == "Not yet. Try leaf × rate."


def test_tiny_numbers_and_other_right_answers():
    assert not check_answer("0", 3e-15, scale=1e-14).is_right
    assert check_answer("0.334", 1 / 3, also=[0.334]).is_right
