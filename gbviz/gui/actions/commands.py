"""The Edit and Train menus, and Quit."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow


def add_commands(window: MainWindow) -> None:
    controller, session, add = window.controller, window.session, window.add_command
    window.menus["File"].addSeparator()
    add("File", "&Quit", window.close, "Ctrl+Q")

    undo = add("Edit", "&Undo", session.undo, QKeySequence.StandardKey.Undo)
    redo = add("Edit", "&Redo", session.redo, ["Ctrl+Shift+Z", "Ctrl+Y"])
    clear = add(
        "Edit", "Clear &highlight", lambda: session.look(selection=None, node=None), "Ctrl+D"
    )

    train = add("Train", "&Train", controller.train, "Ctrl+R")
    grow = add("Train", "&Add one tree", controller.add_tree, "Ctrl+T")
    pause = add("Train", "Pause or &resume training", controller.toggle_pause)
    stop = add("Train", "&Stop training", controller.stop, "Ctrl+.")
    window.menus["Train"].addSeparator()
    add(
        "Train",
        "&Play or pause",
        lambda: controller.playback.play(not controller.playback.playing),
        "Space",
    )
    add("Train", "Step &on", lambda: controller.playback.step(1), "Right")
    add("Train", "Step &back", lambda: controller.playback.step(-1), "Left")
    add("Train", "On a w&hole round", lambda: controller.playback.step_stages(1), "Ctrl+Right")
    add("Train", "Back a who&le round", lambda: controller.playback.step_stages(-1), "Ctrl+Left")
    add("Train", "Go to the sta&rt", lambda: controller.playback.go_to(0), "Home")
    add("Train", "Go to the &end", controller.playback.go_to_end, "End")

    def refresh() -> None:
        stack = session.undo_stack
        for action, verb, steps in (undo, "&Undo", stack.done), (redo, "&Redo", stack.undone):
            action.setEnabled(bool(steps))
            what = steps[-1].label.replace("&", "&&") if steps else ""
            action.setText(f"{verb} {what[:1].lower()}{what[1:]}".strip())
        clear.setEnabled(session.focus.selection is not None or session.focus.node is not None)
        for action in (train, grow):
            action.setEnabled(session.document.imported is None)
        for action in (pause, stop):
            action.setEnabled(controller.is_running)

    controller.changed.connect(refresh)
