"""What every view's drawing relies on."""

from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QObject, Qt

from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import number_ticks
from gbviz.gui.views.boosting.tree.node_text import NodeText
from gbviz.gui.widgets.layout import column, holding
from tests.gui.driver import press


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_a_step_repaints_nothing_that_stayed_the_same(open_window):
    window, counter = open_window(stage=20), PaintCounter()
    press(window, Qt.Key.Key_Right)
    window.view("residuals").title.installEventFilter(counter)
    press(window, Qt.Key.Key_Right)
    assert (window.view("tree").title.text(), counter.count) == ("Tree 21, the 22nd", 0)


@settings(derandomize=True)
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(2, 9))
def test_an_axis_has_two_ticks_at_least(low, length, most):
    places = [place for place, _ in number_ticks(low, low + length, most)]
    assert len(set(places)) >= 2
    assert low - length * 1e-6 <= min(places) < max(places) <= low + length * (1 + 1e-6)


def test_the_ticks_of_tiny_and_huge_numbers_share_an_exponent():
    labels = [text for _, text in number_ticks(-6e-10, 1.1e-9, 4)]
    assert labels == ["−0.5e−9", "0", "0.5e−9", "1e−9"]
    assert [text for _, text in number_ticks(1e22, 7e22, 3)] == ["2e22", "4e22", "6e22"]


def test_stacked_plots_line_up_before_any_event_runs(qtbot):
    upper, lower = Plot("upper"), Plot("lower")
    qtbot.addWidget(both := holding(column(upper, lower)))
    both.resize(400, 400)
    both.show()
    upper.align_with(lower)
    upper.set_axes((0, 1), (0, 1))
    narrow = upper.axes.rect.left()
    lower.set_axes((0, 1), (-0.00012, 0.00012), y_title="residual")
    assert upper.axes.rect.left() == lower.axes.rect.left() > narrow


def test_narrow_nodes_cut_no_threshold_or_list_short(open_window):
    window = open_window("penguins", method="bagging", n_estimators=1, max_features=1, max_depth=6)
    view = window.view("tree")
    tree, words = view.snapshot.tree, view.diagram.drawing.words
    shown = {words.short_test(node) for node in range(tree.n_nodes) if not tree.is_leaf(node)}
    assert "≤ …" in shown
    assert shown <= {"≤ …", "is …", "in 1 of 2", "in 2 of 2", "in 1 of 3", "in 2 of 3"}


def test_a_leaf_does_not_run_a_numbered_class_into_its_share(open_window):
    snapshot = open_window("circles", method="bagging", n_estimators=1).session.snapshot
    leaves = filter(snapshot.tree.is_leaf, range(snapshot.tree.n_nodes))
    assert set(map(NodeText(snapshot).title, leaves)) == {"100.0% class 0", "100.0% class 1"}


def test_a_curve_at_the_top_is_labelled_underneath(open_window, monkeypatch):
    window, crossed = open_window("penguins", method="bagging"), []
    label = Canvas.label

    def recording(canvas, x, y, text, *args, **style):
        area = label(canvas, x, y, text, *args, **style)
        if text == "Adelie (actual)":
            crossed.append(area.top() <= canvas.py(1.0))
        return area

    monkeypatch.setattr(Canvas, "label", recording)
    for plot in window.view("stepper").findChildren(Plot):
        plot.redraw(backdrop=True)
        plot.grab()
    assert set(crossed) == {False}
