"""Adding, moving and erasing rows by hand. One stroke of the mouse is one change to undo."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gbviz.explain.stages.recorder import SAMPLE_TEST_ROWS, SAMPLE_TRAIN_ROWS
from gbviz.io.preparation.source import Source
from gbviz.model.data.features import Kind
from gbviz.state.document import Document
from gbviz.state.editing.rows import PAINTED, marked_name, rows_to_spare, with_rows
from gbviz.state.fitting_settings import check_loss
from gbviz.state.session import Session
from gbviz.utils.errors import GbvizError

_NEW = -1  # the origin of a row that was added


def why_unpaintable(document: Document) -> str | None:
    data = document.source.dataset
    if document.imported is not None or data.y is None:
        return "An imported model cannot be refitted, so its data cannot be painted."
    if data.offset is not None:
        return "A painted point would have no offset, so data with one cannot be painted."
    if data.weights is not None and not data.weights.all():
        return "Rows of weight 0 are not drawn, so data with any cannot be painted."
    if len(data.features) > 2 or any(f.kind is not Kind.NUMBER for f in data.features):
        return "To paint points, choose toy data, or a table with one or two numeric features."
    if data.n_train > SAMPLE_TRAIN_ROWS or data.n_test > SAMPLE_TEST_ROWS:  # all must be on show
        return (
            f"Painting takes up to {SAMPLE_TRAIN_ROWS:,} training and {SAMPLE_TEST_ROWS} test rows."
        )
    return None


def painted_name(source: Source) -> str:
    return marked_name(source, PAINTED)


@dataclass(frozen=True, eq=False)
class Points:
    """The rows of a data set, training rows first."""

    X: np.ndarray
    y: np.ndarray
    n_train: int
    origins: np.ndarray  # each row's number when the stroke began


class Stroke:
    """One drag of the mouse.

    `points` follows the mouse at once. The document follows whenever a refit has ended.
    """

    def __init__(self, session: Session, label: str) -> None:
        if reason := why_unpaintable(session.document):
            raise GbvizError(reason)
        self._session, self._label = session, label
        self._original = self._latest = session.document.source
        data = self._original.dataset
        self.points = self._sent = Points(data.X, data.actual, data.n_train, np.arange(data.n_rows))

    def add(self, x: np.ndarray, y: float) -> None:
        """Add a training row."""
        old, end = self.points, self.points.n_train
        if end >= SAMPLE_TRAIN_ROWS:
            raise GbvizError(f"Painting takes up to {SAMPLE_TRAIN_ROWS:,} training rows.")
        X, origins = np.insert(old.X, end, x, axis=0), np.insert(old.origins, end, _NEW)
        self._set(Points(X, np.insert(old.y, end, y), end + 1, origins))

    def move(self, row: int, x: np.ndarray, y: float) -> None:
        moved = replace(self.points, X=self.points.X.copy(), y=self.points.y.copy())
        moved.X[row], moved.y[row] = x, y
        self._set(moved)

    def erase(self, rows: np.ndarray) -> None:
        """Erase the rows of a mask. Any that training needs are kept, and an error says why."""
        old, kept = self.points, ~rows
        training, labels = kept[: old.n_train], old.y[: old.n_train]
        has_classes = bool(self._original.dataset.target.classes)
        spared, reason = rows_to_spare(labels, training, has_classes, "point")
        kept[spared] = True
        if not kept.all():
            self._set(Points(old.X[kept], old.y[kept], int(training.sum()), old.origins[kept]))
        if spared:
            raise GbvizError(reason)

    def end(self) -> None:
        self._send()
        self._session.end_gesture()

    @property
    def is_stale(self) -> bool:
        """Whether something else, such as undo, has changed the data since."""
        return self._session.document.source is not self._latest

    def _weights(self, points: Points) -> np.ndarray:
        """A new point gets the median weight, so that it pulls like the others."""
        data = self._original.dataset
        if data.weights is None:
            return np.ones(len(points.y))
        usual = np.quantile(data.weights[data.train], 0.5, method="lower")
        return np.where(points.origins == _NEW, usual, data.weights[points.origins])

    def _set(self, points: Points) -> None:
        check_loss(self._session.document.settings, self._original.dataset.target, points.y)
        self.points = points
        self._session.training.when_idle(self._send)  # refits run to their end, so none is wasted

    def _send(self) -> None:
        if self.points is not self._sent and not self.is_stale:
            self._sent, source = self.points, self._source()
            document = replace(self._session.document, source=source, edits=())
            self._session.change(document, self._label, dragging=True)
            self._latest = source

    @cached_property
    def _unused_columns(self) -> pd.DataFrame | None:
        original = self._original
        used = original.columns_in_use
        return original.cells().drop(columns=used) if original.table.shape[1] > len(used) else None

    def _source(self) -> Source:
        original, points = self._original, self.points
        data = original.dataset
        columns = {feature.name: points.X[:, at] for at, feature in enumerate(data.features)}
        labels = (
            np.array(data.target.classes)[points.y.astype(int)] if data.target.classes else None
        )
        columns[data.target.name] = points.y if labels is None else labels
        weights = self._weights(points)
        if data.weight_name is not None:
            columns[data.weight_name] = weights
        table = pd.DataFrame(columns)
        if self._unused_columns is not None:
            unused = self._unused_columns.reindex(points.origins).reset_index(drop=True)
            table = pd.concat([table, unused], axis=1)[original.table.columns]
        return with_rows(original, painted_name(original), table, points.n_train)
