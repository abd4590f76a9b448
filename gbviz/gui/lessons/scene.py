"""What a lesson's step does to the window: the parts in sight, their cues, the residual's sign."""

from typing import TYPE_CHECKING

from gbviz.gui import theme
from gbviz.gui.lessons.cues import CUES
from gbviz.gui.tabs import TABS
from gbviz.gui.view import View
from gbviz.gui.widgets.labels import set_role
from gbviz.state.lessons.lesson import RESIDUALS, LessonStep

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow


class Scene:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._step: LessonStep | None = None
        self._pointed: View | None = None
        self._left_out: list[View] = []
        self._cued: dict[str, View] = {}  # the cues in force, each with the view that got it
        self._has_sign = False  # whether the lesson's is in force

    def arrange(self, step: LessonStep | None) -> None:
        """Lay the window out for a step. With None, undo all that the steps did to it."""
        was_asking, self._step = self._step is not None and self._step.ask is not None, step
        self.undo_cues(kept=[name for name, *_ in step.cues] if step else [])
        if (is_asking := step is not None and step.ask is not None) or was_asking:
            self._window.session.look(hides_answers=is_asking)
        self._restore()
        self._point(self._window.view(step.view) if step else None)
        self._show_only(step.only if step else [])
        self.maximise()  # last, since it hides only the parts that are in sight
        self._set_sign(step.residual if step else None)
        self._window.controller.narration_shown = step is None or "narration" in step.only
        self._window.controller.notify()

    def give_cues(self) -> None:
        """Call it once the step's model is on show."""
        assert self._step is not None and self._pointed is not None
        self._pointed.catch_up()
        with self._window.controller.reporting():
            for name, *arguments in self._step.cues:
                self._cued[name] = self._window.view(CUES[name].view)
                CUES[name].act(self._cued[name], *arguments)

    def undo_cues(self, kept: list[str]) -> None:
        for name in self._cued.keys() - set(kept):
            view = self._cued.pop(name)
            if undo := CUES[name].undo:
                undo(view)

    def maximise(self) -> None:
        """Give the step's view the whole tab, if it asks for that or is being presented."""
        self._restore()
        step = self._step
        if step and self._pointed and not step.only and (step.alone or theme.scale > 1):
            self._pointed.toggle_maximised()

    def _restore(self) -> None:
        for view in self._window.findChildren(View):
            if view.is_maximised:
                view.toggle_maximised()

    def _point(self, view: View | None) -> None:
        if self._pointed is not None:
            set_role(self._pointed, "")
        if view is not None:
            set_role(view, "pointed")
        self._pointed = view

    def _show_only(self, names: list[str]) -> None:
        """Hide the parts of the window that are not named; with no names, hide none."""
        before, views = self._left_out, self._window.findChildren(View)
        tab = next((tab.views for tab in TABS.values() if set(tab.views) & set(names)), ())
        self._left_out = [view for view in views if view.name in tab and view.name not in names]
        for view in {*before, *self._left_out}:
            view.setHidden(view in self._left_out)
        self._window.folding.overrule("panel" in names if names else None)

    def _set_sign(self, residual: str | None) -> None:
        """Afterwards the user's own choice returns. One who has made none keeps the lesson's."""
        session, chosen = self._window.session, self._window.appearance.chosen_sign
        if residual is not None:
            session.look(flipped=RESIDUALS[residual])
        elif self._has_sign and chosen is not None:
            session.look(flipped=chosen)
        self._has_sign = residual is not None
