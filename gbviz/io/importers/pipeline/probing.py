"""A live step that gbviz does not know, such as a lambda, is tried on rows to see what it does.

Each guess at an output is a formula of the step's own inputs. One is taken only if it gives the
step's very answers on the user's rows, on shuffled ones, and on far-fetched ones.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbviz.io.importers.library import unsupported
from gbviz.io.importers.pipeline.symbols import Symbol
from gbviz.io.importers.pipeline.tracing import (
    UNSEEN,
    Block,
    Output,
    Tracer,
    matching,
    source_of,
)
from gbviz.io.importers.pipeline.wrappers import Step, as_table
from gbviz.io.importers.sklearn.skops import StandIn
from gbviz.model.data.containers import is_sparse
from gbviz.model.data.formulas import Formula
from gbviz.model.data.formulas.preprocessing import DATE_PARTS
from gbviz.utils.errors import GbvizError

_TRIED_ROWS, _FEWEST_ROWS = 1000, 200
_MARKERS = (0, -1, 1, -9, -99, -999, -9999, 99, 999, 9999)  # numbers that often stand for missing
_MOST_REPLACED, _MOST_CODES = 3, 100
_FAR = 1e30
_NEW_TEXT = "A category that is new"


class _Trial(NamedTuple):
    table: pd.DataFrame
    given: np.ndarray  # (rows, inputs) keys
    got: np.ndarray  # (rows, outputs) keys


def probe(step: Step, block: Block, tracer: Tracer) -> Block:
    if isinstance(step.transformer, StandIn):
        raise GbvizError(
            f"gbviz cannot evaluate {step} from a file, since it runs no code that a file names. "
            "Pass the fitted pipeline and its rows to gbviz.show instead."
        )
    if block.rows is None:
        raise GbvizError(f"gbviz has to try {step} on some rows to see what it does: pass X too.")
    rows = block.rows()
    if getattr(rows, "ndim", 2) != 2 and not hasattr(
        step.transformer, "func"
    ):  # such as a text's vectorizer
        raise unsupported(str(step))
    return _Prober(step, block, tracer, rows).block()


def _same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first == second) | (np.isnan(first) & np.isnan(second))


class _Prober:
    def __init__(self, step: Step, block: Block, tracer: Tracer, rows: Any) -> None:
        self._step, self._inputs, self._tracer, self._form = step, block.outputs, tracer, rows
        self._table, self._random = as_table(rows), np.random.default_rng(0)
        count = min(max(len(self._table), _FEWEST_ROWS), _TRIED_ROWS)
        sample = self._table.iloc[np.arange(count) * len(self._table) // count]
        self._sample = sample.reset_index(drop=True)
        shuffled = self._changed(self._sample, lambda column: self._random.permutation(column))
        # Half of them too, since a step that looks at other rows then answers otherwise.
        half = self._sample.iloc[: count // 3 : -2]
        self._near = [self._trial(table) for table in (self._sample, half, shuffled)]
        self._trials = list(self._near)
        for change in (self._stretched, self._far_fetched, self._renamed, self._with_gaps):
            with suppress(Exception):  # what the step refuses, the pipeline has no answer for
                trial = self._trial(self._changed(shuffled, change))
                self._trials += [trial] * (trial.got.shape == self._near[0].got.shape)

    def block(self) -> Block:
        answer = self._answer(self._sample)
        frame, outputs = as_table(answer), []
        formulas = dict(enumerate(each.formula for each in self._inputs))
        for at, (name, dtype) in enumerate(frame.dtypes.items()):
            found = self._explained(at)
            if found is None:
                what = f"the column {name!r} of {self._step}"
                found = self._tracer.refused(self._inputs[0], what)
            else:
                found = replace(found, formula=found.formula.reading(formulas))
            if isinstance(name, str) and name not in self._table.columns:
                found = replace(found, label=name)
            is_plain = isinstance(dtype, np.dtype) and dtype.kind in "fiub"
            outputs.append(replace(found, dtype=dtype if is_plain else np.dtype(np.float64)))
        return Block(outputs, is_sparse(answer), None)

    def _answer(self, table: pd.DataFrame) -> Any:
        """The step gets its rows in the form that the pipeline gives them."""
        form, rows = self._form, table.reset_index(drop=True).copy()
        rows = rows if getattr(form, "ndim", 2) == 2 else rows.iloc[:, 0]
        if isinstance(form, np.ndarray) or is_sparse(form):
            rows = rows.to_numpy(object if form.dtype.kind == "O" else None, copy=True)
        return self._step.transformer.transform(type(form)(rows) if is_sparse(form) else rows)

    def _keys(self, table: pd.DataFrame) -> np.ndarray:
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in table.dtypes):
            return table.to_numpy(np.float64)
        return np.column_stack([self._tracer.keys(column) for _, column in table.items()])

    def _trial(self, table: pd.DataFrame) -> _Trial:
        got = self._keys(as_table(self._answer(table)))
        if len(got) != len(table):
            raise unsupported(f"{self._step}, which changes the number of rows,")
        return _Trial(table, self._keys(table), got)

    def _changed(self, table: pd.DataFrame, change: Any) -> pd.DataFrame:
        """`change` gives a column's new values, or the order of its old ones."""
        changed = table.copy()
        for at, (_, column) in enumerate(table.items()):
            values = change(column)
            is_kept = isinstance(values, np.ndarray) and not isinstance(column.dtype, np.dtype)
            changed.isetitem(at, pd.array(values, column.dtype) if is_kept else values)
        return changed

    def _stretched(self, column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            return column + pd.to_timedelta(self._random.integers(10**8, size=len(column)), "s")
        if column.dtype.kind not in "fiu":
            return column
        factors = 10 ** self._random.uniform(-4, 4, len(column))
        values = (
            column.to_numpy(np.float64, na_value=1) + self._random.random(len(column))
        ) * factors
        return pd.Series(values).astype(getattr(column.dtype, "numpy_dtype", column.dtype))

    def _far_fetched(self, column: pd.Series) -> pd.Series:
        if column.dtype.kind not in "fi":
            return column
        values = self._stretched(column).to_numpy(copy=True)
        values[self._random.random(len(values)) < 0.5] *= -1
        values[self._random.permutation(len(values))[: len(_MARKERS)]] = np.array(_MARKERS)
        return pd.Series(values)

    def _renamed(self, column: pd.Series) -> pd.Series:
        is_text = column.dtype == object or isinstance(column.dtype, pd.StringDtype)
        return column.mask(self._random.random(len(column)) < 0.1, _NEW_TEXT) if is_text else column

    def _with_gaps(self, column: pd.Series) -> pd.Series:
        return column.mask((self._random.random(len(column)) < 0.1) & (column.dtype != bool))

    def _holds(self, formula: Formula, at: int, trials: list[_Trial]) -> bool:
        return all(
            _same(self._tracer.results(formula, trial.given), trial.got[:, at]).all()
            for trial in trials
        )

    def _explained(self, at: int) -> Output | None:
        """The output as a formula of the step's inputs."""
        for guess in self._guesses(at):
            if self._holds(guess.formula, at, self._trials):
                return guess
        read = np.flatnonzero(self._dependence[:, at])
        if len(read) != 1 or self._table.dtypes.iloc[read[0]].kind in "mM":
            return None
        source = int(read[0])
        found = self._monotone(source, at) or self._by_level(source, at)
        return found and replace(found, label=f"{self._step.name}({self._inputs[source].label})")

    def _own(self, source: int) -> Output:
        return replace(self._inputs[source], formula=Formula.column(source))

    @cached_property
    def _all(self) -> tuple[np.ndarray, np.ndarray]:
        return np.vstack([t.given for t in self._trials]), np.vstack([t.got for t in self._trials])

    def _guesses(self, at: int) -> Iterator[Output]:
        """A column as it is, or with some values replaced or clipped; then plain arithmetic."""
        given, got = self._all[0], self._all[1][:, at]
        source = int((given[::7] == got[::7, None]).sum(axis=0).argmax())
        own, x = self._own(source), given[:, source]
        yield replace(own, formula=self._filled(own.formula, source, at))
        is_changed = (x != got) & ~np.isnan(x)
        changed = dict(zip(x[is_changed], got[is_changed], strict=True))
        if (
            len(changed) <= _MOST_REPLACED
            and self._tracer.key(_NEW_TEXT) not in changed
            and (x == got).any()
        ):
            formula = own.formula
            for old, new in changed.items():
                formula = formula.then(
                    *(("blank", old, old) if np.isnan(new) else ("replace", old, new))
                )
            yield replace(own, formula=self._filled(formula, source, at))
        if (x == got).any() and not self._tracer.is_text(x).any():
            low, high = got[got > x].max(initial=-np.inf), got[got < x].min(initial=np.inf)
            yield replace(
                own, formula=self._filled(own.formula.then("clip", low, high), source, at)
            )
        for date in np.flatnonzero([dtype.kind == "M" for dtype in self._table.dtypes]).tolist():
            for part in DATE_PARTS:
                label = f"{part.replace('_', ' ')} of {self._inputs[date].label}"
                yield Output(label, Formula.column(date).then(part))
        if at < len(self._symbols) and isinstance(symbol := self._symbols[at], Symbol):
            formula = symbol.output.formula
            yield symbol.output
            zeros = {each: Formula.column(each).then("fill", 0) for each in formula.inputs}
            yield replace(symbol.output, formula=formula.reading(zeros))

    def _filled(self, formula: Formula, source: int, at: int) -> Formula:
        """With what the step makes of a missing value, if that is not a missing value."""
        given, got = self._all
        results = got[np.isnan(given[:, source]), at]
        return formula if np.isnan(results).all() else formula.then("fill", results[0])

    @cached_property
    def _symbols(self) -> list[Any]:
        row = self._sample.iloc[:1].copy()
        for at, dtype in enumerate(self._sample.dtypes):
            if dtype.kind in "fiub":
                own = replace(self._own(at), dtype=np.dtype(np.float64), is_centred=False)
                row.isetitem(at, pd.Series([Symbol(own)]))
        with suppress(Exception):  # only plain arithmetic gets through
            return np.asarray(self._answer(row), object).ravel().tolist()
        return []

    @cached_property
    def _dependence(self) -> np.ndarray:
        """(inputs, outputs) whether an output changes when one input does."""
        found = np.zeros((len(self._inputs), self._near[0].got.shape[1]), bool)
        for trial in (self._near[-1], self._trials[-1]):
            for source in range(len(found)):
                table = trial.table.copy()
                table.isetitem(source, table.iloc[::-1, source].array)
                got = self._keys(as_table(self._answer(table)))
                found[source] |= ~_same(got, trial.got).all(axis=0)
        return found

    def _along(self, source: int, at: int, values: Any) -> np.ndarray:
        """One output, for these values of the one input that it reads."""
        table = self._sample.iloc[np.zeros(len(values), int)]
        table.isetitem(source, values)
        answer = as_table(self._answer(table))
        if answer.shape[1] != self._near[0].got.shape[1]:
            raise unsupported(f"{self._step}, whose columns depend on the rows that it gets,")
        return self._tracer.keys(answer.iloc[:, at])

    def _monotone(self, source: int, at: int) -> Output | None:
        """The step itself, over the widest range in which it is seen never to turn."""
        column, (given, got) = self._table.iloc[:, source], self._all
        seen = np.unique(self._tracer.keys(column.dropna()))
        if (
            column.dtype.kind not in "fiu"
            or not len(seen)
            or self._tracer.is_text(got[:, at]).any()
        ):
            return None
        dtype = np.float32 if column.dtype == np.float32 else np.float64

        def function(x: np.ndarray) -> np.ndarray:
            return self._along(source, at, x.astype(dtype))

        sizes = np.geomspace(1 / _FAR, _FAR, 600)
        grid = np.concatenate([seen, np.linspace(seen[0], seen[-1], 2000), sizes, -sizes, _MARKERS])
        for low, high in (-_FAR, _FAR), (0, _FAR), (sys.float_info.min, _FAR), seen[[0, -1]]:
            with suppress(Exception):
                results = function(np.sort(np.clip(grid, low, high)))
                is_monotone = (results[1:] >= results[:-1]).all() or (
                    results[1:] <= results[:-1]
                ).all()
                inside = (low <= given[:, source]) & (given[:, source] <= high)
                agrees = _same(function(given[inside, source]), got[inside, at]).all()
                gaps = np.unique(got[np.isnan(given[:, source]), at])
                if (
                    is_monotone
                    and agrees
                    and len(gaps) <= 1
                    and low <= seen[0]
                    and seen[-1] <= high
                ):
                    found = self._tracer.probed(
                        self._own(source), str(self._step), function, low, high
                    )
                    return replace(found, formula=self._filled(found.formula, source, at))
        return None

    def _by_level(self, source: int, at: int) -> Output | None:
        """The step's answer for each value in the data. Any other value is then refused."""
        levels, given = self._table.iloc[:, source].drop_duplicates(), self._inputs[source].formula
        if (origin := source_of(given)) is None:
            return None
        if levels.dtype.kind in "fiu" and len(levels) > _MOST_CODES:
            return None
        keys = self._tracer.keys(levels)
        results = dict(zip(keys, self._along(source, at, levels.array), strict=True))
        gaps = self._all[1][np.isnan(self._all[0][:, source]), at]
        formula = matching(
            Formula.column(source),
            results | dict.fromkeys([np.nan], gaps[0] if len(gaps) else UNSEEN),
            UNSEEN,
        )
        if not self._holds(formula, at, self._near):
            return None
        self._tracer.closed[origin] = str(self._step)
        return replace(self._own(source), formula=formula)
