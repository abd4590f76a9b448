"""One step of training on a slice: the model before it, the tree, and the model after it."""

from dataclasses import dataclass

import numpy as np

from gbviz.explain.effects.surface import Surface
from gbviz.explain.stages.fitted import fits_signs
from gbviz.explain.stages.history import History
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, as_answers, raw_scores, residual_sign, scored_values
from gbviz.utils.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class SurfaceStep:
    """One round on a slice.

    At stage 0 there is no tree, and `before` and `after` are both the first guess.
    """

    before: np.ndarray  # as `Surface.answers`
    after: np.ndarray
    tree: np.ndarray | None  # its own answers; or, if it is an increment, (1, up, across) residuals
    boxes: np.ndarray  # as `Surface.boxes`
    output: int  # the one whose residuals these are
    residuals: np.ndarray | None  # `History.sample_fitted`, if trees correct
    fit: np.ndarray | None  # `tree`, or if that has another scale, leaves' mean `residuals`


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
    model, y, earlier = surface.model, history.data.y, max(stage - 1, 0)
    before, after = surface.answers(earlier, progress), surface.answers(stage, progress)
    index = earlier * model.trees_per_round + part
    output, tree, boxes = 0, None, np.zeros((0, 5), np.int64)
    if stage:
        values = scored_values(model)[slice(*model.trees.starts[index : index + 2])]
        output, boxes = int(model.outputs[index]), surface.boxes(index)
        if trees_are_increments(model):
            # Where a leaf holds a value per class, show the class that the anchor is given.
            column = (
                int(raw_scores(model, surface.anchor[None])[0].argmax())
                if values.shape[1] > 1
                else 0
            )
            output += column
            per_leaf = residual_sign(model) * values[:, column, None]
        else:
            per_leaf = as_answers(model, apply_link(model, values))
        tree = surface.filled(boxes, per_leaf)
    residuals, fit = None, tree
    if model.is_additive and y is not None:
        residuals = history.sample_fitted(earlier, output)
        if stage and shows_leaf_means(model):
            fit = surface.filled(boxes, np.nan_to_num(history.moments(index).mean)[:, None])
    return SurfaceStep(before, after, tree, boxes, output, residuals, fit)


def borders(levels: np.ndarray, xs: np.ndarray, ys: np.ndarray, every: int) -> np.ndarray:
    """(points, 2) where `levels` (up, across) changes, on every so many lines of the grid."""
    row, column = np.nonzero(np.diff(levels[::every], axis=1))
    upright = np.column_stack([(xs[column] + xs[column + 1]) / 2, ys[row * every]])
    row, column = np.nonzero(np.diff(levels[:, ::every], axis=0))
    flat = np.column_stack([xs[column * every], (ys[row] + ys[row + 1]) / 2])
    return np.vstack([upright, flat])
