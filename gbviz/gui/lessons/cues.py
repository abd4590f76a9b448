"""What a lesson, or `gbviz export`, may ask of a view."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from gbviz.explain.stages.beat import Beat
from gbviz.gui.tabs import TABS
from gbviz.state.lessons.lesson import Lesson
from gbviz.text.numbers import counted
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.gui.views.boosting.residuals.view import ResidualView
    from gbviz.gui.views.fit.round.view import FitView

OTHER_PARTS = ("panel", "narration")  # what a step's `only` may list beside views


class Cue(NamedTuple):
    view: str
    arguments: int
    act: Callable[..., object]  # takes the view, then the arguments
    undo: Callable[[Any], object] | None = None  # at the first step that lacks the cue
    is_for_tab: bool = False  # the tab's other views follow it, so their steps may give it


def _switch(view: str, turn: Callable[[Any, bool], object], is_for_tab: bool = False) -> Cue:
    return Cue(
        view, 0, lambda shown: turn(shown, True), lambda shown: turn(shown, False), is_for_tab
    )


def _show_picture(view: ResidualView, picture: str) -> None:
    if picture not in view.picture.buttons:
        raise GbvizError(f"The picture must be one of {', '.join(view.picture.buttons)}.")
    view.picture.buttons[picture].click()


def _show_beat(view: FitView, number: str) -> None:
    beats = {str(beat.value): beat for beat in Beat}
    if number not in beats:
        raise GbvizError(f"The beat must be one of {', '.join(beats)}.")
    view.show_beat(beats[number])


CUES = {
    "picture": Cue("residuals", 1, _show_picture),
    "errors_only": _switch("residuals", lambda view, on: view.show_only("errors" if on else None)),
    "rows_only": _switch("residuals", lambda view, on: view.show_only("rows" if on else None)),
    "guess": _switch("split", lambda view, on: view.set_guessing(on)),
    "model_only": _switch("fit", lambda view, on: view.show_model_only(on)),
    "beat": Cue("fit", 1, _show_beat, is_for_tab=True),
    "fan": _switch("fit", lambda view, on: view.show_fan(on)),
    "zoom_out": _switch("fit", lambda view, on: view.zoom_out(on)),
    "own_loss_only": _switch("gradient", lambda view, on: view.show_other_losses(not on)),
    "hide_answers": _switch("worksheet", lambda view, on: view.hide_answers(on), is_for_tab=True),
    "importance": Cue("importances", 1, lambda view, kind: view.show_kind(kind)),
    "three_methods": Cue("importances", 0, lambda view: view.compare_methods()),
    "feature": Cue("dependence", 1, lambda view, name: view.show_feature(name)),
    "pair": Cue("dependence", 2, lambda view, first, second: view.show_pair(first, second)),
    "average_only": _switch("dependence", lambda view, on: view.show_rows(not on)),
    "five_methods": Cue("runs", 0, lambda view: view.start()),
    "sweep": Cue("tuning", 0, lambda view: view.start()),
    "experiment": Cue("correlation", 0, lambda view: view.start(), lambda view: view.show_model()),
}


def check_cue(view: str, name: str, *arguments: str) -> None:
    offered = [key for key, cue in CUES.items() if cue.view == view]
    if name not in offered:
        others = f"; it has {', '.join(offered)}" if offered else ""
        raise GbvizError(f"The {view} view has no cue {name!r}{others}.")
    if len(arguments) != CUES[name].arguments:
        wanted = counted(CUES[name].arguments, "argument")
        raise GbvizError(f"The cue {name!r} takes {wanted}, not {len(arguments)}.")


def check_views(lesson: Lesson) -> None:
    """Refuse a lesson that names a view or a cue which does not exist, before it starts."""
    views = [view for tab in TABS.values() for view in tab.views]
    numbered = enumerate(lesson.steps, 1)
    for number, step in ((n, each) for n, one in numbered for each in (one, one.revealed)):
        try:
            if step.view not in views:
                raise GbvizError(f"The view must be one of {', '.join(views)}.")
            parts = [*next(t.views for t in TABS.values() if step.view in t.views), *OTHER_PARTS]
            if step.only and not (step.view in step.only and all(p in parts for p in step.only)):
                raise GbvizError(f"only lists the step's view, and any of {', '.join(parts)}.")
            for name, *arguments in step.cues:
                cue = CUES.get(name)
                is_for_other = cue and cue.view in (parts if cue.is_for_tab else step.only)
                check_cue(CUES[name].view if is_for_other else step.view, name, *arguments)
        except GbvizError as error:
            raise GbvizError(f"Step {number} of the lesson: {error}") from error
