"""How alike trees are: a matrix for this model, and an experiment on what makes forests differ."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QResizeEvent

from gbviz.explain.correlation import Correlation, correlate_trees
from gbviz.explain.diversity import (
    FORESTS,
    MOST_ROWS,
    TREES,
    Diversity,
    plan_diversity,
    run_diversity,
)
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.color_key import ColorKey
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import Ticker, limits_of, named_ticks, whole_ticks
from gbviz.gui.view import View
from gbviz.gui.views.compare.curves import draw_names, draw_note, with_name_room
from gbviz.gui.views.compare.job_button import JobButton
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, holding, row
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import row_weights
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import ModelDisplay
from gbviz.text.display.unscored import HELD_BACK, why_no_training
from gbviz.text.numbers import counted, fixed

_MOST_TREES = 500  # about a pixel each


class CorrelationView(View):
    name = "correlation"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Correlation between trees")
        self.correlation: Correlation | None = None  # of the shown run's trees
        self.diversity: Diversity | None = None  # None until the experiment is started
        self._shown: Diversity | None = None  # the same, while its data is on show
        self._trees = np.zeros(0, int)  # in the order of the matrix as it is drawn
        self._job, self._lowest = self.new_job(), 0.0
        shown = self.when_shown
        self.matrix = Plot(
            "Correlation of each pair of trees", shown(self._mark), self._draw_matrix
        )
        self.matrix.tip = self._pair_tip
        self.matrix.clicked.connect(self._go_to_tree)
        self.curves = Plot("Mean correlation by features per split", backdrop=self._draw_curves)
        self.curves.tip = self._forest_tip
        self.summary, self.key, self.setup = Line("text"), ColorKey(), Line("text")
        tip = "Grow forests with and without each source of randomness, and compare their trees"
        self.job_button = JobButton(self, "Run the experiment", tip, self.start)
        self.add_controls(self.job_button)
        self._model = holding(column(self.summary, (self.matrix, 1), self.key, spacing=0))
        self._experiment = holding(column(self.setup, (self.curves, 1), spacing=0))
        self.set_body(row((self._model, 41), (self._experiment, 59), spacing=12))
        self.curves.resized.connect(self.catch_up)

    def set_experiment_offered(self, offered: bool) -> None:
        self.job_button.setVisible(offered)
        self._experiment.setVisible(offered)
        self._limit_matrix()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._limit_matrix()

    def _limit_matrix(self) -> None:
        """Alone in a wide card, the matrix stays about square."""
        self._model.setMaximumWidth(self.height() if self._experiment.isHidden() else self.width())

    def start(self) -> None:
        """Run the experiment on the current data; `diversity` fills in."""
        document = self.session.document
        data = document.source.dataset
        plan = self.diversity = plan_diversity(
            data, sample_weight=row_weights(data, document.settings)
        )
        self.job_button.run(
            lambda progress: run_diversity(plan, document.settings.random_state, progress),
            lambda diversity: setattr(self, "diversity", diversity),
        )

    def why_empty(self, snapshot: Snapshot) -> str | None:
        history, data = snapshot.history, snapshot.data
        usable = np.count_nonzero(history.sample >= data.tested.start) >= 2  # none has weight 0
        self.job_button.setEnabled(bool(usable) and why_no_training(data) is None)
        if data.is_unsettled and not usable:
            return HELD_BACK
        if not usable and snapshot.display.is_imported:
            return "Trees are compared on test rows.\nAdd a test file in File › Import options."
        if not usable:
            return "Trees are compared on test rows.\nOpen data with a test share or a test file."
        return None

    def refresh(self, snapshot: Snapshot) -> None:
        is_weighted = snapshot.history.weights is not None
        self.caption.setText(f"mean ± s.d. on {'weighted ' * is_weighted}test rows")
        if self.is_new("run", snapshot.run):
            self._job.cancel()
            self.correlation = None
            self.summary.setText("This model: working…")
            self.matrix.redraw(backdrop=True)
        self._correlate(snapshot)
        if self.is_new("tree", snapshot.tree_index):
            self.matrix.redraw()
        if self.is_new("experiment", self.diversity, snapshot.data, self.curves.width()):
            is_current = self.diversity and self.diversity.data is snapshot.data
            self._shown = self.diversity if is_current else None
            self._show_experiment()

    def _correlate(self, snapshot: Snapshot) -> None:
        model, X = snapshot.model, snapshot.data.X[snapshot.data.tested]
        weights = of_rows(snapshot.history.weights, snapshot.data.tested)
        if snapshot.run.finished and model.default_stage:
            rounds = min(model.default_stage, max(_MOST_TREES // model.trees_per_round, 1))
            self._job.start(
                lambda progress: correlate_trees(model.at_stage(rounds), X, progress, weights),
                lambda found: self._show_matrix(found, model),
                key=snapshot.run,
            )

    def _show_matrix(self, found: Correlation, model: Ensemble) -> None:
        self.correlation, trees, (mean, spread) = found, len(found.matrix), found.summary()
        whole = trees == model.default_stage * model.trees_per_round
        subject = "This model" if whole else f"First {trees} trees"
        said = "no two trees vary" if np.isnan(mean) else _with_spread(mean, spread)
        self.summary.setText(f"{subject}: {said}")
        self._lowest = -1.0 if found.matrix.min() < -0.1 else 0.0
        self.key.show_ramp("correlation", (self._lowest, 1))
        self._trees = np.argsort(model.outputs[:trees], kind="stable")
        ticks: Ticker = whole_ticks
        title, last = "tree", trees - 0.5
        if model.outputs.any():  # interleaved, the classes' trees would show nothing but stripes
            names = ModelDisplay(model).class_names
            title, ticks = "trees by class", _class_ticks(names, trees / len(names))
        if found.constant.any():
            title += f" ({found.constant.sum()} constant: blank)"
        self.matrix.set_axes((-0.5, last), (last, -0.5), title, "", ticks, ticks)

    def _draw_matrix(self, canvas: Canvas) -> None:
        if (found := self.correlation) is not None:
            matrix, blank = (
                found.matrix[np.ix_(self._trees, self._trees)],
                found.constant[self._trees],
            )
            image = theme.ramp((matrix - self._lowest) / (1 - self._lowest))
            image[blank] = image[:, blank] = theme.rgb(theme.colors.card)
            edges = (-0.5, len(image) - 0.5)
            canvas.image(image, edges, edges, smooth=abs(canvas.py(1) - canvas.py(0)) < 1)

    def _mark(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.correlation is not None:
            for place in np.flatnonzero(self._trees == snapshot.tree_index).tolist():
                canvas.marker(place, place, theme.colors.text, 6)

    def _tree_at(self, place: float) -> int:
        return int(self._trees[min(max(round(place), 0), len(self._trees) - 1)])

    def _pair_tip(self, x: float, y: float) -> str | None:
        if (found := self.correlation) is None:
            return None
        across, down = self._tree_at(x), self._tree_at(y)
        value = fixed(found.matrix[down, across], 3)
        if found.constant[across] or found.constant[down]:
            value = "none, since one gives every row the same answer"
        return f"Correlation of trees {across} and {down}: {value}\nClick to go to tree {across}"

    def _go_to_tree(self, x: float, _: float) -> None:
        if self.correlation is not None:
            self.controller.playback.play(False)
            self.session.look_at_tree(self._tree_at(x))

    def _show_experiment(self) -> None:
        diversity = self._shown
        sampled = f", {MOST_ROWS:,} rows" if diversity and diversity.is_sampled else ""
        has_offset = diversity is not None and diversity.data.offset is not None
        self.setup.setText(f"Forests of {TREES} trees{sampled}{', no offset' * has_offset}")
        self.curves.zoomable = diversity is not None
        if diversity is None:
            self.curves.set_axes((0, 1), (0, 1), "features per split", "correlation", None)
            return
        means, spreads = np.hstack([diversity.curve(forest) for forest in FORESTS])
        y = limits_of(means - spreads, np.minimum(means + spreads, 1))
        x = with_name_room(
            self.curves, (-0.4, len(diversity.counts) - 0.8), [f.name for f in FORESTS]
        )
        ticks = named_ticks([f"{count:,}" for count in diversity.counts])
        self.curves.set_axes(x, y, "features per split", "correlation", ticks)

    def _draw_curves(self, canvas: Canvas) -> None:
        if (diversity := self._shown) is None:
            draw_note(canvas, "What makes a forest's trees differ?", "Run the experiment to see.")
            return
        ends = []
        for index, forest in enumerate(FORESTS):
            (means, spreads), color = diversity.curve(forest), theme.series(index)
            x = np.arange(len(means)) + (index - 1.5) * 0.09  # so that the bars stand apart
            canvas.segments(x, means - spreads, x, means + spreads, color, 1.6, alpha=0.4)
            canvas.line(x, means, color, 1.8, "-" if forest.bootstrap else "--")
            canvas.dots(x, means, color, 6, hollow=forest.splitter == "random")
            ends += [(x[i], means[i], forest.name, color) for i in np.flatnonzero(means > -2)[-1:]]
        draw_names(canvas, len(diversity.counts) - 0.8, ends)

    def _forest_tip(self, x: float, _: float) -> str | None:
        if (diversity := self._shown) is None:
            return None
        count = diversity.counts[min(max(round(x), 0), len(diversity.counts) - 1)]
        lines = [
            f"{forest.name.replace(',', ' threshold,')}: {_with_spread(*found)}"
            for (forest, features), found in diversity.found.items()
            if features == count
        ]
        return "\n".join([f"With {counted(count, 'feature')} per split", *lines])


def _class_ticks(names: Sequence[str], trees_each: float) -> Ticker:
    """Each name in the middle of its block of trees."""
    ticker = named_ticks(names)
    return lambda _low, _high, most: [
        ((index + 0.5) * trees_each - 0.5, name) for index, name in ticker(0, len(names), most)
    ]


def _with_spread(mean: float, spread: float) -> str:
    return f"{fixed(mean, 2)} ± {fixed(spread, 2)}"
