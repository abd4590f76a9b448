"""The forest experiment's results: how alike the trees are, how good alone, and together."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from gbviz.explain.diversity import FORESTS, MOST_ROWS, TREES, Diversity, ForestKind
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.color_key import ColorKey
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, row
from gbviz.text.numbers import counted, fixed, score_text

_HEADINGS = ("How alike the trees are", "One tree alone", f"{TREES} trees together")
_BAR_GAP = 3  # pixels between the forests' bars at one count


class ForestExperiment(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._diversity: Diversity | None = None
        self.plots = [
            Plot(heading, backdrop=partial(self._draw, which))
            for which, heading in enumerate(_HEADINGS)
        ]
        self.key, columns = ColorKey(), []
        for plot, text in zip(self.plots, _HEADINGS, strict=True):
            plot.tip, heading = self._tip, Line("text")
            heading.setText(text)
            columns.append((column(heading, (plot, 1), spacing=0), 1))
        self.key.show_classes("thresholds:", [forest.name for forest in FORESTS])
        self.setLayout(column((row(*columns, spacing=8), 1), self.key, spacing=2))

    def show_diversity(self, diversity: Diversity) -> None:
        self._diversity, places = diversity, _places(diversity)
        ticks = [(x, f"{n:,}") for x, n in zip(places.tolist(), diversity.counts, strict=True)]
        across = "features per split" + " (log)" * diversity.is_geometric
        for which, plot in enumerate(self.plots):
            values = [_values(diversity, forest, which) for forest in FORESTS]
            if which == 0:
                means, spreads = np.hstack([diversity.curve(forest) for forest in FORESTS])
                values = [means - spreads, np.minimum(means + spreads, 1)]
            title = f"test {diversity.score.name}" if which else "correlation"
            limits = limits_of(places, pad=0.07), limits_of(*values)
            plot.set_axes(*limits, across, title, lambda *_: ticks)

    def _draw(self, which: int, canvas: Canvas) -> None:
        if (diversity := self._diversity) is None:
            return
        x = _places(diversity)
        gap = theme.px(_BAR_GAP) / (canvas.px(1.0) - canvas.px(0.0))
        for index, forest in enumerate(FORESTS):
            values, color = _values(diversity, forest, which), theme.series(index)
            if which == 0:
                spreads, beside = diversity.curve(forest)[1], x + (index - 1.5) * gap
                canvas.segments(beside, values - spreads, beside, values + spreads, color, 1.6, 0.3)
            canvas.line(x, values, color, 1.8, "-" if forest.bootstrap else "--")
            canvas.dots(x, values, color, 6, hollow=forest.splitter == "random")

    def _tip(self, x: float, _: float) -> str | None:
        if (diversity := self._diversity) is None:
            return None
        count, score = diversity.counts[np.abs(_places(diversity) - x).argmin()], diversity.score
        lines = [f"With {counted(count, 'feature')} per split"]
        for forest in FORESTS:
            if (found := diversity.found.get((forest, count))) is not None:
                alone, together = (score_text(score, e) for e in diversity.errors[forest, count])
                lines.append(
                    f"{forest.name.replace(',', ' threshold,')}: {with_spread(*found)}; "
                    f"{score.name} {alone} alone, {together} together"
                )
        return "\n".join(lines)


def setup_words(diversity: Diversity) -> str:
    sampled = f", {MOST_ROWS:,} rows" * diversity.is_sampled
    return f"forests of {TREES} trees{sampled}" + ", no offset" * (
        diversity.data.offset is not None
    )


def with_spread(mean: float, spread: float) -> str:
    return f"{fixed(mean, 2)} ± {fixed(spread, 2)}"


def _places(diversity: Diversity) -> np.ndarray:
    counts = np.array(diversity.counts, float)
    return np.log(counts) if diversity.is_geometric else counts


def _values(diversity: Diversity, forest: ForestKind, which: int) -> np.ndarray:
    return diversity.error_curve(forest)[which - 1] if which else diversity.curve(forest)[0]
