"""Whether the learner has done what a step of a lesson asks."""

from gbviz.gui.controller import Controller


class TaskWatch:
    """Made when the step has been set up. `until` is one of `lesson.ACTIONS`."""

    def __init__(self, controller: Controller, until: str) -> None:
        self._controller, self._until = controller, until
        self._at_first = self._now()

    def is_done(self) -> bool:
        return self._now() != self._at_first

    def _now(self) -> object:
        session = self._controller.session
        return {
            "row": (session.focus.row, session.focus.typed),
            "node": session.focus.node,
            "stage": session.focus.stage,
            "settings": session.document.settings,
        }[self._until]
