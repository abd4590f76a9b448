"""The value that boosting starts from, with its arithmetic."""

from collections.abc import Callable
from math import isclose, log

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.model.data.weights import weighted_quantile
from gbviz.model.predict import apply_link
from gbviz.text.display import ModelDisplay, display_of
from gbviz.text.numbers import exact, exact_decimals, fixed
from gbviz.text.splits.digits import operands
from gbviz.text.steps import Arithmetic
from gbviz.text.worksheet.rounding import printed
from gbviz.text.worksheet.table import (
    MOST_TERMS,
    Sheet,
    SheetColumn,
    added,
    data_columns,
    short_number,
)
from gbviz.training.methods.sampling import RowSampling

_SAME = 1e-6  # relative; some libraries keep their start in float32


def usual_decimals(display: ModelDisplay) -> int:
    return max(display.decimals, 0) if display.leaves_in_target_units else 3


def score_names(display: ModelDisplay, output: int) -> tuple[str, str]:
    """The headings of the raw score, and of what the link makes of it."""
    if display.class_names:
        return display.raw_noun, "probability"
    return display.raw_score_name(output), display.output_noun


def link_help(display: ModelDisplay, output: int, new: str = "") -> str:
    """How the second of `score_names` follows from the first."""
    score, response = (new + name for name in score_names(display, output))
    if display.has_score_per_class and display.link_name == "softmax":
        formula = f"exp({score}) / the sum of that over all classes"
    elif display.model.link_scale != 1:
        formula = f"{display.link_name} of {exact(display.model.link_scale)} × {score}"
    elif display.link_name == "sigmoid":
        formula = f"1 / (1 + exp(−{score}))"
    else:
        formula = f"{display.link_name} of {score}"
    whose = f" of {display.label_of_output(output)}" if display.class_names else ""
    whose = " of a class" if display.has_score_per_class else whose
    return f"The {response}{whose} is {formula}."


def class_targets(history: History, output: int) -> tuple[np.ndarray, list[str]]:
    """1 for the rows of a score's class and 0 for the others, and cells that say so."""
    display, codes = display_of(history), history.data.actual.astype(int)
    is_own = codes == (output if display.has_score_per_class else 1)
    names = [display.class_names[code] for code in codes]
    if display.class_names != ("0", "1"):
        labels = display.class_labels
        names = [
            f"{labels[code]} ({own:d})" for code, own in zip(codes, is_own.tolist(), strict=True)
        ]
    return is_own.astype(float), names


def start_sheet(history: History, part: int) -> Sheet:
    display, output = display_of(history), int(history.model.outputs[part])
    raw, usual = history.raw(0), usual_decimals(display)
    scores, responses = raw[:, output], apply_link(history.model, raw)[:, output]
    decimals = exact_decimals(scores, usual)
    start, (score, response) = (
        start_arithmetic(history, output, decimals),
        score_names(display, output),
    )
    targets = class_targets(history, output)[1] if display.class_names else None
    cells, help = printed(scores, decimals), f"The start is {start.legend}."
    columns = data_columns(history, targets)
    columns.append(
        SheetColumn("prediction", score, cells, help, values=scores, working=lambda _: start)
    )
    if not display.leaves_in_target_units:
        decimals = exact_decimals(responses, usual)
        cells, help = printed(responses, decimals), link_help(display, output)
        is_share = bool(display.class_names)
        columns.append(
            SheetColumn("response", response, cells, help, values=responses, is_share=is_share)
        )
    return Sheet("the start", columns, "prediction")


def start_arithmetic(history: History, output: int, decimals: int) -> Arithmetic:
    """A rule is named only if it gives the model's own start on these rows."""
    model, data = history.model, history.data
    rows = np.arange(data.n_train)
    if model.settings is not None:
        rows = RowSampling(data, model.settings).fitted
    weights = np.ones(len(rows)) if history.tree_weights is None else history.tree_weights[rows]
    y, base = data.actual[rows], float(model.base[output])
    answer = fixed(base, decimals)
    if model.target.classes:
        value, text, legend = _from_shares(history, output, y, weights, answer, decimals)
    else:
        offsets = 0.0 if model.offset is None else data.X[rows, model.offset]
        value, text, legend = _from_numbers(history, y, offsets, weights, answer, decimals)
    size = 1.0 if model.link != "identity" else float(np.abs(y).max())
    if not isclose(value, base, rel_tol=_SAME, abs_tol=_SAME * size * 1e-3):
        is_own = model.settings is not None
        text, legend = "", "the constant with the least loss" if is_own else "stored in the model"
    if len(rows) < data.n_train and text:
        legend += ", over the rows that trees may see"
    if model.offset is not None:
        legend += ", and each row adds its offset"
    return Arithmetic(" = ".join(filter(None, ["start", text, answer])), legend)


def _from_shares(
    history: History, output: int, y: np.ndarray, weights: np.ndarray, answer: str, decimals: int
) -> tuple[float, str, str]:
    display = display_of(history)
    totals = np.bincount(y.astype(int), weights, len(display.class_names))
    if not totals.all():
        return np.nan, "", ""
    unit = "rows" if (weights == 1).all() else "weight"
    rule: Callable[..., float]
    if display.has_score_per_class:
        rule = lambda *counts: log(counts[output]) - float(np.log(counts).mean())  # noqa: E731
    else:
        rule = lambda others, own: log(own / others)  # noqa: E731
    counts = operands(totals.tolist(), lambda *each: fixed(rule(*each), decimals), answer)
    if not display.has_score_per_class:
        others, own = display.class_labels
        legend = f"the log-odds, ln({unit} of {own} / {unit} of {others})"
        return rule(*totals), f"ln({counts[1]} / {counts[0]})", legend
    logs = f"({' + '.join(f'ln {count}' for count in counts)}) / {len(counts)}"
    text = f"ln {counts[output]} − {logs}" if len(counts) <= MOST_TERMS else ""
    legend = f"ln({unit} of {display.label_of_output(output)}), less the mean of that over classes"
    return rule(*totals), text, legend


def _from_numbers(
    history: History,
    y: np.ndarray,
    offsets: np.ndarray | float,
    weights: np.ndarray,
    answer: str,
    decimals: int,
) -> tuple[float, str, str]:
    display, model = display_of(history), history.model
    is_weighted, name, is_log = (weights != 1).any(), display.target.name, display.has_log_link
    if model.offset is not None and not is_log:
        y, name = y - offsets, f"{name} − {display.offset_name}"
    statistic = display.baseline_name.removeprefix("weighted ")
    legend = f"the {'weighted ' * int(is_weighted)}{statistic} of {name}"
    if statistic != "mean":
        share = 0.5 if statistic == "median" else model.loss_parameter or 0.5
        legend = legend.replace("quantile", f"{exact(share)} quantile", 1)
        return weighted_quantile(y, share, weights), _quantile_text(y, share, is_weighted), legend
    count, total = (
        float(np.sum(weights * np.exp(offsets) if is_log else weights)),
        float(weights @ y),
    )
    if is_log and total <= 0:
        return np.nan, "", ""
    link: Callable[[float], float] = log if is_log else float
    top, bottom = operands((total, count), lambda a, b: fixed(link(a / b), decimals), answer, 6)
    terms = list(map(exact, y.tolist()))
    if not is_weighted and len(y) <= MOST_TERMS and max(map(len, terms)) <= 8:
        top = f"({added(terms)})"
    if not is_log:
        return total / count, f"{top} / {bottom}", legend
    legend = f"ln({legend})" if model.offset is None else f"ln(Σ {name} / Σ exp(offset))"
    return link(total / count), f"ln({top} / {bottom})", legend


def _quantile_text(y: np.ndarray, share: float, is_weighted: bool) -> str:
    if is_weighted or len(y) > MOST_TERMS:
        return ""
    name = "median" if share == 0.5 else f"{exact(share)} quantile"
    return f"{name} of ({'; '.join(map(short_number, np.sort(y)))})"
