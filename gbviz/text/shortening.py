"""Shortens a line of text so that no number is cut, and long names keep what tells them apart."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain, groupby, takewhile

from gbviz.text.numbers import NUMBER, compact, plain

Fits = Callable[[str], bool]

_SHORT_NAME = 6  # characters; a name gives way down to this before the rest of its line does
_LONG_NAME = 9  # within a line, a shorter one might be an ordinary word
_MOST_CHARACTERS = 4000
_WORD_REACH = 10  # characters that are kept with priority on each side of a difference
_PIECE = re.compile(r"[+−]?\d+(?:[-.,:]\d+)*(?:e[-+−]?\d+)?[%kMG]?|.", re.DOTALL)
_NAME_PIECE = re.compile(r"\d{9,}|(\d+(?:[.,]\d+)*)")  # a very long run of digits is an ID
_WORD_BEFORE = re.compile(r"[A-Z]?[^\W_A-Z]*$")
_WORD_AFTER = re.compile(r"[\W_]*.[^\W_A-Z]*", re.DOTALL)


class Names:
    """The names that may be shown side by side. They are read when first needed."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = names

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(set(self._names))

    def shortened(self, text: str, fits: Fits) -> str:
        """Shorten text until it fits.

        On one line. Names give way first, then the end of the line; a lone number is rounded.
        """
        if fits(line := _one_line(text)):
            return line
        if NUMBER.fullmatch(line) and self._name_at(line) != line:
            value, is_signed = float(plain(line)), line.startswith("+")
            rounded = (compact(value, digits, is_signed) for digits in range(15, 0, -1))
            return next((each for each in rounded if len(each) < len(line) and fits(each)), "…")
        name, is_set, members = line[:_MOST_CHARACTERS].partition(" in {")
        if is_set and " × " in name and not members.startswith("…"):
            return self._shortened_set(name, members.split(", ")[:-1], fits)
        pieces = self._pieces(text[:_MOST_CHARACTERS])

        def written(count: int, length: int) -> str:
            kept = (p if isinstance(p, str) else p.cut_to(length) for p in pieces[:count])
            line = _one_line("".join(kept))
            is_cut = count < len(pieces) or len(text) > _MOST_CHARACTERS
            return f"{line.rstrip('…, ')}…" if is_cut else line

        count = _most(len(pieces), lambda count: fits(written(count, _SHORT_NAME)))
        if count < len(pieces) and (brief := _with_rounded_result(text)) != text:
            return self.shortened(brief, fits)
        count = max(count, int(isinstance(pieces[0], _Name))) if pieces else 0
        longest = max((len(p.text) for p in pieces[:count] if isinstance(p, _Name)), default=0)
        return written(count, _most(longest, lambda length: fits(written(count, length))))

    def _shortened_set(self, name: str, members: list[str], fits: Fits) -> str:
        """A rule on a combination, whose name says more than the first few of its many levels."""

        def written(count: int) -> str:
            return f"{name} in {{{', '.join([*members[:count], '…'])}}}"

        return self.shortened(
            written(_most(len(members), lambda count: fits(written(count)))), fits
        )

    def _pieces(self, text: str) -> list[str | _Name]:
        """Names, numbers and single characters."""
        pieces: list[str | _Name] = []
        start = 0
        while piece := _PIECE.match(text, start):
            begins_word = not start or not text[start - 1].isalnum()
            name = self._name_at(text[start:]) if begins_word else ""
            is_name = name == text or len(name) >= max(_LONG_NAME, len(piece[0]))
            pieces.append(_Name(name, self._forks(name)) if is_name else piece[0])
            start += len(name if is_name else piece[0])
        return pieces

    def _name_at(self, text: str) -> str:
        """The longest name that the text starts with, or ""."""
        while text and (place := bisect_right(self._sorted, text)):
            if text.startswith(name := self._sorted[place - 1]):
                return name
            text = _shared_start(text, name)
        return ""

    def _forks(self, name: str) -> list[int]:
        """Each position at which some other name first differs from this one, the last first."""
        names, forks = self._sorted, {0}
        low = high = bisect_left(names, name)
        while low > 0 and (shared := _shared_start(name, names[low - 1])):
            forks.add(len(shared))
            low = bisect_left(names, shared)
        while high + 1 < len(names) and (shared := _shared_start(name, names[high + 1])):
            forks.add(len(shared))
            high = bisect_right(names, shared, key=lambda other: other[: len(shared)]) - 1
        return sorted({min(fork, len(name) - 1) for fork in forks}, reverse=True)


class _Name:
    def __init__(self, text: str, forks: list[int]) -> None:
        self.text, words = text, []
        for fork in forks:
            before = _WORD_BEFORE.search(text, max(fork - _WORD_REACH, 0), fork + 1)
            after = _WORD_AFTER.match(text, fork, fork + _WORD_REACH)
            assert before and after
            words += [*range(fork, after.end()), *range(fork, before.start() - 1, -1)]
        everything = chain(range(forks[0], len(text)), range(len(text)))
        order = dict.fromkeys(chain(forks, words, everything))
        self._ranks = [0] * len(text)
        for rank, position in enumerate(order):
            self._ranks[position] = rank
        for found in _NAME_PIECE.finditer(text):  # a number stays or goes as a whole
            if found[1]:
                span = slice(*found.span())
                self._ranks[span] = [min(self._ranks[span])] * len(found[1])

    def cut_to(self, length: int) -> str:
        """About so many characters: the differences, then their words, the end, and the start."""
        runs = groupby(zip(self.text, self._ranks, strict=True), lambda pair: pair[1] < length)
        texts = ((kept, "".join(character for character, _ in run)) for kept, run in runs)
        return "".join(text if kept or len(text) == 1 else "…" for kept, text in texts)


def _with_rounded_result(text: str) -> str:
    """In "name = value", a rounded value says more than none. A threshold is never rounded."""
    start, _, result = text.rpartition(" = ")
    if not start or not NUMBER.fullmatch(result):
        return text
    return f"{start} = {min(result, compact(float(plain(result)), 4), key=len)}"


def _shared_start(first: str, second: str) -> str:
    return first[: len(list(takewhile(bool, map(str.__eq__, first, second, strict=False))))]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _most(limit: int, holds: Callable[[int], bool]) -> int:
    """The largest count up to `limit` for which it holds, or 0."""
    return limit if holds(limit) else bisect_left(range(1, limit), True, key=lambda n: not holds(n))
