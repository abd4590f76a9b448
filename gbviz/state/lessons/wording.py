"""All that a step says, with the live model's numbers in it."""

from typing import NamedTuple

from gbviz.state.focus import FocusChanges
from gbviz.state.lessons.facts import filled, has_gaps, holds
from gbviz.state.lessons.lesson import RESIDUALS, LessonStep
from gbviz.state.snapshot import Snapshot


class Wording(NamedTuple):
    text: str
    task: str
    question: str
    choices: list[str]
    claims_hold: bool | None  # None without a model
    task_done: bool
    has_moved_on: bool  # the views show another stage, row or sign than the words are about


def wording(step: LessonStep, shown: Snapshot | None, task_done: bool = False) -> Wording:
    """`task_done` is for a task without a goal, which only the window can judge."""
    ask, about = step.ask, shown and subject(step, shown)
    if step.goal:
        task_done = about is not None and holds(step.goal, about)
    task = (step.then or step.task) if task_done else step.task
    texts = step.text, task, ask.question if ask else ""
    claims_hold, has_moved_on = None, False
    if shown and about:
        whole = " ".join(texts)
        claims_hold = all(holds(each, about) for each in step.claims) and not has_gaps(whole, about)
        has_moved_on = _has_moved_on(step, whole, about, shown)
    text, task, question = (filled(each, about) for each in texts)
    choices = [filled(choice.text, about) for choice in ask.choices] if ask else []
    return Wording(text, task, question, choices, claims_hold, task_done, has_moved_on)


def subject(step: LessonStep, shown: Snapshot) -> Snapshot:
    """What the step's facts are about: the shown run, through the focus that the step keeps."""
    if step.follows is None:
        return shown
    own, kept = step.focus_on(shown.run), FocusChanges()
    if step.residual:
        kept["flipped"] = RESIDUALS[step.residual]
    if "row" not in step.follows:
        kept |= {"row": own["row"], "typed": None}
    if (shown.stage, shown.focus.part) != (own["stage"], 0):  # a node belongs to its tree
        if "stage" in step.follows:
            return shown.looking(**kept)
        kept |= {"stage": own["stage"], "part": 0, "node": own["node"], "trial": None}
    if "node" not in step.follows:
        kept["node"] = own["node"]
    return shown.looking(**kept)


def _has_moved_on(step: LessonStep, text: str, about: Snapshot, shown: Snapshot) -> bool:
    """Another row counts only if the text quotes the followed one."""
    now, then = shown.focus, about.focus
    if now.flipped != then.flipped or (now.stage != then.stage and not step.play):
        return True
    if (now.row, now.typed) == (then.row, then.typed) or (step.ask and step.ask.click == "row"):
        return False
    return filled(text, about) != filled(text, about.looking(row=now.row, typed=now.typed))
