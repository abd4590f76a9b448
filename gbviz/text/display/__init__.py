"""How one model is named, scored and shown.

Whatever depends on a model's task, method, loss or library is decided here, so that a view never
has to ask which of those it has. Where a method takes a `sign`, 1 shows residuals as
prediction − actual, and −1 the other way round.

`ModelDisplay` has the words of `names.py` and `leaves.py`, and adds the scores.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from gbviz.explain.scores.catalog import DEFAULT_TOLERANCE, Purpose, Score, lead_score, scores_for
from gbviz.explain.stages.history import History
from gbviz.model.data.row_sets import RowSet
from gbviz.text.display.leaves import LeafWords
from gbviz.text.display.names import column_name as column_name
from gbviz.utils.caching import cached_per_object


@dataclass(frozen=True, eq=False)
class ModelDisplay(LeafWords):
    scores_are_weighted: bool = False

    @cached_property
    def purpose(self) -> Purpose:
        return Purpose.of(self.model)

    def scores(self, tolerance: int = DEFAULT_TOLERANCE) -> Mapping[str, Score]:
        """Those that apply, by key."""
        return scores_for(self.purpose, tolerance)

    @cached_property
    def lead_score(self) -> Score:
        """The one that fits the loss, which `History.errors` holds."""
        return lead_score(self.purpose)

    def score_name(self, score: Score, rows: str = "") -> str:
        """Such as "RMSE", or for some `rows`, "weighted test RMSE"."""
        name = f"{score.name} on given rows" if rows is RowSet.GIVEN else f"{rows} {score.name}"
        return "weighted " * self.scores_are_weighted + name.lstrip()

    @property
    def precision_note(self) -> str:
        """Whose average precision it is, since that of a common class is high for any model."""
        if len(self.class_names) != 2:
            return ""
        return f"Average precision is for {self.class_labels[1]}"

    @property
    def error_name(self) -> str:
        return self.score_name(self.lead_score)

    @property
    def shared_score(self) -> Score:
        """One that is fair to every method."""
        return self.scores()["error_rate"] if self.class_names else self.lead_score

    @property
    def headline_scores(self) -> tuple[Score, Score]:
        """One that is better when low, and one when high."""
        scores = self.scores()
        if self.class_names:
            return scores["log_loss"], scores["accuracy"]
        return self.lead_score, scores["r2"]

    @property
    def permutation_score(self) -> Score:
        low, high = self.headline_scores
        return high if low.key == "rmse" else low


@cached_per_object
def display_of(history: History) -> ModelDisplay:
    """The display of a recorded model, with digits that suit its training targets."""
    data = history.data
    y = None if data.y is None else data.y[data.train]
    return ModelDisplay(history.model, y, history.weights is not None)
