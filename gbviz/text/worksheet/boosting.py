"""One round of gradient boosting as a sheet."""

from dataclasses import replace
from functools import cache

import numpy as np

from gbviz.explain.stages.beat import Beat
from gbviz.explain.stages.fitted import denoised
from gbviz.explain.stages.history import History
from gbviz.explain.worksheet import TreeSteps
from gbviz.text.answers import Mistake
from gbviz.text.display import display_of
from gbviz.text.display.names import rate_text
from gbviz.text.numbers import fixed, ordinal
from gbviz.text.splits.digits import operands
from gbviz.text.steps import Arithmetic
from gbviz.text.worksheet.leaves import hessian_heading, leaf_rule, leaf_working
from gbviz.text.worksheet.rounding import decimals_of_factor, decimals_that_add_up, printed, rounded
from gbviz.text.worksheet.start import (
    class_targets,
    link_help,
    score_names,
    start_arithmetic,
    usual_decimals,
)
from gbviz.text.worksheet.table import (
    Sheet,
    SheetColumn,
    added,
    bracketed,
    data_columns,
    leaf_column,
    short_number,
    without_zeros,
)
from gbviz.training.replay.targets import loss_of
from gbviz.training.replay.tree_problem import tree_problem

_TOO_LATE = "That is the residual after this round. Use the prediction before it."
_OWN_MISS = "That uses the row's own miss. All rows of a leaf take the same step."
_NO_RATE = "That leaves out the learning rate."


class BoostingRound:
    """A `sign` of 1 shows residuals and leaves as prediction − actual, so the rate is negative."""

    def __init__(self, history: History, stage: int, part: int, sign: int) -> None:
        model, data = history.model, history.data
        self._history, self._stage, self._sign = history, stage, sign
        self._display = display = display_of(history)
        tree = (stage - 1) * model.trees_per_round + part
        self._problem = problem = tree_problem(model, data, tree, history.raw(stage - 1))
        self._steps = steps = TreeSteps(problem, history.raw(stage))
        self._score, self._response = score_names(display, steps.output)
        self._actual, self._targets = data.actual, None
        if display.class_names:
            self._actual, self._targets = class_targets(history, steps.output)
        self._residual = denoised(sign * (steps.response - self._actual), history.noise)
        self._fitted = denoised(sign * problem.targets, history.noise)
        self._step = denoised(steps.step, history.noise * min(steps.rate, 1))
        self._rate = -sign * steps.rate
        self._fits_residuals = display.fitted_noun(sign) == "residual" and np.allclose(
            self._fitted, self._residual, rtol=1e-9, atol=4 * history.noise
        )
        self._shows_residuals = self._fits_residuals or problem.gradients.residual is not None
        sums = [(steps.prediction, self._step)]
        sums += [(steps.response, -self._actual)] * self._shows_residuals
        others = [self._fitted, self._step / self._rate, steps.response, steps.new_response]
        others += [] if steps.hessian is None else [steps.hessian]
        self._decimals = decimals_that_add_up(sums, others, usual_decimals(display))
        self._columns: dict[str, SheetColumn] = {}

    def sheet(self) -> Sheet:
        history, problem, display = self._history, self._problem, self._display
        start = None
        if self._stage == 1:
            start = start_arithmetic(history, self._steps.output, self._decimals)
        self._add_data()
        self._add_predictions(start)
        self._add_misses()
        in_leaf, leaves = leaf_column(history.model, problem.tree, history.data, Beat.FIT)
        self._add(in_leaf)
        self._add_leaves()
        self._add_steps()
        self._add_new_predictions()
        title = f"{ordinal(self._stage)} round"
        if display.class_names:
            title += f" · {display.raw_score_name(self._steps.output)}"
        return Sheet(title, list(self._columns.values()), "leaf", leaves, start, self._note())

    def _add(self, column: SheetColumn) -> None:
        self._columns[column.key] = column

    def _cell(self, key: str, row: int) -> str:
        return self._columns[key].cells[row]

    def _printed(self, values: np.ndarray, signed: bool = False) -> list[str]:
        return printed(values, self._decimals, signed)

    def _rounded(self, values: np.ndarray) -> np.ndarray:
        return rounded(values, self._decimals)

    def _add_data(self) -> None:
        data, weights = self._history.data, self._problem.weights
        if self._targets is None and self._shows_residuals:  # with the digits that are subtracted
            self._targets = list(map(without_zeros, self._printed(self._actual)))
        for column in data_columns(self._history, self._targets):
            self._add(column)
        own = 1 if data.weights is None else data.weights[data.train]
        if (weights[data.train] != own).any():
            cells = [*map(short_number, weights[data.train]), *[""] * data.n_test]
            help = "How many times the row counts for this tree: 0 if the tree did not see it."
            self._add(SheetColumn("counts", "counts", cells, help))

    def _add_predictions(self, start: Arithmetic | None) -> None:
        steps, display = self._steps, self._display
        help = f"A round begins with the {self._score} that the one before ended with."
        self._add(
            SheetColumn(
                "prediction",
                self._score,
                self._printed(steps.prediction),
                help if start is None else f"The start is {start.legend}.",
                values=steps.prediction,
                is_given=True,
                working=start and (lambda _: start),
            )
        )
        if not display.leaves_in_target_units:
            column = self._link_column("", steps.prediction, steps.response)
            self._add(replace(column, is_given=True))

    def _link_column(self, new: str, scores: np.ndarray, responses: np.ndarray) -> SheetColumn:
        display, decimals, cells = self._display, self._decimals, self._printed(responses)
        help = link_help(display, self._steps.output, new)

        def working(row: int) -> Arithmetic:
            def answer(score: float) -> str:
                return fixed(display.probabilities(np.array([score]))[0], decimals)

            (power,) = operands([-scores[row]], lambda x: answer(-x), cells[row], max(decimals, 1))
            return Arithmetic(f"1 / (1 + exp({power})) = {cells[row]}", f"{new}probability")

        is_plain = display.has_sigmoid and display.raw_noun == "log-odds"
        return SheetColumn(
            f"{new}response",
            new + self._response,
            cells,
            help,
            Beat.ADD * bool(new),
            values=responses,
            is_share=bool(display.class_names),
            working=working if is_plain else None,
            mistakes=lambda row: [
                (scores[row], f"That is the {new}{self._score}. {help}"),
                *[(1 - responses[row], "That is the other class's probability.")] * is_plain,
            ],
        )

    def _add_misses(self) -> None:
        display, steps, sign = self._display, self._steps, self._sign
        if self._shows_residuals:
            self._add_residuals()
        loss = loss_of(self._history.model)
        assert loss is not None
        if not self._fits_residuals:
            noun, clip = display.fitted_noun(sign), self._problem.gradients.clip
            help = f"The tree is fitted to {display.fitted_phrase(sign, defined=False)}."
            if clip > 0:
                help += f" Residuals are clipped at ±{fixed(clip, self._decimals)}."
            cells = self._printed(self._fitted, signed=True)
            if (np.abs(self._fitted) == 1).all():
                cells = printed(self._fitted, 0, signed=True)
            heading = noun.removesuffix(" of the residual").replace("negative ", "−")
            self._add(
                SheetColumn(
                    "gradient", heading, cells, help, Beat.MEASURE, True, values=self._fitted
                )
            )
        if steps.hessian is not None:
            formula = loss.hessian_name_for(self._history.model.n_outputs)
            heading = hessian_heading(self._problem)
            help = f"The hessian, or how sharply the loss bends, is {formula}."
            cells = self._printed(steps.hessian)
            self._add(
                SheetColumn("hessian", heading, cells, help, Beat.MEASURE, values=steps.hessian)
            )

    def _add_residuals(self) -> None:
        sign, response = self._sign, self._steps.response
        name = self._display.residual_name(sign).replace("prediction", self._response)
        cells = self._printed(sign * (self._rounded(response) - self._rounded(self._actual)), True)
        terms = self._printed(response), list(map(without_zeros, self._printed(self._actual)))
        first, second = terms[::sign]

        def mistakes(row: int) -> list[Mistake]:
            on_score = sign * (self._steps.prediction[row] - self._actual[row])
            return [
                (-self._residual[row], f"The sign is wrong: here a residual is {name}."),
                (on_score, f"That uses the {self._score}. A residual is {name}."),
                (sign * (self._steps.new_response[row] - self._actual[row]), _TOO_LATE),
            ]

        self._add(
            SheetColumn(
                "residual",
                "residual",
                cells,
                f"A residual is {name}.",
                Beat.MEASURE,
                is_signed=True,
                values=self._residual,
                working=lambda row: Arithmetic(
                    f"{first[row]} − {bracketed(second[row])} = {cells[row]}", f"{name} = residual"
                ),
                mistakes=mistakes,
            )
        )

    def _add_leaves(self) -> None:
        problem, values = self._problem, self._step / self._rate
        decimals = decimals_of_factor(values, self._rate, self._decimals)
        cells, rule = printed(values, decimals, signed=True), leaf_rule(problem, self._sign)

        @cache
        def account(leaf: int) -> Arithmetic:
            row = int(np.argmax(problem.leaves == leaf))
            answer = cells[row].removeprefix("+")
            text, legend = leaf_working(problem, leaf, answer, decimals, self._sign)
            return Arithmetic(f"Leaf {self._cell('in leaf', row)}: {text}", legend)

        def mistakes(row: int) -> list[Mistake]:
            rows = problem.rows_at(problem.leaves[row])
            weights, noun = problem.weights[rows], self._display.fitted_noun(self._sign)
            total = float(weights @ self._fitted[rows])
            return [
                (values[row] * abs(self._rate), "The learning rate comes later, in the step."),
                (total, f"That is the sum over the leaf. {rule}"),
                (total / (weights.sum() or 1), f"That is the plain mean. {rule}"),
                (self._fitted[row], f"That is this row's own {noun}. {rule}"),
            ]

        is_mean = self._display.leaf_noun != "value"
        self._add(
            SheetColumn(
                "leaf",
                "leaf mean" if is_mean else "leaf value",
                cells,
                rule,
                Beat.FIT,
                values=values,
                working=lambda row: account(int(problem.leaves[row])),
                mistakes=mistakes,
            )
        )

    def _add_steps(self) -> None:
        cells, rate = (
            self._printed(self._step, True),
            "−" * (self._rate < 0) + rate_text(self._rate),
        )
        help = f"A step is {rate} × the leaf's value."
        heading = f"step (× {rate})"
        if not self._steps.knows_rate:
            heading, help = "step", f"{help} The library has put its learning rate into the leaves."
        elif self._sign > 0:
            help += " The minus moves the prediction against its miss."
        self._add(
            SheetColumn(
                "step",
                heading,
                cells,
                help,
                Beat.SHRINK,
                values=self._step,
                working=lambda row: Arithmetic(
                    f"{rate} × {bracketed(self._cell('leaf', row))} = {cells[row]}",
                    f"{'−' * (self._rate < 0)}learning rate × leaf = step",
                ),
                mistakes=lambda row: [
                    (self._step[row] / abs(self._rate), _NO_RATE),
                    (self._step[row] / self._rate, _NO_RATE),
                    (self._rate * self._fitted[row], "That shrinks the row's own miss. " + help),
                ],
            )
        )

    def _add_new_predictions(self) -> None:
        steps, score = self._steps, self._score
        before, step = steps.prediction, self._step
        cells = self._printed(self._rounded(before) + self._rounded(step))
        help = f"The new {score} is {score} + step."

        def working(row: int) -> Arithmetic:
            terms = added([self._cell("prediction", row), self._cell("step", row)])
            return Arithmetic(f"{terms} = {cells[row]}", f"{score} + step = new {score}")

        self._add(
            SheetColumn(
                "new prediction",
                f"new {score}",
                cells,
                help,
                Beat.ADD,
                values=steps.new_prediction,
                working=working,
                mistakes=lambda row: [
                    (before[row] + step[row] / steps.rate, _NO_RATE),
                    (before[row] - step[row], f"That moves the wrong way. {help}"),
                    (before[row], f"That is the {score} before the step."),
                    (steps.response[row] + step[row], f"The step is added to the {score}."),
                    (before[row] + self._rate * self._fitted[row], _OWN_MISS),
                ],
            )
        )
        if not self._display.leaves_in_target_units:
            self._add(self._link_column("new ", steps.new_prediction, steps.new_response))

    def _note(self) -> str:
        problem, settings = self._problem, self._history.model.settings
        if not problem.tree.is_leaf(0) or settings is None:
            return ""
        hessian = problem.sums_of(problem.rows_at(0))[1]
        if problem.params.newton and hessian < 2 * settings.min_child_weight:
            return "No split: each side needs a sum of hessians of “Min. H per leaf”. Lower that."
        return "No split: none that the settings allow would lower the error."
