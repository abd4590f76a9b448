import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPushButton

from gbviz.gui.figures.figure import Figure
from gbviz.gui.figures.gif import GifEncoder
from gbviz.io.preparation.source import Source
from tests.gui.driver import LEFT, choose, click, press, surface, type_into

CONTROL_SHIFT = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


def rgb(pixels):
    return np.stack([(pixels >> shift) & 255 for shift in (16, 8, 0)], axis=-1).astype(int)


def read(image):
    return np.asarray(image.convert("RGB")).astype(int)


def pick_from_menu(widget, text):
    point = widget.rect().center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
    QApplication.sendEvent(surface(widget), event)
    menu = QApplication.activePopupWidget()
    action = next(each for each in menu.actions() if each.text().replace("&", "") == text)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    widget.window().controller.settle()


def save_as(dialog, path):
    QTest.mouseClick(dialog.save_button, LEFT)
    field = dialog.findChild(QFileDialog).findChild(QLineEdit, "fileNameEdit")
    field.setText(str(path))
    QTest.keyClick(field, Qt.Key.Key_Return)


def test_a_right_click_copies_that_view_or_the_trees_rules(open_window):
    window = open_window(stage=31, n_estimators=40)
    view = window.view("residuals")
    pick_from_menu(view.error, "Copy as a picture")
    assert QApplication.clipboard().image().size() == view.size() * 2
    pick_from_menu(window.view("tree").diagram, "Copy as rules")
    assert QApplication.clipboard().text().splitlines()[3].startswith("if x0 ≤ −0.4858")


def test_keys_copy_the_view_that_was_clicked(open_window):
    window = open_window(stage=0, n_estimators=3)
    view = window.view("stepper")
    click(view.title)
    press(window, Qt.Key.Key_C, CONTROL_SHIFT)
    assert QApplication.clipboard().image().size() == view.size() * 2
    window.commands["Copy the tree as rules"].trigger()
    assert "no tree at stage 0" in window.notice.message.text()


def test_a_png_has_the_chosen_size_and_leaves_the_window_as_it_was(open_window, qtbot, tmp_path):
    window = open_window(n_estimators=20)
    window.controller.settle()
    before = window.tabs.grab().toImage()
    press(window, Qt.Key.Key_E, CONTROL_SHIFT)
    figures = window.figures
    dialog = figures.dialog
    choose(dialog.subject, "Residual shrinkage")
    dialog.across.setValue(100)
    assert "at least" in dialog.outcome.text()
    assert not dialog.save_button.isEnabled()
    dialog.across.setValue(900)
    dialog.down.setValue(500)
    choose(dialog.scale, "3×")
    save_as(dialog, tmp_path / "figure")
    qtbot.waitUntil(lambda: not figures.saver.busy)
    with Image.open(tmp_path / "figure.png") as image:
        assert image.size == (2700, 1500)
    assert window.notice.message.text() == "Saved figure.png."
    window.controller.settle()
    assert window.tabs.grab().toImage() == before


@pytest.mark.parametrize("name", ["tree", "residuals", "fit"])
def test_double_scale_is_drawn_afresh_and_not_blown_up(open_window, name):
    window = open_window("sine", n_estimators=20)
    view = window.view(name)
    window.controller.settle()
    pixels = Figure.of(window, view).pixels()[100:]
    pixels = rgb(pixels[: len(pixels) // 2 * 2])
    steps = np.abs(np.diff(pixels[..., 0], axis=1))
    # Doubled pixels would make no step within a pair, and smoothed ones no steep step.
    assert min((steps[:, ::2] > 100).sum(), (steps[:, 1::2] > 100).sum()) > 100


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
@pytest.mark.parametrize("name", ["residuals", "fit", None])
def test_other_programs_draw_the_vectors_as_the_screen_does(open_window, tmp_path, suffix, name):
    path, drawn = tmp_path / f"figure{suffix}", tmp_path / "drawn.png"
    command = {
        ".svg": ["rsvg-convert", path, "-o", drawn],
        ".pdf": ["pdftoppm", "-r", "96", "-png", "-singlefile", path, drawn.with_suffix("")],
    }[suffix]
    window = open_window("sine", n_estimators=20)
    view = name and window.view(name)
    window.controller.settle()
    figure = Figure.of(window, view, (1200, 720), 1)
    path.write_bytes(content := figure.draw(suffix)())
    if view:
        assert not re.search(rb"<image|/Subtype /Image", content)
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    subprocess.run(command, check=True)
    with Image.open(drawn) as image:
        theirs = read(image)
    blocks = [
        each.reshape(30, 24, 50, 24, 3).mean((1, 3)) for each in (theirs, rgb(figure.pixels()))
    ]
    assert np.abs(blocks[0] - blocks[1]).max() < 24
    assert np.abs(blocks[0] - blocks[1]).mean() < 1.2


def test_names_stay_text_in_an_svg_and_controls_stay_out(open_window):
    name = '<b a="1">&\x07'
    table = pd.DataFrame({name: np.arange(30.0) % 7.5, "y": np.arange(30.0) ** 0.5})
    window = open_window(Source.from_table("t", table, "y"), n_estimators=3)
    view = window.view("fit")
    window.controller.settle()
    texts = "".join(ElementTree.fromstring(Figure.of(window, view).draw(".svg")()).itertext())
    assert '<b a="1">&' in texts
    assert "Erase" not in texts
    assert "Drag a point" not in texts
    assert view.controls.isVisible()
    assert view.hint.isVisible()


def test_a_gif_holds_each_stage_and_gives_the_focus_back(open_window, qtbot, tmp_path):
    window = open_window("sine", stage=7, n_estimators=20, learning_rate=0.5)
    session, view = window.session, window.view("fit")
    session.choose_node(1)
    window.controller.settle()
    focus = session.focus
    pick_from_menu(view.panel, "Export animation…")
    figures = window.figures
    type_into(figures.dialog.last, "5")
    type_into(figures.dialog.step, "2")
    assert figures.dialog.outcome.text().startswith("4 frames")
    save_as(figures.dialog, tmp_path / "run.gif")
    qtbot.waitUntil(lambda: not figures.saver.busy, timeout=20_000)
    assert session.focus == focus
    with Image.open(tmp_path / "run.gif") as image:
        frames = [read(frame) for frame in ImageSequence.Iterator(image)]
    for stage, frame in zip([0, 2, 4, 5], frames, strict=True):
        session.look(stage=stage)
        window.controller.settle()
        assert np.abs(frame - rgb(Figure.of(window, view, scale=1).pixels())).max() < 48


def test_cancel_keeps_the_earlier_file_and_the_focus(open_window, qtbot, tmp_path):
    window, path = open_window(stage=150), tmp_path / "run.gif"
    pick_from_menu(window.view("tree").diagram, "Export animation…")
    figures = window.figures
    save_as(figures.dialog, path)
    path.write_bytes(b"earlier")
    qtbot.waitUntil(lambda: figures.saver.progress.value() >= 2)
    QTest.mouseClick(figures.saver.progress.findChild(QPushButton), LEFT)
    window.controller.settle()
    assert not figures.saver.busy
    assert (window.session.focus.stage, window.controller.playback.animated) == (150, True)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]


def test_a_path_that_cannot_be_written_is_one_message(open_window, qtbot, tmp_path):
    window = open_window(n_estimators=3)
    figures = window.figures
    figures.copy(None)
    figures.saver.save(Figure.of(window, None), tmp_path / "gone" / "a.pdf", ".pdf")
    qtbot.waitUntil(lambda: not figures.saver.busy)
    assert window.notice.is_problem
    assert window.notice.message.text().startswith("Cannot write")


def test_gif_frames_with_few_colours_come_back_exactly(tmp_path):
    rng = np.random.default_rng(0)
    colors = np.array([0xFFFFFFFF, 0xFFF1F3F6, 0xFF000000, 0xFF8326DD], np.uint32)
    first = rng.choice(colors, (20, 30))
    second = first.copy()
    second[5:9, 11:20] = rng.choice(colors, (4, 9))
    frames, encoder = [first, second, second, first], GifEncoder(4)
    for number, frame in enumerate(frames):
        encoder.add(frame, last=number == 3)
    (tmp_path / "a.gif").write_bytes(encoder.content())
    with Image.open(tmp_path / "a.gif") as image:
        assert image.info["loop"] == 0
        shown = [(read(each), each.info["duration"]) for each in ImageSequence.Iterator(image)]
    np.testing.assert_array_equal([pixels for pixels, _ in shown], rgb(np.array(frames)))
    assert [duration for _, duration in shown] == [250, 250, 250, 1500]


@pytest.mark.parametrize("speed", [0.7, 3, 7, 24, 30, 40, 49.9, 50])
def test_a_gif_lasts_as_long_as_asked_at_any_speed(tmp_path, speed):
    encoder = GifEncoder(speed)
    for frame in range(121):
        encoder.add(np.full((2, 2), 0xFF000000 + frame, np.uint32), last=frame == 120)
    (tmp_path / "a.gif").write_bytes(encoder.content())
    with Image.open(tmp_path / "a.gif") as image:
        durations = [each.info["duration"] for each in ImageSequence.Iterator(image)][:-1]
    np.testing.assert_allclose(np.cumsum(durations), np.arange(1, 121) * 1000 / speed, atol=5.01)
    assert min(durations) >= 20  # viewers slow a shorter frame down to 100 ms
