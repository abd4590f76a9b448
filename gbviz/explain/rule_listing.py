"""A tree as nested if/else rules."""

import numpy as np

from gbviz.explain.arithmetic import leaf_noun
from gbviz.explain.digits import counted, exact, percent
from gbviz.explain.rules import rule_parts, tree_name
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Combine, Ensemble
from gbviz.model.tree import Tree

_INDENT = "    "


def rule_listing(
    model: Ensemble, index: int, data: Dataset | None = None, flipped: bool = False
) -> str:
    """With `data`, thresholds are as short as its rows allow. `flipped` negates residuals."""
    tree, weight = model.trees[index], float(model.weights[index])
    sign = -1 if flipped and weight < 0 else 1
    lines = [f"# {_one_line(tree_name(model, index))}: {_use(model, sign * weight)}"]
    waiting = [(0, 0, False)]  # not recursion: an imported tree may be a thousand levels deep
    while waiting:
        node, depth, after_else = waiting.pop()
        if after_else:
            lines.append(f"{_INDENT * (depth - 1)}else:")
        if tree.is_leaf(node):
            lines.append(_INDENT * depth + _one_line(_answer(model, tree, node, sign)))
            continue
        name, rule = rule_parts(model, tree, node, data)
        missing = f" or {name} is missing" if tree.missing_left[node] else ""
        lines.append(_INDENT * depth + _one_line(f"if {name} {rule}{missing}:"))
        waiting += [(tree.right[node], depth + 1, True), (tree.left[node], depth + 1, False)]
    if tree.n_nodes > 1:
        lines.insert(1, '# A missing value takes "else", unless the rule says otherwise.')
    return "\n".join(lines) + "\n"


def _use(model: Ensemble, weight: float) -> str:
    if model.is_additive:
        total = "prediction" if model.link == "identity" else "score"
        return f"adds {_digits(weight)} × its leaf {leaf_noun(model)} to the {total}"
    if model.combine is Combine.MEAN:
        return "its answer is averaged with the other trees'"
    how = "a vote" if model.combine is Combine.VOTE else "a median"
    return f"its answer has weight {_digits(weight)} in {how} of all trees"


def _answer(model: Ensemble, tree: Tree, node: int, sign: int) -> str:
    values, classes = sign * tree.values[node], model.target.class_names
    if len(values) == 1:
        text = f"{leaf_noun(model)} = {_digits(values[0])}"
    elif model.is_additive:
        text = ", ".join(f"{c} = {_digits(v)}" for c, v in zip(classes, values, strict=True))
    else:
        present = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
        text = ", ".join(f"{classes[code]} {percent(values[code])}" for code in present)
    return text + (f"  # {counted(int(tree.rows[node]), 'row')}" if tree.rows[node] >= 0 else "")


def _digits(value: float) -> str:
    return exact(float(value) + 0.0)  # adding zero drops the sign of −0


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
