"""The two plots over all stages: the band of residuals, and the error."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.plotting.time_plot import (
    TimePlot,
    draw_cursor,
    draw_curve,
    label_edge,
    last_in_view,
    stage_at,
)
from gbviz.gui.view import View
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import fixed, number


class BandPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            view.controller, "Residual band", shown(self._draw_now), shown(self._draw_run)
        )
        self.tip = shown(self._tip)

    def show_run(self, snapshot: Snapshot) -> None:
        low, high = limits_of(snapshot.sign * snapshot.history.residual_range, 0)
        headroom = (high - low) * min(0.12, theme.px(16) / self.height())  # for the legend
        self.span(snapshot, (low, high + headroom), "residual", titled=False)

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, bands = theme.colors, snapshot.sign * snapshot.history.bands
        stages = np.arange(len(bands))
        for inset, strength in enumerate((0.14, 0.34, 0.62)):
            canvas.band(
                stages, bands[:, inset], bands[:, -1 - inset], theme.tint(colors.muted, strength)
            )
        canvas.hline(0, colors.faint)
        right, top = label_edge(canvas), canvas.y_limits[1]
        canvas.label(
            right, top, "middle 50%, 90% and all training rows", colors.muted, "sw", size=0.92
        )
        if (followed := snapshot.followed.residuals) is not None:
            draw_curve(canvas, snapshot.sign * followed, colors.followed)
            end = snapshot.sign * followed[last_in_view(canvas, len(followed) - 1)]
            canvas.label(
                right, end, snapshot.followed.name, colors.followed, "sw", size=0.92, backed=True
            )

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        draw_cursor(canvas, snapshot.stage)
        if (followed := snapshot.followed.residuals) is not None:
            canvas.marker(
                snapshot.stage, snapshot.sign * followed[snapshot.stage], theme.colors.followed, 7
            )

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage, history = stage_at(snapshot, x), snapshot.history
        ends = [
            fixed(v, snapshot.display.decimals)
            for v in np.sort(snapshot.sign * history.bands[stage])
        ]
        return (
            f"With {snapshot.display.rounds(stage)}\nmiddle 50%: {ends[2]} to {ends[4]}\n"
            f"middle 90%: {ends[1]} to {ends[5]}\nall rows: {ends[0]} to {ends[6]}"
        )


class ErrorPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            view.controller, "Error curves", shown(self._draw_now), shown(self._draw_run)
        )
        self.tip = shown(self._tip)

    def show_run(self, snapshot: Snapshot) -> None:
        top = limits_of(snapshot.history.errors, 0)[1]
        self.span(snapshot, (0, top), snapshot.display.error_name)

    def curves(self, snapshot: Snapshot) -> list[tuple[str, np.ndarray, str]]:
        colors, (train, test) = theme.colors, snapshot.history.errors.T
        curves = [("train", train, colors.train), ("test", test, colors.test)]
        held_out = snapshot.model.held_out
        if held_out is not None and held_out.measure == snapshot.display.error_name:
            curves.append((held_out.name, np.array([np.nan, *held_out.errors]), colors.control))
        return curves

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, history, labels = theme.colors, snapshot.history, []
        if (
            snapshot.previous_run is not None
            and snapshot.previous_run.display.error_name == snapshot.display.error_name
        ):
            for errors, color in zip(
                snapshot.previous_run.history.errors.T, (colors.train, colors.test), strict=True
            ):
                draw_curve(canvas, errors, theme.tint(color, 0.3), 1.4)
            name = (
                "unedited"
                if snapshot.run.document.edits and not snapshot.previous_run.document.edits
                else "previous"
            )
            canvas.label(
                label_edge(canvas),
                canvas.y_limits[1],
                f"pale: {name} run",
                colors.muted,
                "sw",
                size=0.92,
            )
        for name, errors, color in self.curves(snapshot):
            draw_curve(canvas, errors, color)
            labels.append((errors[last_in_view(canvas, len(errors) - 1)], name, color))
        if (best := history.best_test_stage) is not None and best < history.last_stage:
            lowest = history.errors[best, 1]
            canvas.dots([best], [lowest], colors.test, 9, hollow=True)
            if canvas.px(label_edge(canvas)) - canvas.px(best) < text_width(
                f"test, best at {best:,}"
            ):
                labels[1] = (labels[1][0], f"test, best at {best:,}", colors.test)
            else:
                canvas.label(
                    best, lowest, f"best at {best:,}", colors.test, "ne", size=0.92, backed=True
                )
        # Near zero there is no room under the lowest curve, so its label moves back along it.
        train = history.errors[: last_in_view(canvas, history.last_stage) + 1, 0]
        roomy = np.flatnonzero(canvas.py(train) < canvas.rect.bottom() - 1.4 * text_height())
        at = int(roomy[-1]) if len(roomy) else 0
        fits_before = canvas.px(at) - canvas.rect.left() > text_width("train")
        if at < len(train) - 1 and fits_before and snapshot.data.n_test:
            canvas.label(at, train[at], "train", colors.train, "sw", size=0.92)
            del labels[0]
        canvas.labels(label_edge(canvas), labels)

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        draw_cursor(canvas, snapshot.stage)
        for error, color in zip(
            snapshot.history.errors[snapshot.stage],
            (theme.colors.train, theme.colors.test),
            strict=True,
        ):
            canvas.marker(snapshot.stage, error, color, 6)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage = stage_at(snapshot, x)
        lines = [f"{snapshot.display.error_name} with {snapshot.display.rounds(stage)}"]
        for name, errors, _color in self.curves(snapshot):
            if stage < len(errors) and np.isfinite(errors[stage]):
                lines.append(f"{name}: {number(errors[stage])}")
        return "\n".join(lines)
