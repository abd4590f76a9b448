"""A table on its way in: where it comes from, what the user chose, and a preview of the result."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gbviz.explain.audit_features import leak_warning
from gbviz.explain.digits import counted
from gbviz.io.prepare import Preparation
from gbviz.io.source import Recipe, Source
from gbviz.io.tables import Reading, ReadOptions, read_file, read_text
from gbviz.io.tables.reading import ONE_COLUMN
from gbviz.io.target_guess import guess_targets, words
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress, no_progress
from gbviz.state.joining import FIND, join

PASTED = "Pasted table"
_PREVIEWED_ROWS = 10_000
_TEST_WORD = re.compile(r"(test(ing)?|h[oe]ld(out)?|val(id(ation)?)?|eval)(set|data)?\d*")
_TRAINING_WORD = re.compile(r"(train(ing)?|learn(ing)?)(set|data)?\d*")


def training_file_first(paths: list[Path]) -> list[Path]:
    """By the whole words in their names and folders; where those say nothing, as given."""

    def leaning_to_test(name: str) -> int:
        found = words(name)
        return sum(bool(_TEST_WORD.fullmatch(w)) - bool(_TRAINING_WORD.fullmatch(w)) for w in found)

    return sorted(paths, key=lambda p: (leaning_to_test(p.name), leaning_to_test(p.parent.name)))


@dataclass(frozen=True, eq=False)
class Request:
    name: str
    content: Path | str | None  # a file, pasted text, or None if `whole` is all there is
    options: ReadOptions = field(default_factory=ReadOptions)
    recipe: Recipe = field(default_factory=lambda: Recipe(FIND))
    test: Path | pd.DataFrame | None = None
    model: Any = None  # a model, or its file, that the rows could join
    joins: bool = False  # otherwise a new model is trained
    whole: Reading | None = None  # the content, read to its end with `options`
    earlier: Source | None = None  # what is being revised

    @classmethod
    def of_file(cls, path: Path, test: Path | None = None) -> "Request":
        return cls(path.name, path, test=test)

    @classmethod
    def of_source(cls, source: Source, read_by: "Request | None" = None) -> "Request":
        """To revise a source. `read_by` lets its file be read in another way."""
        start = read_by or cls(source.name, None, whole=Reading(source.table, ReadOptions()))
        return replace(start, recipe=source.recipe, test=source.test_table, earlier=source)

    def joining(self, model: Any) -> "Request":
        """Which rows the model was trained on is not known, so none are set aside."""
        joining = replace(self, model=model, joins=True)
        return joining.choosing(task=None, test_share=0, split=None, split_by=None)

    def choosing(self, **changes: Any) -> "Request":
        return replace(self, recipe=replace(self.recipe, **changes))

    def reading_with(self, **changes: Any) -> "Request":
        options = replace(self.options, **changes)
        return self if options == self.options else replace(self, options=options, whole=None)

    @property
    def is_plain(self) -> bool:
        """Whether opening the same file again, without a choice, gives the same data."""
        recipe = Recipe(FIND, test_share=0) if self.joins else Recipe(FIND)
        defaults = self.options == ReadOptions() and self.recipe == recipe
        return isinstance(self.content, Path) and defaults

    def read(self, preview: bool = False, progress: Progress = no_progress) -> Reading:
        if self.whole is not None:
            return self.whole
        if isinstance(self.content, str):
            return read_text(self.content, self.options, preview=preview, progress=progress)
        assert self.content is not None
        return read_file(self.content, self.options, preview=preview, progress=progress)

    def source(self, table: pd.DataFrame, progress: Progress = no_progress) -> Source:
        """Not yet encoded. The target of rows that join a model is left for `join` to find."""
        recipe, tested, guesses = self.recipe, self.test, tuple[str, ...]()
        if recipe.target == FIND and not self.joins:
            guesses = guess_targets(table)
            recipe = replace(recipe, target=guesses[0] if guesses else None)
        if isinstance(tested, Path):
            options = replace(self.options, sheet=None, skip_lines=None, sample_rows=None)
            tested = read_file(tested, options, progress=progress).table
        start = self.earlier or Source(self.name, table, recipe)
        read = (file.absolute() for file in (self.content, self.test) if isinstance(file, Path))
        return replace(
            start,
            table=table,
            recipe=recipe,
            test_table=tested,
            fixed=None,
            target_guesses=guesses,
            files=tuple(dict.fromkeys([*start.files, *read])),
        )


@dataclass(frozen=True, eq=False)
class Preview:
    """As far as a request got before its `problem`, if it has one."""

    request: Request
    reading: Reading | None = None
    source: Source | None = None
    notes: tuple[str, ...] = ()
    problem: str = ""
    warning: str = ""  # of columns that give the target away

    @cached_property
    def first_rows(self) -> pd.DataFrame:
        """With the user's own missing markers blanked."""
        if self.reading is None:
            return pd.DataFrame()
        table, recipe = self.reading.table.iloc[:_PREVIEWED_ROWS], self.request.recipe
        if not recipe.missing_markers:
            return table
        natural = Preparation(table, None, recipe).natural
        return pd.DataFrame({name: natural(name) for name in table})

    @property
    def summary(self) -> str:
        if self.reading is None:
            return ""
        rows, columns = self.reading.table.shape
        size = f"{counted(rows, 'row')} × {counted(columns, 'column')}"
        if not self.reading.complete:
            return f"A preview of the first {size}"
        if self.problem or self.source is None:
            return size
        data = self.source.dataset
        features = counted(len(data.features), "feature")
        return f"{size}  →  {data.n_train:,} train · {data.n_test:,} test · {features}"


def preview(request: Request, progress: Progress = no_progress) -> Preview:
    result = _attempt(request, progress)
    _ = result.first_rows  # worked out here, off the window's thread
    return result


def _attempt(request: Request, progress: Progress) -> Preview:
    reading = source = None
    try:
        reading = request.read(preview=True, progress=progress)
        request = replace(request, whole=reading if reading.complete else None)
        if request.recipe.target not in (None, *reading.table.columns):
            request = request.choosing(target=FIND)  # another header or sheet has other names
        if request.recipe.split_by not in (None, *reading.table.columns):
            request = request.choosing(split=None, split_by=None)
        source = request.source(reading.table, progress)
        if request.joins:
            joined = join(request.model, source)
            source = joined.document.source
            return Preview(request, reading, source, (*joined.notes, *source.notes))
        _ = source.roles  # to be shown even if the data set cannot be made
        warning = "" if source.builtin else leak_warning(source.dataset)
        return Preview(request, reading, source, source.notes, warning=warning)
    except GbvizError as error:
        return Preview(request, reading, source, reading.notes if reading else (), str(error))


def first_preview(request: Request, progress: Progress = no_progress) -> Preview:
    """Tries the rows on `request.model` first. Raises if no choice could make them readable."""
    misfit: tuple[str, ...] = ()
    if request.model is not None:
        tried = preview(request.joining(request.model), progress)
        if not tried.problem:
            return tried
        if tried.reading is not None:
            misfit = (f"These rows do not fit the open model. {tried.problem}",)
    result = preview(request, progress)
    if result.reading is None:
        as_lines = request.reading_with(encoding="latin_1", separator=ONE_COLUMN, header=False)
        try:
            as_lines.read(preview=True, progress=progress)
        except GbvizError:
            raise GbvizError(result.problem) from None
    return replace(result, notes=(*misfit, *result.notes))
