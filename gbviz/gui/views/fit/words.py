"""What the Fit view says: over each panel, under them all, and when hovered."""

import numpy as np

from gbviz.explain.digits import counted, exact, fixed, number, percent, value_text
from gbviz.explain.fitted import fits_signs, fitted_noun, fitted_phrase, leaf_rule
from gbviz.explain.rules import class_label, round_noun, tree_name
from gbviz.explain.scores import error_name
from gbviz.explain.surface_step import corrects
from gbviz.gui.views.fit.picture import Picture
from gbviz.model.ensemble import Combine
from gbviz.model.settings import SPECS

NO_TREE = "Press → for the first tree"

_COMBINED = {
    Combine.MEAN: "averaged",
    Combine.VOTE: "in a weighted vote",
    Combine.MEDIAN: "by their weighted median",
}


def model_heading(picture: Picture, after: bool) -> tuple[str, str]:
    """A title and its detail."""
    moment, model = picture.moment, picture.moment.model
    stage = moment.stage if after else max(moment.stage - 1, 0)
    details = [counted(stage, round_noun(model)) if stage else "the first guess"]
    if after and stage and not model.is_additive:
        details[0] += f" {_COMBINED[model.combine]}" * (stage > 1)
    elif after and stage and model.trees_per_round == 1 and model.origin is None:
        weight = moment.sign * model.weights[stage - 1]
        rate = f"{'−' if weight < 0 else '+'} {exact(float(f'{abs(weight):.6g}'))}"
        details[0] += f" = before {rate} × tree {stage - 1}"
        details[0] += ", in log-odds" * bool(picture.classes)
    if (scores := moment.history.summaries[stage].train) is not None:
        details.append(f"training {error_name(model)} {number(scores.error, 3)}")
    return "After" if after else "Before", " · ".join(details)


def tree_heading(picture: Picture) -> tuple[str, str]:
    moment, model = picture.moment, picture.moment.model
    title = "Next tree" if moment.tree_index is None else tree_name(model, moment.tree_index)
    if not corrects(model):
        detail = "its own answer"
    elif picture.step.residuals is None:
        detail = f"its correction, as {moment.residual_name}"
    elif picture.classes and model.trees_per_round == 1:
        name = picture.classes[picture.step.output if model.n_outputs > 1 else 1]
        detail = f"fits {fitted_phrase(model, moment.sign, False)} for {class_label(name)}"
    else:
        detail = f"fits {fitted_phrase(model, moment.sign, not picture.is_map)}"
        detail += f" · {leaf_rule(model)}" * fits_signs(model)
    return title, detail + " · larger dots count more" * (picture.weights is not None)


def residual_title(picture: Picture) -> str:
    """For the axis of a tree that corrects."""
    moment = picture.moment
    return "residual" if picture.step.residuals is None else fitted_noun(moment.model, moment.sign)


def caption(picture: Picture) -> str:
    moment = picture.moment
    if picture.is_slice:
        return f"a slice through {moment.followed.name}"
    return moment.run.document.source.name


def footnote(picture: Picture, model_only: bool) -> str:
    """How to read the panels."""
    moment, dots, notes = picture.moment, picture.dots, []
    if picture.is_slice:
        notes.append(f"The other features keep the values of {moment.followed.name}.")
    if len(dots.at):
        sampled = f"a sample of {len(dots.at):,} rows" if moment.history.is_sampled else "all rows"
        notes += [f"Dots are {sampled}, on the slice or not."] * picture.is_slice
        notes += [f"Dots are {sampled}."] * (moment.history.is_sampled and not picture.is_slice)
        notes += ["Rings are test rows."] * (dots.n_train < len(dots.at))
    if lacking := int(np.isnan(dots.at).any(axis=1).sum()):
        notes.append(f"Not drawn: {counted(lacking, 'row')} with a missing value.")
    if picture.is_map and picture.step.residuals is not None and not model_only:
        notes.append(f"Residuals are {moment.residual_name}.")
    if picture.truth is not None and picture.is_map:
        notes.append(f"Dotted: the true {'boundary' if picture.classes else 'contours'}.")
    return " ".join(notes)


def ghost_name(picture: Picture) -> str:
    ghost, now = picture.moment.ghost, picture.moment.run.document.settings
    assert ghost is not None
    then = ghost.document.settings
    changed = [name for name in SPECS if getattr(then, name) != getattr(now, name)]
    if not changed:
        return "grey: previous run"
    spec, value = SPECS[changed[0]], getattr(then, changed[0])
    return f"grey: previous run ({spec.label}: {spec.words.get(value, value)})".lower()


def row_tip(picture: Picture, dot: int) -> str:
    moment, model = picture.moment, picture.moment.model
    lines = [moment.data.row_name(moment.history.sample[dot])]
    for feature in picture.features:
        shown = value_text(model.features[feature], moment.sample_X[dot, feature], 4)
        lines.append(f"{model.features[feature].name} = {shown}")
    if (y := picture.dots.y) is not None:
        actual = picture.classes[int(y[dot])] if picture.classes else number(y[dot])
        lines.append(f"{model.target.name} = {actual}")
    return "\n".join([*lines, "Click to follow it"])


def place_tip(picture: Picture, x: float, y: float) -> str:
    moment, step = picture.moment, picture.step
    up, across = picture.surface.cell_at(x, y)
    lines = [f"before: {_answer(picture, step.before[:, up, across])}"]
    if step.tree is not None:
        said = step.tree[:, up, across]
        correction = fixed(moment.sign * said[0], moment.history.decimals, signed=True)
        shown = correction if corrects(moment.model) else _answer(picture, said)
        lines.append(f"tree {moment.tree_index}: {shown}")
        lines.append(f"after: {_answer(picture, step.after[:, up, across])}")
    return "\n".join(lines)


def _answer(picture: Picture, values: np.ndarray) -> str:
    if picture.classes:
        return f"{picture.classes[values.argmax()]} {percent(values.max())}"
    return fixed(values[0], picture.moment.history.decimals)
