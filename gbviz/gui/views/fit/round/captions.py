"""What the large picture says: over it, on it, under it, and when hovered."""

import numpy as np

from gbviz.explain.stages.beat import Beat
from gbviz.gui.views.fit.limits import is_at_zero_offset
from gbviz.gui.views.fit.round.fan import Fan, middle_level
from gbviz.gui.views.fit.round.picture import FitPicture
from gbviz.model.data.row_sets import RowSet
from gbviz.state.fan import FITS, has_fresh_samples
from gbviz.state.pins import describe_difference
from gbviz.text.display import column_name
from gbviz.text.display.names import rate_text
from gbviz.text.display.unscored import HELD_BACK
from gbviz.text.display.weights import weight_name
from gbviz.text.numbers import counted, fixed, number, percent, value_text
from gbviz.text.rules import class_label


def heading(picture: FitPicture) -> tuple[str, str]:
    """A title, and parts of which the later ones may be dropped for room."""
    snapshot, beat = picture.snapshot, picture.beat
    display, stage = snapshot.display, snapshot.stage
    if beat in (Beat.FIT, Beat.SHRINK):
        detail = _tree_detail(picture) if beat is Beat.FIT else _step_detail(picture)
        has_dashes = picture.is_slice and picture.shows_correction and not picture.is_map
        detail += f" · dashes mark each row's own {correction_noun(picture)}" * has_dashes
        return display.tree_name(snapshot.tree_index or 0), detail
    if beat is Beat.MEASURE:
        stage, parts = stage - 1, [_measure_detail(picture)]
    elif stage:
        parts = [display.how_combined(stage, snapshot.sign).strip()] * picture.framing.has_beats
    else:
        parts = [f"the {display.baseline_name} of {display.target.name}"] * _starts_plainly(picture)
    if picture.off_truth is not None and beat is Beat.ADD:
        parts.append(f"{number(picture.off_truth, 2)} off the true function")
    if snapshot.summary.train is not None:
        # A loss that ignores outliers raises RMSE by doing so.
        score = display.scores()["mae"] if display.clips_residuals else display.lead_score
        name = display.score_name(score, snapshot.data.row_sets[0])
        parts.append(f"{name} {number(snapshot.history.curve(score)[stage, 0], 3)}")
    parts += ["press → for the first tree"] * (not (snapshot.stage or snapshot.focus.hides_answers))
    return _model_name(picture, stage).capitalize(), " · ".join(filter(None, parts))


def fan_heading(picture: FitPicture, fan: Fan | None) -> tuple[str, str]:
    snapshot = picture.snapshot
    kind = "fresh samples" if has_fresh_samples(snapshot.run.document.source) else "resampled rows"
    title = f"{FITS} fits on {kind}"
    if fan is None or fan.spread is None or fan.run is not snapshot.run:
        return title, "refitting…"
    bias, variance = fan.spread
    parts = [
        f"variance {number(variance, 2)}"
        + f" of the {snapshot.display.answer_name}" * bool(picture.classes)
    ]
    if bias is None:
        parts.append(f"bias needs the true {'probability' if picture.classes else 'function'}")
    else:
        parts.insert(0, f"bias² {number(bias, 2)}")
    parts += ["without your edits"] * bool(snapshot.run.document.edits)
    return title, " · ".join([*parts, _model_name(picture, fan.stage)])


def height_title(picture: FitPicture) -> str:
    """The title of the upright axis along one feature."""
    snapshot = picture.snapshot
    if picture.shows_correction:
        if picture.step.fit is not picture.step.tree and picture.beat is Beat.SHRINK:
            is_residual = snapshot.display.leaves_in_target_units
            return "residual" if is_residual else f"change in {snapshot.display.raw_score_name(0)}"
        if not snapshot.display.predicts_target:
            return "step"
        has_residuals = picture.step.residuals is not None
        return snapshot.display.fitted_noun(snapshot.sign) if has_residuals else "residual"
    if not picture.classes:
        return snapshot.display.target.name + " at offset 0" * is_at_zero_offset(snapshot)
    name = snapshot.display.answer_name
    return f"{name} for {class_label(picture.classes[1])}" if len(picture.classes) == 2 else name


def curves(picture: FitPicture) -> tuple[str, str, str]:
    """The names of the pale, the dotted and the dark curve; empty for one that is not drawn."""
    snapshot, beat, step = picture.snapshot, picture.beat, picture.step
    before, tree = _model_name(picture, snapshot.stage - 1), f"tree {snapshot.tree_index}"
    if not (picture.framing.has_beats and snapshot.stage):
        return "", "", _model_name(picture, snapshot.stage)
    if beat is Beat.MEASURE:
        return "", "", before
    if beat is Beat.ADD:
        whole = "unshrunk" if snapshot.display.trees_are_increments else tree
        return (
            before,
            whole * (step.unshrunk is not step.after),
            _model_name(picture, snapshot.stage),
        )
    if not picture.shows_correction:
        return before, "", tree
    if beat is Beat.SHRINK:
        return "", tree * (step.factor != snapshot.sign), "its step"
    return "", "", tree if step.fit is step.tree else "leaf means"


def correction_noun(picture: FitPicture) -> str:
    if picture.beat is Beat.SHRINK:
        return "step"
    return "leaf" if picture.step.fit is picture.step.tree else "mean"


def beyond(picture: FitPicture) -> str:
    """A computed column may still change where its inputs have no rows."""
    if picture.is_map:
        return "no rows beyond this box"
    return "no rows" if picture.surface.is_routed else "flat beyond the rows"


def _model_name(picture: FitPicture, stage: int) -> str:
    return picture.snapshot.display.rounds(stage) if stage > 0 else "first guess"


def _starts_plainly(picture: FitPicture) -> bool:
    """Whether the first guess is a statistic of the target itself."""
    display = picture.snapshot.display
    return not (display.is_imported or display.offset_name or picture.classes)


def _measure_detail(picture: FitPicture) -> str:
    snapshot, display = picture.snapshot, picture.snapshot.display
    if picture.step.residuals is not None:
        whose = f" for {display.label_of_output(picture.step.output)}" if picture.classes else ""
        return f"each stick is a miss{whose}: {display.residual_name(snapshot.sign)}"
    weights = picture.round_weights
    if weights is None or display.trees_are_increments:
        return "the model before the next tree"
    if not display.reweights_rows:
        return "larger dots are drawn more often, and the smallest not at all"
    return "larger dots count more for the next tree"


def _tree_detail(picture: FitPicture) -> str:
    snapshot, display = picture.snapshot, picture.snapshot.display
    if not display.trees_are_increments:
        detail = "its own answer"
    elif picture.step.residuals is None:
        detail = f"its correction, as {display.fitted_residual_name(snapshot.sign)}"
        if not display.predicts_target:
            detail = "what it adds to the score"
    elif not snapshot.data.has_training_rows:
        detail = (
            f"beside the {snapshot.data.row_sets[0]} rows' {display.fitted_noun(snapshot.sign)}s"
        )
    elif picture.classes:
        name = display.label_of_output(picture.step.output)
        detail = f"fits {display.fitted_phrase(snapshot.sign, False)} for {name}"
        detail += f" · leaves correct the {display.raw_noun}"
    else:
        detail = f"fits {display.fitted_phrase(snapshot.sign)}"
        detail += f" · {display.leaf_rule}" * bool(display.leaf_rule)
        detail += " · drawn as means, but leaves hold Newton steps" * display.has_log_link
    detail += " · its leaves are already shrunk" * display.leaves_hold_steps
    return detail + " · larger dots count more" * (picture.round_weights is not None)


def _step_detail(picture: FitPicture) -> str:
    snapshot, display, factor = picture.snapshot, picture.snapshot.display, picture.step.factor
    if not display.trees_are_increments:
        weight = "" if snapshot.focus.hides_answers else f" of {number(abs(factor), 3)}"
        return f"gets a weight{weight}: the less it misses, the more it counts"
    is_flipped = factor * snapshot.sign < 0
    detail = f"step = {'−' * is_flipped}{rate_text(factor)} × leaf"
    detail += f" · {display.leaf_rule}" * bool(display.leaf_rule)
    if is_flipped:
        return f"{detail} · what is too high must go down"
    return detail + " · later trees take care of the rest" * (abs(factor) < 1)


def caption(picture: FitPicture) -> str:
    snapshot = picture.snapshot
    if picture.is_slice:
        return f"a slice through {snapshot.followed.name}"
    return snapshot.run.document.source.name


def footnote(picture: FitPicture, has_fan: bool) -> str:
    """How to read the picture."""
    snapshot, dots, notes = picture.snapshot, picture.dots, []
    if picture.is_slice:
        notes.append(f"This is {caption(picture)}.")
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
        notes += [f"Dots are {sampled}, on it or not."] * picture.is_slice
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
        low, high = picture.limits.values
        if beyond := int(((dots.y < low) | (dots.y > high)).sum()):
            notes.append(f"Beyond the axis: {counted(beyond, 'row')}.")
    if has_fan and picture.is_map:
        level = (
            "boundaries" if picture.classes else f"contours at {number(middle_level(picture), 2)}"
        )
        notes.append(f"Thin lines: the refits' {level}.")
    if picture.backdrop.truth is not None and picture.is_map:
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
    snapshot = picture.snapshot
    assert snapshot.previous_run is not None
    differing = describe_difference(snapshot.previous_run.document, snapshot.run.document)
    return "previous run" + f" ({differing})" * bool(differing)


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
    if step.tree is not None and not snapshot.focus.hides_answers:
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
