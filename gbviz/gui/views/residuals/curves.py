"""The two plots over all stages: the band of residuals, and the error."""

import numpy as np

from gbviz.explain.digits import counted, fixed, number
from gbviz.explain.rules import round_noun
from gbviz.explain.scores import error_name
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas
from gbviz.gui.ticks import limits_of
from gbviz.gui.time_plot import TimePlot, draw_cursor, draw_curve, label_edge, stage_at
from gbviz.gui.view import View
from gbviz.state.moment import Moment


class BandPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(view.hub, "Residual band", shown(self._draw_now), shown(self._draw_run))
        self.tip = shown(self._tip)

    def show_run(self, moment: Moment) -> None:
        low, high = limits_of(moment.sign * moment.history.residual_range, 0)
        headroom = (high - low) * min(0.12, theme.px(16) / self.height())  # for the legend
        self.span(moment, (low, high + headroom), "residual", titled=False)

    def _draw_run(self, moment: Moment, canvas: Canvas) -> None:
        colors, bands = theme.colors, moment.sign * moment.history.bands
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
        if (followed := moment.followed.residuals) is not None:
            draw_curve(canvas, moment.sign * followed, colors.followed)
            end = moment.sign * followed[-1]
            canvas.label(
                right, end, moment.followed.name, colors.followed, "sw", size=0.92, backed=True
            )

    def _draw_now(self, moment: Moment, canvas: Canvas) -> None:
        draw_cursor(canvas, moment.stage)
        if (followed := moment.followed.residuals) is not None:
            canvas.marker(
                moment.stage, moment.sign * followed[moment.stage], theme.colors.followed, 7
            )

    def _tip(self, moment: Moment, x: float, _: float) -> str:
        stage, history = stage_at(moment, x), moment.history
        ends = [fixed(v, history.decimals) for v in np.sort(moment.sign * history.bands[stage])]
        return (
            f"With {counted(stage, round_noun(moment.model))}\nmiddle 50%: {ends[2]} to {ends[4]}\n"
            f"middle 90%: {ends[1]} to {ends[5]}\nall rows: {ends[0]} to {ends[6]}"
        )


class ErrorPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(view.hub, "Error curves", shown(self._draw_now), shown(self._draw_run))
        self.tip = shown(self._tip)

    def show_run(self, moment: Moment) -> None:
        top = limits_of(moment.history.errors, 0)[1]
        room = min(0.2, theme.px(22) / self.height())  # for a label under a curve that reaches 0
        self.span(moment, (-room * top, top), error_name(moment.model))

    def curves(self, moment: Moment) -> list[tuple[str, np.ndarray, str]]:
        colors, (train, test) = theme.colors, moment.history.errors.T
        curves = [("train", train, colors.train), ("test", test, colors.test)]
        held_out = moment.model.held_out
        if held_out is not None and held_out.measure == error_name(moment.model):
            curves.append((held_out.name, np.array([np.nan, *held_out.errors]), colors.control))
        return curves

    def _draw_run(self, moment: Moment, canvas: Canvas) -> None:
        colors, history, labels = theme.colors, moment.history, []
        if moment.ghost is not None and error_name(moment.ghost.model) == error_name(moment.model):
            for errors, color in zip(
                moment.ghost.history.errors.T, (colors.train, colors.test), strict=True
            ):
                draw_curve(canvas, errors, theme.tint(color, 0.3), 1.4)
            name = (
                "unedited"
                if moment.run.document.edits and not moment.ghost.document.edits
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
        for name, errors, color in self.curves(moment):
            draw_curve(canvas, errors, color)
            labels.append((errors[-1], name, color))
        if (best := history.best_test_stage) is not None:
            lowest = history.errors[best, 1]
            canvas.dots([best], [lowest], colors.test, 9, hollow=True)
            if best > 0.62 * label_edge(canvas):
                labels[1] = (labels[1][0], f"test, best at {best:,}", colors.test)
            else:
                canvas.label(
                    best, lowest, f"best at {best:,}", colors.test, "ne", size=0.92, backed=True
                )
        canvas.labels(label_edge(canvas), labels)

    def _draw_now(self, moment: Moment, canvas: Canvas) -> None:
        draw_cursor(canvas, moment.stage)
        for error, color in zip(
            moment.history.errors[moment.stage],
            (theme.colors.train, theme.colors.test),
            strict=True,
        ):
            canvas.marker(moment.stage, error, color, 6)

    def _tip(self, moment: Moment, x: float, _: float) -> str:
        stage = stage_at(moment, x)
        lines = [f"{error_name(moment.model)} with {counted(stage, round_noun(moment.model))}"]
        for name, errors, _color in self.curves(moment):
            if stage < len(errors) and np.isfinite(errors[stage]):
                lines.append(f"{name}: {number(errors[stage])}")
        return "\n".join(lines)
