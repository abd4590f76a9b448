"""The arithmetic of Newton's gain, as courses on XGBoost write it, for the tree and for Splits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.text.numbers import exact, fixed
from gbviz.text.splits.digits import decimals_of_sum, operands, rounded_sum, rounded_text, sum_text
from gbviz.text.steps import Arithmetic
from gbviz.training.replay.libraries.gain import LibraryGain
from gbviz.training.replay.targets import loss_of

_ROUNDING = 1e-8  # relative


class NewtonRule(NamedTuple):
    """How a model's splits were chosen and its leaves filled. The default says nothing of them."""

    is_used: bool = False  # Newton's gain
    has_hessians: bool = False  # that differ from row to row
    divides: bool = False  # a leaf is G / (H + λ), with the H of `NodeMoments`
    l2: float = 0.0
    min_split_gain: float = 0.0
    l1: float = 0.0

    @classmethod
    def of(cls, model: Ensemble) -> NewtonRule:
        settings, loss = model.settings, loss_of(model)
        if settings is None:
            gain, search = LibraryGain.of(model), model.origin and model.origin.search
            if not (gain and loss and search) or None in (search.l2, search.l1):
                return cls()
            probe = loss.gradients(np.ones(1), np.zeros((model.n_outputs, 1)))
            return cls(True, probe.hessian is not None, l2=gain.l2, l1=gain.l1)
        least = settings.min_split_gain * settings.applies("min_split_gain", model.target.task)
        if loss is None:
            return cls(min_split_gain=least)
        probe = loss.gradients(np.ones(1), np.zeros((model.n_outputs, 1)))
        has_hessians = probe.hessian is not None
        divides = probe.residual is None and (loss.newton or not has_hessians)
        return cls(loss.newton, has_hessians, divides, settings.l2_regularization, least)


class NodeSums(NamedTuple):
    gradient: float  # G, with the sign that is shown
    hessian: float  # H
    l2: float  # λ
    l1: float = 0.0  # α, which only other libraries have

    @property
    def shrunk(self) -> float:
        """G, moved towards 0 by α."""
        return self.gradient - min(max(self.gradient, -self.l1), self.l1)

    @property
    def value(self) -> float:
        return self.shrunk / (self.hessian + self.l2) if self.hessian else 0.0

    @property
    def similarity(self) -> float:
        return self.shrunk * self.value

    def similarity_text(self, decimals: int) -> str:
        """Such as "(−10.5)² / (4 + 1) = 22.05"."""
        answer = rounded_text(self.similarity, decimals)
        if not self.hessian:
            return answer
        top, bottom = operands(
            self[:2], lambda g, h: rounded_text(self._of(g, h).similarity, decimals), answer
        )
        top = (
            self._with_l1(top)
            if self.l1
            else f"({top})"
            if self.gradient < 0 or "e" in top
            else top
        )
        equals = "≈" if answer == "0" and self.shrunk else "="  # a bare 0 shows no last digit
        return f"{top}² / {self._with_l2(bottom)} {equals} {answer}"

    def division(self, decimals: int, digits: int = 4) -> str:
        """Such as "−10.5 / (4 + 1)", which gives `value` to these decimals."""
        top, bottom = operands(
            self[:2],
            lambda g, h: fixed(self._of(g, h).value, decimals),
            fixed(self.value, decimals),
            digits,
        )
        return f"{self._with_l1(top)} / {self._with_l2(bottom)}"

    def _of(self, gradient: float, hessian: float) -> NodeSums:
        return self._replace(gradient=gradient, hessian=hessian)

    def _with_l1(self, gradient: str) -> str:
        if not self.l1:
            return gradient
        return f"({gradient} {'−+'[self.gradient < 0]} {exact(self.l1)})" if self.shrunk else "0"

    def _with_l2(self, hessian: str) -> str:
        return f"({hessian} + {exact(self.l2)})" if self.l2 else hessian


def by_bounds(gain: float, terms: Sequence[float]) -> list[float]:
    """What bounds add to the sum of these terms to make it the gain, if anything."""
    change = gain - sum(terms)
    return [change] if abs(change) > _ROUNDING * max(map(abs, terms)) else []


def bounds_term(change: Sequence[float]) -> tuple[str, str]:
    """The sign and the name of what `by_bounds` gave."""
    if not change:
        return "", ""
    return ("−", " − lost to bounds") if change[0] < 0 else ("+", " + parent's loss to bounds")


def similarity_sum(
    left: NodeSums,
    right: NodeSums,
    parent: NodeSums,
    gain: float,
    is_bounded: bool,
    other: str = "",
) -> tuple[Arithmetic, list[str]]:
    """Left + right − parent = gain, and how each of the three came about.

    `other` names whatever else goes into the gain, if that is not the bounds.
    """
    terms = [left.similarity, right.similarity, -parent.similarity]
    change = by_bounds(gain, terms) if is_bounded or other else []
    (sign, name), decimals = bounds_term(change), decimals_of_sum(max(map(abs, terms)), gain, 4)
    name = f" {sign} {other}" if change and other else name
    rounded, total, decimals = rounded_sum(terms + change, gain, decimals)
    sides = {"left": left, "right": right, "parent": parent}
    return (
        Arithmetic(
            sum_text(rounded, f"+−{sign}", total, decimals), f"left + right − parent{name} = gain"
        ),
        [f"{side} {sums.similarity_text(decimals)}" for side, sums in sides.items()],
    )


def similarity_formula(l1: float) -> str:
    return "(|G| − α)² / (H + λ)" if l1 else "G² / (H + λ)"


def penalties_text(l2: float, l1: float, l2_note: str = "") -> str:
    return f"λ = {exact(l2)}{l2_note}" + f", α = {exact(l1)}" * (l1 > 0)


def hessian_sum(model: Ensemble, has_hessians: bool, is_weighted: bool) -> str:
    """What H is."""
    if not has_hessians or (loss := loss_of(model)) is None:
        return "weight" if is_weighted else "rows"
    name = loss.hessian_name_for(model.n_outputs)
    return f"Σ ({name})" if "÷" in name else f"Σ {name}"


def holding_limit(model: Ensemble, free: float, stored: float, noise: float) -> str:
    """What keeps a node of our own from the value of its formula; empty if nothing does."""
    loss, settings = loss_of(model), model.settings
    if not (loss and settings) or abs(free - stored) <= _ROUNDING * abs(free) + noise:
        return ""
    if abs(stored) * settings.learning_rate >= loss.largest_step * (1 - _ROUNDING):
        return f"the limit of {exact(loss.largest_step)} on one tree's step"
    return "the bound of a monotonic constraint" if any(model.constraints) else ""


def against_pruning(gain: float, least: float) -> str:
    """How a gain compares with `min_split_gain`; empty without one."""
    if not least:
        return ""
    if gain >= least:
        return f"reaches min_split_gain {exact(least)}"
    return f"under min_split_gain {exact(least)}"
