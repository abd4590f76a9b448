"""What a lesson may ask of the view that it points at."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gbviz.gui.tabs import TABS
from gbviz.model.errors import GbvizError
from gbviz.state.lesson import Lesson


class Cue(NamedTuple):
    view: str
    arguments: int
    act: Callable[..., object]  # takes the view, then the arguments


def _show_picture(view: Any, picture: str) -> None:
    if picture not in view.picture.buttons:
        raise GbvizError(f"The picture must be one of {', '.join(view.picture.buttons)}.")
    view.picture.buttons[picture].click()


CUES = {
    "picture": Cue("residuals", 1, _show_picture),
    "guess": Cue("split", 0, lambda view: view.set_guessing(True)),
    "importance": Cue("importances", 1, lambda view, kind: view.show_kind(kind)),
    "three_methods": Cue("importances", 0, lambda view: view.compare_methods()),
    "feature": Cue("dependence", 1, lambda view, name: view.show_feature(name)),
    "pair": Cue("dependence", 2, lambda view, first, second: view.show_pair(first, second)),
    "five_methods": Cue("runs", 0, lambda view: view.start()),
    "sweep": Cue("tuning", 0, lambda view: view.start()),
    "experiment": Cue("correlation", 0, lambda view: view.start()),
}


def check_views(lesson: Lesson) -> None:
    """Refuse a lesson that names a view or a cue which does not exist, before it starts."""
    views = [view for tab in TABS.values() for view in tab.views]
    for number, step in enumerate(lesson.steps, 1):
        if step.view not in views:
            raise GbvizError(f"Step {number}: the view must be one of {', '.join(views)}.")
        for name, *arguments in step.cues:
            if name not in CUES or CUES[name][:2] != (step.view, len(arguments)):
                raise GbvizError(
                    f"Step {number}: the {step.view} view has no cue {name!r} "
                    f"with {len(arguments)} arguments."
                )
