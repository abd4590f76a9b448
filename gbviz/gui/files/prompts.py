"""Questions and file choosers. None blocks: the answer calls back, and Escape does nothing."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from gbviz.gui.widgets.labels import set_role
from gbviz.io.tables import SUFFIXES

TABLES = " ".join(f"*{suffix}" for suffix in SUFFIXES)


def ask(
    parent: QWidget,
    title: str,
    text: str,
    answers: Mapping[str, Callable[[], object]],
    neither: str = "Cancel",
) -> QMessageBox:
    """Ask a question, with a button for each answer. Enter gives the first answer."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setEscapeButton(box.addButton(neither, QMessageBox.ButtonRole.RejectRole))
    box.setDefaultButton(buttons[0])
    set_role(buttons[0], "primary")

    def answered() -> None:
        box.deleteLater()
        for each, act in zip(buttons, answers.values(), strict=True):
            if each is box.clickedButton():
                act()

    box.finished.connect(answered)
    box.open()
    return box


def choose_to_read(
    parent: QWidget,
    title: str,
    folder: Path,
    kinds: str,
    chosen: Callable[[list[Path]], object],
    several: bool = False,
) -> None:
    dialog = QFileDialog(parent, title, str(folder), f"{kinds};;All files (*)")
    mode = QFileDialog.FileMode
    dialog.setFileMode(mode.ExistingFiles if several else mode.ExistingFile)
    _open(dialog, chosen)


def choose_to_write(
    parent: QWidget, title: str, proposed: Path, kind: str, chosen: Callable[[Path], object]
) -> None:
    choose_format_to_write(parent, title, proposed, {proposed.suffix: kind}, chosen)


def choose_format_to_write(
    parent: QWidget,
    title: str,
    proposed: Path,
    kinds: Mapping[str, str],
    chosen: Callable[[Path], object],
) -> None:
    """`kinds` names each suffix's format. Choosing one changes the suffix of the file's name."""
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent, title, str(proposed.parent), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectNameFilter(f"{kinds[proposed.suffix]} (*{proposed.suffix})")
    dialog.setDefaultSuffix(proposed.suffix)
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
    dialog.selectFile(proposed.name)
    _open(dialog, lambda paths: chosen(paths[0]))


def _open(dialog: QFileDialog, chosen: Callable[[list[Path]], object]) -> None:
    dialog.accepted.connect(lambda: chosen([Path(name) for name in dialog.selectedFiles()]))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
