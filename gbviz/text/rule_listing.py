"""A tree as nested if/else rules, which give the model's own answer for any row."""

import keyword

import numpy as np

from gbviz.model.data.features import OTHER, Feature, Kind
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import shown_threshold
from gbviz.model.predict import Combine
from gbviz.model.tree import Tree
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import counted, date_text, exact, missing_marker

_INDENT = "    "
_OWN_WORDS = ("missing", "present", "inf", "mean", "value", "values", "shares", "vote")
_LINKS = {  # the others are written as a call, such as exp(score)
    "logistic": "1 / (1 + exp(−{0}))",
    "softplus": "log(1 + exp({0}))",
    "square": "{0} × abs({0})",
    "unsigned_square": "{0} × {0}",
    "step": "1 if {0} > 0 else 0",
}
_COMBINED = {
    Combine.MEAN: "the mean over {}",
    Combine.VOTE: "each class's share of the weight of {}",
    Combine.MEDIAN: "the lowest answer with half the weight of {} at or below it",
}


def rule_listing(model: Ensemble, index: int, *, flipped: bool = False) -> str:
    """The comments say how the trees make a prediction. `flipped` negates leaves of residuals."""
    tree, weight = model.trees[index], float(model.weights[index])
    display = ModelDisplay(model)
    sign = display.leaf_sign(-1 if flipped else 1)
    heading = f"{' '.join(display.tree_name(index).split())}: {_use(model, index, sign * weight)}"
    lines = [f"# {line}" for line in (heading, *_formulas(model))]
    if tree.n_nodes > 1:
        lines.append('# A missing value takes "else", unless the rule says otherwise.')
    for feature in np.unique(tree.feature[tree.left >= 0]):
        lines += _computed_lines(model, model.features[feature])
        lines += _marker_lines(model.features[feature])
    waiting = [(0, 0, False)]  # not recursion: an imported tree may be a thousand levels deep
    while waiting:
        node, depth, after_else = waiting.pop()
        if after_else:
            lines.append(f"{_INDENT * (depth - 1)}else:")
        if tree.is_leaf(node):
            lines.append(_INDENT * depth + _answer(model, tree, node, sign))
            continue
        lines.append(f"{_INDENT * depth}if {_question(model, tree, node)}:")
        if note := _library_rule(model, float(tree.threshold[node])):
            lines[-1] += f"  # {note}"
        waiting += [(tree.right[node], depth + 1, True), (tree.left[node], depth + 1, False)]
    return "\n".join(lines) + "\n"


def _total(model: Ensemble) -> str:
    """What the trees make together, before any link."""
    if model.link == "identity" and model.link_scale == 1 and not model.target.classes:
        return "prediction"
    return "score" if model.n_outputs == 1 else "scores"


def _use(model: Ensemble, index: int, weight: float) -> str:
    whose = ""
    if model.n_outputs > model.trees.nodes.values.shape[1]:
        whose = f" for {model.target.class_names[model.outputs[index]]!r}"
    if model.is_additive:
        noun = ModelDisplay(model).leaf_noun
        return f"adds {_digits(weight)} × its leaf {noun} to the {_total(model)}{whose}"
    if model.combine is Combine.MEAN and (model.weights == 1).all():
        return f"its answer{whose} is averaged with the other trees'"
    return f"its answer{whose} has weight {_digits(weight)} in a {model.combine} of all trees"


def _formulas(model: Ensemble) -> list[str]:
    total, classes = _total(model), model.target.class_names
    trees = f"trees 0 to {model.default_stage * model.trees_per_round - 1}"
    if model.is_additive:
        base = _digits(model.base[0]) if model.n_outputs == 1 else _by_class(classes, model.base)
        if model.offset is not None:
            base += f" + {_name(model.features[model.offset])}"
        combined = f"{base} + the sum over {trees}"
    else:
        combined = _COMBINED[model.combine].format(trees)
    if total == "prediction":
        return [f"prediction = {combined}"]
    scaled = total if model.link_scale == 1 else f"{_digits(model.link_scale)} × {total}"
    default = "{0}" if model.link == "identity" else model.link + "({0})"
    result = "chances" if model.n_outputs > 1 else "prediction"
    if classes and model.n_outputs == 1:
        result = f"chance of {classes[1]!r}"
    return [f"{total} = {combined}", f"{result} = {_LINKS.get(model.link, default).format(scaled)}"]


def _computed_lines(model: Ensemble, feature: Feature) -> list[str]:
    if feature.formula is None:
        return []
    sources = ", ".join(_name(model.features[at]) for at in sorted(feature.formula.inputs))
    return [f"# {_name(feature)} is computed from {sources}."]


def _marker_lines(feature: Feature) -> list[str]:
    if feature.missing_range is None:
        return []
    name, (low, high) = _name(feature), map(_digits, feature.missing_range)
    filled = [f"if {name} is missing:", f"{_INDENT}{name} = {_digits(feature.fill or 0)}"]
    return [
        *filled * (feature.fill is not None),
        f"if {low} ≤ {name} ≤ {high}:  # {missing_marker(feature)} counts as missing",
        f"{_INDENT}{name} = missing",
    ]


def _question(model: Ensemble, tree: Tree, node: int) -> str:
    feature, missing_left = model.features[tree.feature[node]], tree.missing_left[node]
    name, threshold = _name(feature), float(tree.threshold[node])
    or_missing = f" or {name} is missing" if missing_left else ""
    if tree.category_start[node] >= 0:
        left = {feature.categories[c] for c in tree.left_categories(node, len(feature.categories))}
        # A category that the model never saw takes the side that is not listed.
        unseen_left = OTHER in left if OTHER in feature.categories else missing_left
        listed = (each for each in feature.categories if (each in left) != unseen_left)
        members = ", ".join(repr(each) for each in listed if each != OTHER)
        if not unseen_left:
            return f"{name} in {{{members}}}{or_missing}"
        return f"{name} not in {{{members}}}{or_missing or f' and {name} is present'}"
    if threshold == np.inf and not missing_left:
        return f"{name} is present"
    is_date = feature.kind is Kind.DATE and np.isfinite(threshold)
    return f"{name} ≤ {repr(date_text(threshold)) if is_date else _digits(threshold)}{or_missing}"


def _library_rule(model: Ensemble, threshold: float) -> str:
    """The comparison as the model's own library prints it, if that reads differently."""
    origin = model.origin
    if origin is None or not (origin.strict or origin.float32) or not np.isfinite(threshold):
        return ""
    rule = f"{'<' if origin.strict else '≤'} {exact(shown_threshold(origin, threshold))}"
    return rule + " in float32" * origin.float32


def _answer(model: Ensemble, tree: Tree, node: int, sign: int) -> str:
    values, classes = sign * tree.values[node], model.target.class_names
    if len(values) == 1:
        text = f"{ModelDisplay(model).leaf_noun} = {_digits(values[0])}"
    elif model.combine is Combine.VOTE:
        text = f"vote = {classes[values.argmax()]!r}"
    elif model.is_additive:
        text = f"values = {_by_class(classes, values)}"
    else:
        present = np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)]
        text = f"shares = {_by_class(tuple(classes[code] for code in present), values[present])}"
    return text + (f"  # {counted(int(tree.rows[node]), 'row')}" if tree.rows[node] >= 0 else "")


def _name(feature: Feature) -> str:
    """In quotes, unless it is one word that means nothing else here."""
    name = feature.name
    is_word = name.isidentifier() and not keyword.iskeyword(name) and name not in _OWN_WORDS
    return name if is_word else repr(name)


def _by_class(classes: tuple[str, ...], values: np.ndarray) -> str:
    pairs = (f"{name!r}: {_digits(value)}" for name, value in zip(classes, values, strict=True))
    return f"{{{', '.join(pairs)}}}"


def _digits(value: float) -> str:
    return exact(float(value) + 0.0)  # adding zero drops the sign of −0
