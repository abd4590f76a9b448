"""Choosing digits, so that a sum or a division is true as it is printed."""

from collections.abc import Callable, Sequence

from gbviz.text.numbers import compact, decimals_for, fixed, plain

_MOST_EXTRA_DECIMALS = 5
_MOST_DIGITS = 15


def decimals_of_sum(largest: float, total: float, digits: int = 5) -> int:
    """For terms up to the `largest`, with more where the total is small beside them."""
    decimals = decimals_for(largest, digits)
    return min(max(decimals, decimals_for(total, 3) if total else decimals), decimals + 5)


def rounded_sum(
    terms: Sequence[float], total: float, decimals: int
) -> tuple[list[float], float, int]:
    """The terms and their total, rounded to the fewest decimals at which they add up.

    If none will do, the total is that of the rounded terms.
    """
    for more in (*range(decimals, decimals + _MOST_EXTRA_DECIMALS + 1), decimals):
        rounded = [round(float(term), more) for term in terms]
        if abs(sum(rounded) - round(float(total), more)) < 0.5 * 10.0**-more:
            break
    return rounded, round(sum(rounded), more), more


def rounded_text(value: float, decimals: int) -> str:
    """As `fixed`, but a huge number gets no zeros that would pass for digits."""
    value = round(float(value), decimals)
    if decimals >= 0 or not value:
        return fixed(value, decimals)
    places = decimals + int(f"{value:.15e}".partition("e")[2])
    return f"{value:.{places}e}".replace("e+0", "e").replace("e+", "e").replace("-", "−")


def sum_text(terms: Sequence[float], signs: str, total: float, decimals: int) -> str:
    """From `rounded_sum`. `signs` has the + or − that stands before each term but the first."""
    first, *others = (rounded_text(abs(term), decimals) for term in terms)
    tail = "".join(f" {sign} {text}" for sign, text in zip(signs, others, strict=True))
    return f"{first}{tail} = {rounded_text(total, decimals)}"


def operand(value: float, digits: int) -> str:
    """A number without idle zeros, such as a count of rows."""
    mantissa, e, exponent = compact(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def operands(
    values: Sequence[float], answer_of: Callable[..., str], answer: str, digits: int = 4
) -> list[str]:
    """The values, with the fewest digits from which a reader gets this very answer."""
    for more in (*range(digits, _MOST_DIGITS + 1), digits):
        texts = [operand(value, more) for value in values]
        if answer_of(*(float(plain(text)) for text in texts)) == answer:
            break
    return texts
