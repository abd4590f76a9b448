"""How alike trees are: a matrix for this model, and an experiment on what makes forests differ."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QResizeEvent

from gbviz.explain.correlation import Correlation, correlate_trees
from gbviz.explain.diversity import (
    Diversity,
    plan_diversity,
    run_diversity,
)
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.explain.scores.staged import score_single_trees
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.color_key import ColorKey
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import Ticker, named_ticks, whole_ticks
from gbviz.gui.view import View
from gbviz.gui.views.compare.forest_experiment import ForestExperiment, setup_words, with_spread
from gbviz.gui.views.compare.job_button import JobButton
from gbviz.gui.views.compare.single_trees import SingleTreesPlot
from gbviz.gui.widgets.controls import Segments
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, holding, row
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import row_weights
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import ModelDisplay
from gbviz.text.display.unscored import HELD_BACK, why_no_training
from gbviz.text.numbers import fixed
from gbviz.utils.progress import Progress

_MOST_TREES = 500  # about a pixel each


class CorrelationView(View):
    name = "correlation"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Correlation between trees")
        self.correlation: Correlation | None = None  # of the shown run's trees
        self.diversity: Diversity | None = None  # None until the experiment is started
        self._trees = np.zeros(0, int)  # in the order of the matrix as it is drawn
        self._job, self._lowest = self.new_job(), 0.0
        shown = self.when_shown
        self.matrix = Plot(
            "Correlation of each pair of trees", shown(self._mark), self._draw_matrix
        )
        self.matrix.tip = self._pair_tip
        self.matrix.clicked.connect(self._go_to_tree)
        self.single_trees, self.experiment = SingleTreesPlot(self), ForestExperiment()
        self.summary, self.key, heading = Line("text"), ColorKey(), Line("text")
        heading.setText("What combining them gains")
        self.page = Segments({"model": "This model", "experiment": "Experiment"})
        self.page.chosen.connect(self.catch_up)
        tip = "Grow forests with and without each source of randomness, and compare their trees"
        self.job_button = JobButton(self, "Run the experiment", tip, self.start)
        self.add_controls(self.page, self.job_button)
        self._matrix = holding(column(self.summary, (self.matrix, 1), self.key, spacing=0))
        self._errors = holding(column(heading, (self.single_trees, 1), spacing=0))
        self._model = holding(row((self._matrix, 41), (self._errors, 59), spacing=12))
        self.set_body(column(self._model, self.experiment))

    def set_experiment_offered(self, offered: bool) -> None:
        self.job_button.setVisible(offered)
        self.catch_up()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._limit_matrix()

    def _limit_matrix(self) -> None:
        """Alone in a wide card, the matrix stays about square."""
        self._matrix.setMaximumWidth(self.height() if self._errors.isHidden() else self.width())

    def show_model(self) -> None:
        self.page.show_value("model")
        self.catch_up()

    def start(self) -> None:
        """Run the experiment on the current data; `diversity` fills in."""
        document = self.session.document
        data = document.source.dataset
        plan = self.diversity = plan_diversity(
            data, sample_weight=row_weights(data, document.settings)
        )
        self.page.show_value("experiment")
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
        diversity = self.diversity
        if self.job_button.isHidden() or not (diversity and diversity.data is snapshot.data):
            diversity = None
        self.page.setVisible(diversity is not None)
        if self.page.value != "experiment":
            diversity = None
        self._model.setVisible(diversity is None)
        self.experiment.setVisible(diversity is not None)
        rows = "weighted " * (snapshot.history.weights is not None) + "test rows"
        caption = f"{setup_words(diversity)}, on {rows}" if diversity else f"mean ± s.d. on {rows}"
        self.caption.setText(caption)
        if diversity is None:
            self._show_model(snapshot)
        elif self.is_new("experiment", diversity):
            self.experiment.show_diversity(diversity)

    def _show_model(self, snapshot: Snapshot) -> None:
        if self.is_new("run", snapshot.run):
            self._job.cancel()
            self.correlation = None
            self.summary.setText("This model: working…")
            self.matrix.redraw(backdrop=True)
            self.single_trees.show_errors(snapshot, np.zeros(0))
            self._errors.setVisible(_rows_for_single_trees(snapshot) is not None)
            self._limit_matrix()
        self._correlate(snapshot)
        if self.is_new("tree", snapshot.tree_index):
            self.matrix.redraw()
            self.single_trees.redraw()

    def _correlate(self, snapshot: Snapshot) -> None:
        model, data = snapshot.model, snapshot.data
        weights = of_rows(snapshot.history.weights, data.tested)
        rows, score = _rows_for_single_trees(snapshot), snapshot.display.shared_score

        def work(progress: Progress) -> tuple[Correlation, np.ndarray]:
            rounds = min(model.default_stage, max(_MOST_TREES // model.trees_per_round, 1))
            first = model.at_stage(rounds)
            alone = np.zeros(0)
            if rows is not None:
                alone = score_single_trees(score, first, data.X, rows, progress)
            return correlate_trees(first, data.X[data.tested], progress, weights), alone

        def show(found: tuple[Correlation, np.ndarray]) -> None:
            self._show_matrix(found[0], model)
            self.single_trees.show_errors(snapshot, found[1])

        if snapshot.run.finished and model.default_stage:
            self._job.start(work, show, key=snapshot.run)

    def _show_matrix(self, found: Correlation, model: Ensemble) -> None:
        self.correlation, trees, (mean, spread) = found, len(found.matrix), found.summary()
        whole = trees == model.default_stage * model.trees_per_round
        subject = "This model" if whole else f"First {trees} trees"
        said = "no two trees vary" if np.isnan(mean) else with_spread(mean, spread)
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


def _rows_for_single_trees(snapshot: Snapshot) -> ScoredRows | None:
    """None for boosting, whose trees hold corrections and have no error of their own."""
    rows = snapshot.history.parts[snapshot.data.tested_part]
    return None if snapshot.display.is_boosted else rows


def _class_ticks(names: Sequence[str], trees_each: float) -> Ticker:
    """Each name in the middle of its block of trees."""
    ticker = named_ticks(names)
    return lambda _low, _high, most: [
        ((index + 0.5) * trees_each - 0.5, name) for index, name in ticker(0, len(names), most)
    ]
