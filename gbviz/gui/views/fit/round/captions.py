"""What the Fit view says: over each panel, under them all, and when hovered."""

import numpy as np

from gbviz.gui.views.fit.round.picture import FitPicture, is_at_zero_offset
from gbviz.model.data.row_sets import RowSet
from gbviz.model.settings import SPECS
from gbviz.text.display import column_name
from gbviz.text.display.unscored import HELD_BACK
from gbviz.text.display.weights import weight_name
from gbviz.text.numbers import counted, fixed, number, percent, value_text

NO_TREE = "Press → for the first tree"


def model_heading(picture: FitPicture, after: bool) -> tuple[str, str]:
    """A title and its detail."""
    snapshot = picture.snapshot
    stage = snapshot.stage if after else max(snapshot.stage - 1, 0)
    details = [snapshot.display.rounds(stage) if stage else "the first guess"]
    if after and stage:
        details[0] += snapshot.display.how_combined(stage, snapshot.sign)
    if snapshot.summary.train is not None:
        error = snapshot.history.errors[stage, 0]
        name = snapshot.display.score_name(snapshot.display.lead_score, snapshot.data.row_sets[0])
        details.append(f"{name} {number(error, 3)}")
    return "After" if after else "Before", " · ".join(details)


def tree_heading(picture: FitPicture) -> tuple[str, str]:
    snapshot, model = picture.snapshot, picture.snapshot.model
    title = (
        "Next tree"
        if snapshot.tree_index is None
        else snapshot.display.tree_name(snapshot.tree_index)
    )
    if not snapshot.display.trees_are_increments:
        detail = "its own answer"
    elif picture.step.residuals is None:
        detail = f"its correction, as {snapshot.display.fitted_residual_name(snapshot.sign)}"
        if not snapshot.display.predicts_target:
            detail = "what it adds to the score"
    elif not snapshot.data.has_training_rows:
        noun = snapshot.display.fitted_noun(snapshot.sign)
        detail = f"beside the {snapshot.data.row_sets[0]} rows' {noun}s"
    elif picture.classes and model.trees_per_round == 1:
        name = snapshot.display.label_of_output(picture.step.output)
        detail = f"fits {snapshot.display.fitted_phrase(snapshot.sign, False)} for {name}"
    else:
        detail = f"fits {snapshot.display.fitted_phrase(snapshot.sign, not picture.is_map)}"
        detail += f" · {snapshot.display.leaf_rule}" * bool(snapshot.display.leaf_rule)
        detail += " · drawn as means, but leaves hold Newton steps" * snapshot.display.has_log_link
    return title, detail + " · larger dots count more" * (picture.weights is not None)


def residual_title(picture: FitPicture) -> str:
    """The title of the tree panel's axis, where trees are fitted to corrections."""
    snapshot = picture.snapshot
    if not snapshot.display.predicts_target:
        return "step"
    return (
        "residual"
        if picture.step.residuals is None
        else snapshot.display.fitted_noun(snapshot.sign)
    )


def caption(picture: FitPicture) -> str:
    snapshot = picture.snapshot
    if picture.is_slice:
        return f"a slice through {snapshot.followed.name}"
    return snapshot.run.document.source.name


def footnote(picture: FitPicture, model_only: bool) -> str:
    """How to read the panels."""
    snapshot, dots, notes = picture.snapshot, picture.dots, []
    if picture.is_slice:
        notes.append(f"The other features keep the values of {snapshot.followed.name}.")
    if picture.surface.is_routed:
        notes.append("Computed columns follow what is shown.")
    if snapshot.model.offset is not None:
        notes.append(_offset_note(picture))
    if snapshot.data.is_unsettled:
        notes.append(HELD_BACK.replace("\n", " "))
    if len(dots.at) and (picture.is_map or dots.y is not None):
        history, sampled = snapshot.history, "all rows"
        if history.is_sampled:
            sampled = f"a sample of {len(dots.at):,} rows"
        elif len(history.sample) < snapshot.data.n_rows:
            sampled = "all rows of weight above 0"
        notes += [f"Dots are {sampled}, on the slice or not."] * picture.is_slice
        notes += [f"Dots are {sampled}."] * (sampled != "all rows" and not picture.is_slice)
        notes += [f"Larger dots have more weight ({weight_name(snapshot.history)})."] * (
            dots.weights is not None
        )
        notes += ["Rings are test rows."] * (
            dots.n_train < len(dots.at) or dots.first is RowSet.TEST
        )
    if lacking := int(np.isnan(dots.at).any(axis=1).sum()):
        notes.append(f"Not drawn: {counted(lacking, 'row')} with a missing value.")
    if is_at_zero_offset(snapshot) and dots.y is not None and not picture.is_map:
        low, high = picture.fixed_limits.values
        if beyond := int(((dots.y < low) | (dots.y > high)).sum()):
            notes.append(f"Beyond the axis: {counted(beyond, 'row')}.")
    if picture.is_map and picture.step.residuals is not None and not model_only:
        if snapshot.display.fitted_noun(1) == "residual" or not snapshot.display.has_log_link:
            notes.append(f"Residuals are {snapshot.display.fitted_residual_name(snapshot.sign)}.")
        notes += ["The tree's colours are its leaves' means."] * snapshot.display.has_log_link
    if picture.truth is not None and picture.is_map:
        notes.append(f"Dotted: the true {'boundary' if picture.classes else 'contours'}.")
    return " ".join(notes)


def _offset_note(picture: FitPicture) -> str:
    snapshot, name = picture.snapshot, picture.snapshot.display.offset_name
    if not is_at_zero_offset(snapshot):
        held = number(float(picture.surface.anchor[snapshot.model.offset]))
        return f"The offset {name} is held at {held}, as in {snapshot.followed.name}."
    if picture.dots.y is None:
        return f"The offset {name} is held at 0."
    moved = f"÷ exp({name})" if snapshot.display.multiplies else f"− {name}"
    return f"The offset is held at 0, so dots show {snapshot.model.target.name} {moved}."


def previous_run_name(picture: FitPicture) -> str:
    previous_run, now = picture.snapshot.previous_run, picture.snapshot.run.document.settings
    assert previous_run is not None
    then = previous_run.document.settings
    changed = [name for name in SPECS if getattr(then, name) != getattr(now, name)]
    if not changed:
        return "grey: previous run"
    spec, value = SPECS[changed[0]], getattr(then, changed[0])
    return f"grey: previous run ({spec.label}: {spec.words.get(value, value)})".lower()


def row_tip(picture: FitPicture, dot: int) -> str:
    snapshot, model = picture.snapshot, picture.snapshot.model
    lines = [snapshot.row_name(snapshot.history.sample[dot])]
    for feature in [*picture.features] + ([] if model.offset is None else [model.offset]):
        shown = value_text(model.features[feature], snapshot.sample_X[dot, feature], 4)
        lines.append(f"{column_name(model.features[feature])} = {shown}")
    if (y := picture.dots.y) is not None:
        actual = picture.classes[int(y[dot])] if picture.classes else number(snapshot.sample_y[dot])
        lines.append(f"{model.target.name} = {actual}")
        if is_at_zero_offset(snapshot):
            lines[-1] += f", or {number(y[dot])} at offset 0"
    if (weights := picture.dots.weights) is not None:
        lines.append(f"weight {number(weights[dot])}")
    return "\n".join([*lines, "Click to follow it"])


def place_tip(picture: FitPicture, x: float, y: float) -> str:
    snapshot, step = picture.snapshot, picture.step
    up, across = picture.surface.cell_at(x, y)
    lines = [f"before: {_answer(picture, step.before[:, up, across])}"]
    if step.tree is not None:
        said = step.tree[:, up, across]
        correction = fixed(snapshot.sign * said[0], snapshot.display.decimals, signed=True)
        shown = correction if snapshot.display.trees_are_increments else _answer(picture, said)
        lines.append(f"tree {snapshot.tree_index}: {shown}")
        lines.append(f"after: {_answer(picture, step.after[:, up, across])}")
    return "\n".join(lines)


def _answer(picture: FitPicture, values: np.ndarray) -> str:
    if picture.classes:
        return f"{picture.classes[values.argmax()]} {percent(values.max())}"
    return picture.snapshot.display.prediction_text(values[0])
