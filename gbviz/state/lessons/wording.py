"""All that a step says, with the live model's numbers in it."""

from typing import NamedTuple

from gbviz.state.lessons.facts import filled, holds
from gbviz.state.lessons.lesson import LessonStep
from gbviz.state.snapshot import Snapshot


class Wording(NamedTuple):
    text: str
    task: str
    question: str
    choices: list[str]
    claims_hold: bool | None  # None without a model


def wording(step: LessonStep, snapshot: Snapshot | None, task_done: bool = False) -> Wording:
    ask = step.ask
    return Wording(
        filled(step.text, snapshot),
        filled((step.then or step.task) if task_done else step.task, snapshot),
        filled(ask.question, snapshot) if ask else "",
        [filled(choice.text, snapshot) for choice in ask.choices] if ask else [],
        all(holds(claim, snapshot) for claim in step.claims) if snapshot else None,
    )
