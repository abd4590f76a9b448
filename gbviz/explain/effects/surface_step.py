"""One step of training on a slice: the model before it, the tree, and the model after it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Surface
from gbviz.explain.stages.fitted import fits_signs
from gbviz.explain.stages.history import History
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import raw_scores, residual_sign, scored_values, shown_answers
from gbviz.utils.progress import Progress, no_progress


class RowAnswers(NamedTuple):
    """The same round for the history's sample, whose rows may lie off the slice.

    Arrays are as `SurfaceStep`'s of the same names, with rows in place of (up, across).
    """

    before: np.ndarray
    after: np.ndarray
    tree: np.ndarray | None = None
    fit: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class SurfaceStep:
    """One round on a slice.

    At stage 0 there is no tree, and `before` and `after` are both the first guess.
    """

    surface: Surface
    raw_before: np.ndarray  # as `Surface.raw`
    raw_after: np.ndarray
    tree: np.ndarray | None  # its own answers; or, if it is an increment, (1, up, across) residuals
    factor: float  # an increment adds `factor` × `tree` to the score
    boxes: np.ndarray  # as `Surface.boxes`
    output: int  # the one whose residuals these are
    residuals: np.ndarray | None  # `History.sample_fitted`, if trees correct
    fit: np.ndarray | None  # `tree`, or if that has another scale, leaves' mean `residuals`
    rows: RowAnswers

    @cached_property
    def before(self) -> np.ndarray:
        """As `Surface.answers`."""
        return self.surface.answers_of(self.raw_before)

    @cached_property
    def after(self) -> np.ndarray:
        return self.surface.answers_of(self.raw_after)

    @cached_property
    def unshrunk(self) -> np.ndarray:
        """`after`, had the round been added in full; or else the tree's own answers."""
        model, rate = self.surface.model, abs(self.factor)
        if self.tree is not None and not trees_are_increments(model):
            return self.tree
        if not model.is_additive or rate in (0, 1):
            return self.after
        with np.errstate(over="ignore"):
            whole = self.raw_before + (self.raw_after - self.raw_before) / rate
            return self.surface.answers_of(whole)


def trees_are_increments(model: Ensemble) -> bool:
    """Whether a tree holds a part of one score, and not a whole answer."""
    return model.is_additive or scored_values(model).shape[1] != model.n_outputs


def shows_leaf_means(model: Ensemble) -> bool:
    """Whether leaves' values would make no sense on the axis of what they were fitted to."""
    return fits_signs(model) or (model.link == "exp" and model.target_transform is None)


def step_on(
    surface: Surface, history: History, stage: int, part: int = 0, progress: Progress = no_progress
) -> SurfaceStep:
    """The round that ends at `stage`, on a surface.

    `part` chooses among a round's trees. Residuals are prediction − actual.
    """
    model, earlier = surface.model, max(stage - 1, 0)
    raws = surface.raw(earlier, progress), surface.raw(stage, progress)
    rows = RowAnswers(*(shown_answers(model, history.sample_raw(k)).T for k in (earlier, stage)))
    index = earlier * model.trees_per_round + part
    output = int(model.outputs[index])
    residuals = None
    if model.is_additive and history.data.y is not None:
        residuals = history.sample_fitted(earlier, output)
    if not stage:
        no_boxes = np.zeros((0, 5), np.int64)
        return SurfaceStep(surface, *raws, None, 0, no_boxes, output, residuals, None, rows)
    values = scored_values(model)[slice(*model.trees.starts[index : index + 2])]
    boxes, weight = surface.boxes(index), float(model.weights[index])
    if trees_are_increments(model):
        column = favoured_class(surface) if values.shape[1] > 1 else 0
        output += column
        per_leaf = residual_sign(model) * values[:, column, None]
    else:
        per_leaf = shown_answers(model, values)
    leaves = model.trees[index].apply(history.sample_X)
    tree = fit = surface.filled(boxes, per_leaf)
    fitted = per_leaf
    if residuals is not None and shows_leaf_means(model):
        fitted = np.nan_to_num(history.moments(index).mean)[:, None]
        fit = surface.filled(boxes, fitted)
    rows = rows._replace(tree=per_leaf[leaves].T, fit=fitted[leaves].T)
    factor = residual_sign(model) * weight
    return SurfaceStep(surface, *raws, tree, factor, boxes, output, residuals, fit, rows)


def favoured_class(surface: Surface) -> int:
    """The class to show where a leaf holds a value for each: the one that the anchor is given."""
    return int(raw_scores(surface.model, surface.anchor[None])[0].argmax())


def borders(levels: np.ndarray, xs: np.ndarray, ys: np.ndarray, every: int) -> np.ndarray:
    """(points, 2) where `levels` (up, across) changes, on every so many lines of the grid."""
    row, column = np.nonzero(np.diff(levels[::every], axis=1))
    upright = np.column_stack([(xs[column] + xs[column + 1]) / 2, ys[row * every]])
    row, column = np.nonzero(np.diff(levels[:, ::every], axis=0))
    flat = np.column_stack([xs[column * every], (ys[row] + ys[row + 1]) / 2])
    return np.vstack([upright, flat])


def edges_between(levels: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """(4, lines) x0, y0, x1 and y1 of the straight runs along which `levels` (up, across) changes.

    `xs` and `ys` are the edges of its cells.
    """

    def upright(cells: np.ndarray, across: np.ndarray, up: np.ndarray) -> np.ndarray:
        differs = (cells[:, 1:] != cells[:, :-1]).T
        column, row = np.nonzero(np.diff(differs, axis=1, prepend=False, append=False))
        x = across[column[::2] + 1]
        return np.array([x, up[row[::2]], x, up[row[1::2]]])

    return np.hstack([upright(levels, xs, ys), upright(levels.T, ys, xs)[[1, 0, 3, 2]]])
