"""What a step asks before it shows: its `[step.ask]`."""

from dataclasses import dataclass, field, replace
from typing import Any

from gbviz.state.lessons.entries import check_entry
from gbviz.state.lessons.facts import check_arithmetic, check_claim, check_text
from gbviz.utils.errors import GbvizError

CLICKS = ("row", "leaf", "node", "feature")
_MOST_CHOICES, _MOST_DIGITS = 5, 6


@dataclass(frozen=True)
class Reply:
    """A choice on offer, or a mistake that the lesson foresees."""

    text: str = ""  # of a choice
    number: str = ""  # the arithmetic of a mistake
    when: str = ""  # a claim: the choice is right, or the click is this mistake
    why: str = ""  # said if it is given and is wrong


@dataclass(frozen=True)
class Ask:
    question: str = ""
    number: str = ""  # the right one, as a fact or as arithmetic
    working: str = ""  # how to get it; what this gives from the printed figures counts too
    digits: int = 3  # the significant ones that a rounded number needs
    choices: tuple[Reply, ...] = ()
    click: str = ""  # one of CLICKS
    when: str = ""  # the claim that holds once the right one is clicked
    mistakes: tuple[Reply, ...] = ()
    hint: str = ""  # for a wrong answer that nothing else explains
    reveal: dict = field(default_factory=dict)  # the keys of the step that change afterwards


def read_question(entry: Any) -> Ask:
    check_entry(Ask, entry, "ask", apart=("choices", "mistakes"))
    ask = Ask(**entry)
    if not ask.question or sum(map(bool, (ask.number, ask.choices, ask.click))) != 1:
        raise GbvizError("ask needs a question, and one of number, choices and click.")
    if bool(ask.click) != bool(ask.when) or ask.click not in ("", *CLICKS):
        raise GbvizError(f"click is one of {', '.join(CLICKS)}, and goes with a when.")
    if ask.working and not ask.number:
        raise GbvizError("working goes with a number.")
    if not 1 <= ask.digits <= _MOST_DIGITS:
        raise GbvizError(f"digits is from 1 to {_MOST_DIGITS}.")
    if ask.choices and ask.mistakes:
        raise GbvizError("choices take no mistakes: give each wrong choice a why.")
    slip = {"number" if ask.number else "when", "why"}
    choices = _replies(ask.choices, "choices", {"text"}, {"text", "when", "why"})
    ask = replace(ask, choices=choices, mistakes=_replies(ask.mistakes, "mistakes", slip, slip))
    if choices and not (2 <= len(choices) <= _MOST_CHOICES and any(c.when for c in choices)):
        raise GbvizError(f"there are 2 to {_MOST_CHOICES} choices, and a right one has a when.")
    for text in (ask.question, ask.hint):
        check_text(text)
    for arithmetic in filter(None, (ask.number, ask.working, *(m.number for m in ask.mistakes))):
        check_arithmetic(arithmetic)
    for claim in filter(None, (ask.when, *(each.when for each in (*choices, *ask.mistakes)))):
        check_claim(claim)
    return ask


def _replies(entries: Any, key: str, needed: set[str], allowed: set[str]) -> tuple[Reply, ...]:
    if not isinstance(entries, list | tuple):
        raise GbvizError(f"{key} is a list of tables, not {entries!r:.60}.")
    for entry in entries:
        check_entry(Reply, entry, f"each of {key}")
        if not needed <= {name for name, value in entry.items() if value} <= allowed:
            others = "".join(f", and may have {name}" for name in sorted(allowed - needed))
            raise GbvizError(f"each of {key} has {' and '.join(sorted(needed))}{others}.")
        check_text(entry.get("text", ""))
        check_text(entry.get("why", ""))
    return tuple(Reply(**entry) for entry in entries)
