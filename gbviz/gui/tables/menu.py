"""The File menu's entries for a new table and for its handout."""

from typing import TYPE_CHECKING

from gbviz.io.preparation.source import Source
from gbviz.state.focus import Focus

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow
    from gbviz.gui.tables.handout import HandoutDialog
    from gbviz.gui.tables.new_table import NewTableDialog


class SmallTables:
    """The dialogs are imported at first use, so that launching does not pay for them."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self.dialog: NewTableDialog | None = None
        self.handout: HandoutDialog | None = None
        new = window.add_command("File", "&New table…", self._begin_table, "Ctrl+N")
        menu = window.menus["File"]
        menu.insertAction(menu.actions()[0], new)
        export = window.add_command("File", "Export wor&ksheet…", self._begin_handout)
        window.controller.table_requested.connect(new.trigger)
        window.controller.handout_requested.connect(export.trigger)

    def _begin_table(self) -> None:
        from gbviz.gui.tables.new_table import NewTableDialog

        self.dialog = self.dialog or NewTableDialog(self._window, self._take)
        self.dialog.begin(self._window.session.document.source)

    def _take(self, source: Source) -> None:
        window, session = self._window, self._window.session

        def show() -> None:
            before = session.document
            document = before.with_source(source)
            window.controller.playback.play(False)
            kept = session.focus
            focus = Focus(1, tab="Fit", flipped=kept.flipped, tolerance=kept.tolerance)
            session.change(document, "New table", focus=focus)
            notes = [before.given_up(document)]
            if document.settings.method not in ("gradient_boosting", "adaboost"):
                notes.append("For its worksheet, choose gradient boosting or AdaBoost.")
            if note := " ".join(notes).strip():
                session.say(note)

        if source.lineage is session.document.source.lineage:
            show()
        else:
            window.files.before_replacing(show)

    def _begin_handout(self) -> None:
        from gbviz.gui.tables.handout import HandoutDialog

        self.handout = HandoutDialog(self._window)
        self.handout.open()
