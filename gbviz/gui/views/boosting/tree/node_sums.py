"""G, H and the similarity of the shown tree's nodes, for a model that splits by Newton's gain."""

import numpy as np

from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import decimals_for, fixed, gain_text
from gbviz.text.splits import why_kept
from gbviz.text.splits.digits import operand
from gbviz.text.splits.similarity import (
    NewtonRule,
    NodeSums,
    against_pruning,
    hessian_sum,
    holding_limit,
    penalties_text,
    similarity_formula,
    similarity_sum,
)
from gbviz.training.replay.reproducible import why_not_reproducible


class NodeArithmetic:
    """Every answer is empty where it does not apply, as without targets or Newton's gain."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._tree, self._rule = (
            snapshot,
            snapshot.tree,
            NewtonRule.of(snapshot.model),
        )
        self._has_rows = snapshot.summary.train is not None and snapshot.data.has_training_rows
        self.applies = self._has_rows and self._rule.is_used
        self._is_imported = snapshot.display.is_imported
        if self.applies and self._is_imported:  # only sums that its library had
            self.applies = not why_not_reproducible(snapshot.model)

    def sums(self, node: int) -> NodeSums:
        moments, sign = self._snapshot.node_moments, self._snapshot.fitted_sign
        return NodeSums(
            sign * float(moments.gradient[node]),
            float(moments.hessian[node]),
            self._rule.l2,
            self._rule.l1,
        )

    def limit(self, node: int) -> str:
        """What holds the node's value, where that would otherwise be G / (H + λ)."""
        snapshot = self._snapshot
        if not (self._has_rows and self._rule.divides):
            return ""
        stored = snapshot.fitted_sign * float(self._tree.values[node, 0])
        return holding_limit(snapshot.model, self.sums(node).value, stored, snapshot.history.noise)

    def similarity(self, node: int) -> list[str]:
        """In ever shorter forms."""
        if not self.applies:
            return []
        sums = self.sums(node)
        letters = f"G {operand(sums.gradient, 3)} · H {operand(sums.hessian, 3)}"
        score = gain_text(sums.similarity)
        return [
            f"{letters} · similarity {score}",
            f"{letters} · sim. {score}",
            f"similarity {score}",
            f"sim. {score}",
        ]

    def division(self, node: int, decimals: int) -> str:
        """Such as "−10.5 / (4 + 1) = −2.1"."""
        if not (self.applies and self._rule.divides):
            return ""
        sums = self.sums(node)
        return f"{sums.division(decimals)} = {fixed(sums.value, decimals, True)}"

    def is_weak(self, node: int) -> bool:
        return bool(0 < self._rule.min_split_gain > self._tree.gain[node])

    def details(self, node: int, decimals: int) -> list[str]:
        """The node's arithmetic in full."""
        tree, lines = self._tree, []
        if self.applies:
            lines = self._newton_details(node, decimals)
        if tree.is_leaf(node) and (limit := self.limit(node)):
            lines.append(f"Its value is held by {limit}.")
        if not (tree.is_leaf(node) or np.isnan(tree.gain[node]) or self._snapshot.focus.trial):
            verdict = against_pruning(tree.gain[node], self._rule.min_split_gain)
            if self.is_weak(node):
                kept = why_kept(self._snapshot.model, self._snapshot.tree_index or 0, node)
                verdict = f"is {verdict}, and the split is {kept}"
            lines += [f"Its gain {verdict}."] * bool(verdict)
        return lines

    def _gain_by_sums(self, node: int) -> float:
        left, right = self.sums(self._tree.left[node]), self.sums(self._tree.right[node])
        return left.similarity + right.similarity - self.sums(node).similarity

    def _adds_up(self, node: int) -> bool:
        """Whether a split's gain follows from the sums. Another library's may have more terms."""
        gain = self._tree.gain[node]
        if not self._is_imported:
            return not np.isnan(gain)
        return bool(np.isclose(self._gain_by_sums(node), gain, rtol=1e-3, atol=0))

    def _newton_details(self, node: int, decimals: int) -> list[str]:
        snapshot, tree, sums = self._snapshot, self._tree, self.sums(node)
        is_weighted = snapshot.history.tree_weights is not None
        hessian = hessian_sum(snapshot.model, self._rule.has_hessians, is_weighted)
        noun = snapshot.display.fitted_noun(snapshot.sign)
        weighted = ", both weighted" * is_weighted
        lines = [f"G = Σ {noun}, H = {hessian}{weighted}, {penalties_text(sums.l2, sums.l1)}"]
        formula = similarity_formula(sums.l1)
        if tree.is_leaf(node) or not self._adds_up(node):
            own = sums.similarity_text(decimals_for(sums.similarity))
            lines.append(f"Similarity: {formula} = {own}")
            if tree.is_leaf(node) and (division := self.division(node, decimals)):
                lines.append(f"G / (H + λ) = {division}")
            return lines
        left, right = self.sums(tree.left[node]), self.sums(tree.right[node])
        is_own = not self._is_imported
        total = tree.gain[node] if is_own else self._gain_by_sums(node)
        is_bounded = is_own and any(snapshot.model.constraints)
        gain, working = similarity_sum(left, right, sums, float(total), is_bounded)
        lines += [f"Similarity, {formula}:", *(f"· {line}" for line in working)]
        return [*lines, f"{gain.legend.capitalize()}: {gain.sum}"]
