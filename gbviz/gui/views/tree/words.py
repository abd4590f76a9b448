"""What a node says: on its box, and in full when hovered."""

import numpy as np

from gbviz.explain.arithmetic import leaf_noun
from gbviz.explain.digits import (
    compact,
    counted,
    denoised,
    fixed,
    gain_text,
    number,
    percent,
    value_text,
)
from gbviz.explain.fitted import fits_signs
from gbviz.explain.rules import class_label, marker_note, rule_parts
from gbviz.model.features import OTHER
from gbviz.state.moment import Moment


class NodeWords:
    def __init__(self, moment: Moment) -> None:
        self._moment, self._model, self._tree = moment, moment.model, moment.tree
        self._decimals = moment.history.decimals
        self._weight = float(moment.model.weights[moment.tree_index])

    def rule(self, node: int) -> tuple[str, str]:
        return rule_parts(self._model, self._tree, node, self._moment.data)

    def short_test(self, node: int) -> str:
        """For a narrow box, where half a threshold or half a list would mislead."""
        if self._tree.category_start[node] < 0:
            return f"{self.rule(node)[1].split()[0]} …"
        count = len(self._model.features[self._tree.feature[node]].categories)
        return f"in {len(self._tree.left_categories(node, count)):,} of {count:,}"

    def row_count(self, node: int) -> int | None:
        """From the rows at hand, or else as the model recorded it."""
        if self._moment.data.n_train:
            return int(self._moment.node_moments.rows[node])
        return int(self._tree.rows[node]) if self._tree.rows[node] >= 0 else None

    def rows(self, node: int) -> str:
        count = self.row_count(node)
        return "" if count is None else counted(count, "row")

    def gain(self, node: int) -> str:
        noise = (self.row_count(node) or 0) * self._moment.history.noise**2
        gain = denoised(self._tree.gain[node], noise)
        return "" if np.isnan(gain) else f"gain {gain_text(gain)}"

    def shown_value(self, node: int) -> float:
        """Our boosting's leaves are residuals and follow the sign option; others' are steps."""
        value = self._tree.values[node, 0]
        value = value if fits_signs(self._model) else denoised(value, self._moment.history.noise)
        return float(value) * (self._moment.sign if self._weight < 0 else 1)

    def residual_side(self, node: int) -> float:
        """The residual that the node stands for, with the sign that is shown."""
        return -np.sign(self._weight) * self._moment.sign * float(self._tree.values[node, 0])

    def top_class(self, node: int) -> int | None:
        return int(self._tree.values[node].argmax()) if self._tree.values.shape[1] > 1 else None

    def value(self, node: int) -> tuple[str, str]:
        """A noun and a number, or a class and its share."""
        if (top := self.top_class(node)) is not None:
            return self._model.target.class_names[top], percent(self._tree.values[node, top])
        return leaf_noun(self._model), fixed(
            self.shown_value(node), self._decimals, self._model.is_additive
        )

    def title(self, node: int) -> str:
        noun, value = self.value(node)
        return f"{noun} {value}" if self.top_class(node) is None else f"{value} {class_label(noun)}"

    def short_value(self, node: int) -> str:
        return compact(self.shown_value(node), 2)

    def step(self, node: int) -> str:
        if not self._model.is_additive or (self._model.origin and self._weight == 1):
            return ""
        return (
            f"step {fixed(self._weight * self._tree.values[node, 0], self._decimals, signed=True)}"
        )

    def spread(self, node: int) -> str:
        spread = self._moment.node_moments.spread[node]
        known = self._moment.summary.train is not None and self.top_class(node) is None
        known &= not fits_signs(self._model)  # it would be taken for that of the residuals
        return f"sd {number(spread, 2)}" if known and np.isfinite(spread) else ""

    def _where_missing_goes(self, node: int) -> str:
        feature = self._model.features[self._tree.feature[node]]
        side = "left" if self._tree.missing_left[node] else "right"
        if note := marker_note([feature]):
            return f"{note}, and a missing value goes {side}."
        if feature.categories and OTHER not in feature.categories:
            return f"A missing value goes {side}, and so does a new category."
        return f"A missing value goes {side}."

    def details(self, node: int) -> str:
        tree, moment, model = self._tree, self._moment, self._model
        lines = [f"Node {node}: " + ("a leaf" if tree.is_leaf(node) else " ".join(self.rule(node)))]
        facts = [self.rows(node), "" if tree.is_leaf(node) else self.gain(node)]
        lines.append(" · ".join(filter(None, [*facts, self.title(node), self.spread(node)])))
        if tree.is_leaf(node):
            lines.append(self.step(node))
        else:
            lines.append(self._where_missing_goes(node))
            if node in moment.path:
                index = tree.feature[node]
                answer = "yes" if tree.left[node] in moment.path else "no"
                value = value_text(model.features[index], moment.followed.x[index])
                lines.append(f"For {moment.followed.name}: {value}, so {answer}.")
        lines.append("Click to highlight its rows; double-click to ask why.")
        return "\n".join(filter(None, lines))
