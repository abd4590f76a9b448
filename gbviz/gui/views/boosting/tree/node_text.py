"""What a node says: on its box, and in full when hovered."""

import numpy as np

from gbviz.explain.stages.fitted import denoised
from gbviz.gui.views.boosting.tree.node_sums import NodeArithmetic
from gbviz.model.data.features import OTHER
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.names import computed_from
from gbviz.text.glossary import explain
from gbviz.text.numbers import (
    compact,
    counted,
    fixed,
    gain_text,
    missing_text,
    number,
    percent,
    value_text,
)
from gbviz.text.rules import class_label, marker_note, rule_parts, rule_text
from gbviz.text.splits.digits import operand

_MOST_LISTED = 6  # rows


class NodeText:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._model, self._tree = snapshot, snapshot.model, snapshot.tree
        self._display, self.arithmetic = snapshot.display, NodeArithmetic(snapshot)
        self.is_weighted = snapshot.history.tree_weights is not None
        self._rules: dict[int, tuple[str, str]] = {}

    def rule(self, node: int) -> tuple[str, str]:
        if node not in self._rules:
            data, followed = self._snapshot.data, self._snapshot.followed
            typed = followed.x if followed.row is None else None
            name, test = rule_parts(self._model, self._tree, node, data, typed)
            if self._tree.missing_left[node] and self._hides_missing(node, test):
                test += " or missing"
            self._rules[node] = name, test
        return self._rules[node]

    def missing_on_right(self, node: int) -> str:
        """What to add to "no", such as ", or missing". If they go left, the rule says so."""
        if self._tree.missing_left[node] or not self._hides_missing(node, self.rule(node)[1]):
            return ""
        return f", or {missing_text(self._model.features[self._tree.feature[node]])}"

    def _hides_missing(self, node: int, test: str) -> bool:
        """Whether the split's feature has missing values, of which the test says nothing."""
        index, snapshot = self._tree.feature[node], self._snapshot
        if self._model.features[index].fill is not None:  # the rule says where its marker goes
            return False
        is_missing = snapshot.history.sample_gaps[index] or np.isnan(snapshot.followed.x[index])
        has_gaps = is_missing or self._model.features[index].missing_range
        return bool(has_gaps) and not test.endswith(("missing", "present"))

    def short_test(self, node: int) -> str:
        """The rule's test for a narrow box, where half a threshold or list would mislead."""
        if self._tree.category_start[node] < 0:
            test = self.rule(node)[1]
            return test if test.startswith("is ") and " or " not in test else f"{test.split()[0]} …"
        count = len(self._model.features[self._tree.feature[node]].categories)
        return f"in {len(self._tree.left_categories(node, count)):,} of {count:,}"

    def row_count(self, node: int) -> int | None:
        """The node's rows: counted in the data at hand, or else as the model recorded them."""
        if self._snapshot.data.n_train:
            return int(self._snapshot.node_moments.rows[node])
        return int(self._tree.rows[node]) if self._tree.rows[node] >= 0 else None

    def rows(self, node: int) -> str:
        count = self.row_count(node)
        data = self._snapshot.data
        noun = "row" if node or data.has_training_rows else f"{data.row_sets[0]} row"
        return "" if count is None else counted(count, noun)

    def weight(self, node: int) -> str:
        weights = self._snapshot.node_moments.weight if self.is_weighted else None
        return "" if weights is None else f"weight {operand(weights[node], 3)}"

    def gain(self, node: int) -> str:
        snapshot = self._snapshot
        weight = snapshot.node_moments.weight[node] if snapshot.data.n_train else 0
        gain = denoised(self._tree.gain[node], weight * snapshot.history.noise**2)
        weak = ", weak" * self.arithmetic.is_weak(node)
        return "" if np.isnan(gain) else f"gain {gain_text(gain)}{weak}"

    def facts(self, node: int) -> list[str]:
        """A split's rows and gain, in ever shorter forms."""
        rows, gain = self.rows(node), self.gain(node)
        forms = (rows, self.weight(node), gain), (rows, gain), (rows,)
        return [" · ".join(filter(None, form)) for form in forms]

    def division(self, node: int) -> str:
        """A leaf's G / (H + λ), to follow its title. That is the answer, unless it is held."""
        decimals = self._display.decimals_to_show(self.shown_value(node))
        text = self.arithmetic.division(node, decimals)
        if not text or self.arithmetic.limit(node):
            return text
        return f"= {text.partition(' = ')[0]}"

    def shown_value(self, node: int) -> float:
        """The node's value with the sign that is shown, and 0 for what is only rounding."""
        value = self._tree.values[node, 0]
        value = value if self._display.leaf_rule else denoised(value, self._snapshot.history.noise)
        return float(value) * self._display.leaf_sign(self._snapshot.sign)

    def residual_side(self, node: int) -> float:
        """The residual that the node stands for, with the sign that is shown."""
        return self._snapshot.sign * self._display.as_residuals(float(self._tree.values[node, 0]))

    def top_class(self, node: int) -> int | None:
        return int(self._tree.values[node].argmax()) if self._tree.values.shape[1] > 1 else None

    def value(self, node: int) -> tuple[str, str]:
        """A noun and a number, or a class and its share."""
        if (top := self.top_class(node)) is not None:
            return self._display.class_names[top], percent(self._tree.values[node, top])
        is_held = self._tree.is_leaf(node) and self.arithmetic.limit(node)
        noun = "held at" if is_held else self._display.leaf_noun
        return noun, self._number(self.shown_value(node))

    def _number(self, value: float) -> str:
        return fixed(value, self._display.decimals_to_show(value), self._display.is_boosted)

    def title(self, node: int) -> str:
        noun, value = self.value(node)
        return f"{noun} {value}" if self.top_class(node) is None else f"{value} {class_label(noun)}"

    def short_value(self, node: int) -> str:
        return compact(self.shown_value(node), 2)

    def effect(self, node: int, brief: bool = False) -> str:
        """What a leaf does to its rows, in words; nothing while the step is to be worked out."""
        if self._display.is_boosted and self._snapshot.focus.hides_answers:
            return ""
        values = self._tree.values[node]
        if self._display.is_boosted and not self.shown_value(node):
            values = values * 0  # what is only rounding
        return self._display.leaf_effect(self._snapshot.tree_index or 0, values, brief)

    def listed(self, node: int) -> list[str]:
        """The values of a leaf with few rows: as "2 rows: −0.0470, +0.0120", then ever shorter."""
        snapshot, display, count = self._snapshot, self._display, self.row_count(node) or 0
        if snapshot.summary.train is None or display.leaf_rule or not 0 < count <= _MOST_LISTED:
            return []
        # They would not average to the leaf's value.
        if self.is_weighted or not snapshot.data.has_training_rows:
            return []
        if (values := snapshot.fitted_in_leaf(node)) is None:
            return []
        values.sort()
        if display.class_names and not display.is_boosted:
            names = ", ".join(display.class_names[int(value)] for value in values)
            return [f"{self.rows(node)}: {names}", names]
        full = ", ".join(map(self._number, values))
        brief = ", ".join(
            compact(v, 2 if display.is_boosted else 3, display.is_boosted) for v in values
        )
        # Where the leaf is not their mean, it must be said what they are.
        noun = "row" if display.leaf_noun == "mean" else display.fitted_noun(snapshot.sign)
        start = counted(count, noun if display.is_boosted else "row")
        return [f"{start}: {full}", f"{start}: {brief}", *[brief] * (noun == "row")]

    def spread(self, node: int) -> str:
        spread = self._snapshot.node_moments.spread[node]
        known = self._snapshot.summary.train is not None and self.top_class(node) is None
        known &= not self._display.leaf_rule  # it would be taken for that of the residuals
        return (
            f"sd {compact(spread, 2) if spread < 1e-4 else number(spread, 2)}"
            if known and np.isfinite(spread)
            else ""
        )

    def _where_missing_goes(self, node: int) -> str:
        feature = self._model.features[self._tree.feature[node]]
        if feature.formula is not None and feature.categories:  # a combination is never missing
            return ""
        side = "left" if self._tree.missing_left[node] else "right"
        if feature.fill is not None:
            filled = value_text(feature, feature.fill, 6)
            return f"{missing_text(feature)} goes {side}. An empty cell is read as {filled}."
        if note := marker_note([feature]):
            return f"{note}, and a missing value goes {side}."
        if feature.categories and OTHER not in feature.categories:
            return f"A missing value goes {side}, and so does a new category."
        return f"A missing value goes {side}."

    def details(self, node: int) -> str:
        tree, snapshot, model = self._tree, self._snapshot, self._model
        lines = [f"Node {node}: " + ("a leaf" if tree.is_leaf(node) else " ".join(self.rule(node)))]
        facts = [self.rows(node), self.weight(node), "" if tree.is_leaf(node) else self.gain(node)]
        lines.append(" · ".join(filter(None, [*facts, self.title(node), self.spread(node)])))
        decimals = self._display.decimals_to_show(self.shown_value(node))
        lines += self.arithmetic.details(node, decimals)
        if tree.is_leaf(node):
            effect = self.effect(node)
            lines += [effect and f"It {effect}.", *self.listed(node)[:1]]
        else:
            if " ".join(self.rule(node)) not in (
                exact := rule_text(model, tree, node),
                f"{exact} or missing",
            ):
                lines.append(f"In the model: {exact}")
            lines.append(computed_from(model.features, tree.feature[node]))
            lines.append(self._where_missing_goes(node))
            if node in snapshot.path:
                index = tree.feature[node]
                answer = "yes" if tree.left[node] in snapshot.path else "no"
                value = value_text(model.features[index], snapshot.followed.x[index])
                lines.append(f"For {snapshot.followed.name}: {value}, so {answer}.")
        lines.append(explain(lines[1] + " similarity" * self.arithmetic.applies))
        lines.append("Click to highlight its rows; double-click to ask why.")
        return "\n".join(filter(None, lines))
