"""What one stage does, in plain words.

The words stay the same from stage to stage, and errors keep one number of decimals through a
run, so that the text can be read while the timeline plays.
"""

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.model.predict import Combine
from gbviz.text.display import ModelDisplay, display_of
from gbviz.text.numbers import counted, decimals_for, fixed, number, percent
from gbviz.text.steps import first_guess
from gbviz.utils.caching import cached_per_object


def narrate(history: History, stage: int) -> str:
    """The round that leads to this stage, and what it does to the error."""
    display = display_of(history)
    error, after = _error_name(history), _error_text(history, stage)
    if stage == 0:
        guess, source = first_guess(history.model, display.decimals)
        start = f"Before any tree, every row gets the same guess: {guess}, from {source}."
        if display.offset_name is not None:
            start = f"Before any tree, every row gets {source}: the first guess is {guess}."
        return f"{start} Its {error} is {after}." if error else start
    if history.model.method == "adaboost":
        action = _adaboost_round(display, stage - 1)
    elif display.is_boosted:
        action = _boosting_round(display, stage - 1)
    else:
        action = _forest_round(display, stage - 1)
    before = _error_text(history, stage - 1)
    return f"{action}, and the {error} goes from {before} to {after}." if error else f"{action}."


def _boosting_round(display: ModelDisplay, earlier: int) -> str:
    per_round = display.model.trees_per_round
    before = _before(display, earlier) if earlier else "the first guess"
    fitted = f"fitted to what {before} still {'get' if earlier > 1 else 'gets'} wrong"
    if display.is_target_transformed:
        fitted += f" in {display.on_fitted_scale(display.target.name)}"
    rate = display.rate_of(earlier * per_round)
    action = f"adds what {'its' if per_round == 1 else 'their'} leaves hold"
    if rate is not None and display.rate_noun == "learning rate":
        action = f"takes {100 * abs(rate):.4g}% of {'its' if per_round == 1 else 'each'} correction"
    elif rate is not None:
        action += f", times {number(rate, 3)}"
    if display.model.constraints and not display.is_imported:
        fitted += ", as far as the monotonic constraints allow"
    if display.multiplies:
        action += f", which multiplies each {display.output_noun} by a factor"
    return f"{_subject(display, earlier)} {fitted}. The model {action}"


def _forest_round(display: ModelDisplay, earlier: int) -> str:
    target = display.fitted_noun(1) if display.is_target_transformed else "the target"
    fitted = f"{_subject(display, earlier)} fitted to {target} itself, with no help from others."
    if not earlier:
        return f"{fitted} Its answer replaces the first guess"
    return f"{fitted} It is averaged with {_before(display, earlier)}"


def _adaboost_round(display: ModelDisplay, earlier: int) -> str:
    model = display.model
    rows = f"gives more weight to the rows that {_before(display, earlier)} missed"
    first = f"gives every row {'its own' if display.weighted_in_training else 'the same'} weight"
    group = "the vote" if model.combine is Combine.VOTE else "the weighted median"
    return (
        f"Tree {earlier} {rows if earlier else first}. "
        f"It joins {group} with weight {number(model.weights[earlier], 3)}"
    )


def _before(display: ModelDisplay, count: int) -> str:
    return f"the {display.round_noun if count == 1 else display.rounds(count)} before it"


def _subject(display: ModelDisplay, round: int) -> str:
    model = display.model
    if model.trees_per_round == 1:
        return f"Tree {round} is"
    if model.trees_per_round == len(display.class_names) == model.n_outputs:
        return f"Round {round} has a tree per class,"
    return f"Round {round} has {counted(model.trees_per_round, 'tree')},"


def _error_name(history: History) -> str:
    """Empty without actual values. Rows that could not be checked need not be training rows."""
    summary, display = history.summaries[0], display_of(history)
    if summary.train is None:
        return ""
    is_unknown = display.is_imported and history.data.check is None and not summary.test
    rows = "" if is_unknown else history.data.row_sets[bool(summary.test)]
    return display.score_name(display.lead_score, rows)


def _errors(history: History) -> np.ndarray:
    return history.errors[:, 1 if history.summaries[0].test else 0]


@cached_per_object
def _error_decimals(history: History) -> int:
    errors = _errors(history)
    positive = errors[errors > 0]
    return decimals_for(float(np.median(positive))) if len(positive) else 0


def _error_text(history: History, stage: int) -> str:
    error = float(_errors(history)[stage])
    if display_of(history).lead_score.is_share:
        return percent(error)
    decimals = _error_decimals(history)
    return fixed(error, decimals) if not 0 < error < 10.0**-decimals else number(error, 2)
