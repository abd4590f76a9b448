"""Whether the learner has done what a step of a lesson asks."""

from gbviz.state.session import Session


class TaskWatch:
    """Made when the step has been set up. `until` is one of `lesson.ACTIONS`, or a setting."""

    def __init__(self, session: Session, until: str) -> None:
        self._session, self._until = session, until
        self._focus, self._settings = session.focus, session.document.settings
        self._source = session.document.source

    def is_done(self) -> bool:
        session, first = self._session, self._focus
        focus, settings, snapshot = session.focus, session.document.settings, session.snapshot
        match self._until:
            case "row":
                return (focus.row, focus.typed) != (first.row, first.typed)
            case "leaf":
                return bool(
                    snapshot and focus.node is not None and snapshot.tree.is_leaf(focus.node)
                )
            case "stage":
                return focus.stage > first.stage
            case "data":
                return session.document.source is not self._source
            case name:  # another method brings its own value for every setting
                is_same_method = name == "method" or settings.method == self._settings.method
                return is_same_method and getattr(settings, name) != getattr(self._settings, name)
