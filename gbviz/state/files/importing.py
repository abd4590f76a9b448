"""A table on its way in: where it comes from, what the user chose, and a preview of the result."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gbviz.explain.record.causes import without_causes
from gbviz.io.preparation.prepare import Preparation
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.preparation.target_guess import guess_targets, words
from gbviz.io.project.model_file import is_saved_model, load_saved_model
from gbviz.io.tables import Reading, ReadOptions, read_file, read_text
from gbviz.io.tables.reading import ONE_COLUMN
from gbviz.model.data.row_check import Causes
from gbviz.model.ensemble import Ensemble
from gbviz.state.data_summary import feature_count, row_counts, weight_and_offset
from gbviz.state.files.joining.attach_data import FIND, Joined, join
from gbviz.state.files.joining.model_precedent import (
    categories_of,
    like_its_training_rows,
    named_model,
)
from gbviz.text.audit import leak_warning
from gbviz.text.numbers import counted
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

PASTED = "Pasted table"
_PREVIEWED_ROWS = 10_000
_TEST_WORD = re.compile(r"(test(ing)?|h[oe]ld(out)?|val(id(ation)?)?|eval)(set|data)?\d*")
_TRAINING_WORD = re.compile(r"(train(ing)?|learn(ing)?)(set|data)?\d*")


def training_file_first(paths: list[Path]) -> list[Path]:
    """Sort two files by the words in their names and folders, or else leave them as given."""

    def leaning_to_test(name: str) -> int:
        found = words(name)
        return sum(bool(_TEST_WORD.fullmatch(w)) - bool(_TRAINING_WORD.fullmatch(w)) for w in found)

    return sorted(paths, key=lambda p: (leaning_to_test(p.name), leaning_to_test(p.parent.name)))


@dataclass(frozen=True, eq=False)
class ImportRequest:
    name: str
    content: Path | str | None  # a file, pasted text, or None if `whole` is all there is
    options: ReadOptions = field(default_factory=ReadOptions)
    recipe: Recipe = field(default_factory=lambda: Recipe(FIND))
    test: Path | pd.DataFrame | None = None
    test_file: Path | None = None  # where `test` came from, if that is a table by now
    model: Any = None  # a model, or its file, that the rows could join
    joins: bool = False  # otherwise a new model is trained
    model_file: Path | None = None
    named: Ensemble | None = None  # that model under its columns' names; the rows are read for it
    whole: Reading | None = None  # the content, read to its end with `options`
    earlier: Source | None = None  # what is being revised
    finds_causes: bool = True  # of a misfit with `model`; not once the user has chosen them

    @classmethod
    def of_file(cls, path: Path, test: Path | None = None) -> ImportRequest:
        return cls(path.name, path, test=test)

    @classmethod
    def of_source(cls, source: Source, read_by: ImportRequest | None = None) -> ImportRequest:
        """A request to revise a source. `read_by` lets its file be read in another way."""
        start = read_by or cls(source.name, None, whole=Reading(source.table, ReadOptions()))
        file = start.test if isinstance(start.test, Path) else start.test_file
        test = source.test_table
        return replace(start, recipe=source.recipe, test=test, test_file=file, earlier=source)

    def joining(self, model: Any) -> ImportRequest:
        """This request for rows that join a model.

        Which rows the model was trained on is not known, so none are set aside.
        """
        file = model if isinstance(model, Path) else self.model_file
        joining = replace(self._unread(), model=model, model_file=file, joins=True)
        return joining.choosing(task=None, test_share=0, split=None, split_by=None)

    def training(self) -> ImportRequest:
        """This request for training a new model, where the rows were to join one."""
        request = replace(self._unread(), joins=False, finds_causes=True)
        request = replace(request, recipe=self.recipe.without_causes())
        return request.choosing(target=FIND, test_share=Recipe.test_share)

    def testing_on(self, file: Path | None) -> ImportRequest:
        return replace(self, test=file, test_file=None)

    def choosing(self, **changes: Any) -> ImportRequest:
        return replace(self, recipe=replace(self.recipe, **changes))

    def reading_with(self, **changes: Any) -> ImportRequest:
        options = replace(self.options, **changes)
        return self if options == self.options else replace(self._unread(), options=options)

    def _unread(self) -> ImportRequest:
        """The files will be read again, and the test file in the same new way as the first."""
        if self.content is None:
            return replace(self, named=None)
        return replace(self, whole=None, named=None, test=self.test_file or self.test)

    @property
    def is_plain(self) -> bool:
        """Whether opening the same file again, without a choice, gives the same data."""
        recipe = Recipe(FIND, test_share=0) if self.joins else Recipe(FIND)
        is_found = self.joins and self.finds_causes and not self.recipe.accept_mismatch
        chosen = self.recipe.under(Causes()) if is_found else self.recipe
        defaults = self.options == ReadOptions() and chosen == recipe
        return isinstance(self.content, Path) and defaults

    def with_named_model(self) -> ImportRequest:
        """Ready to be read. This may import the model, so it is not for the window's thread."""
        if not self.joins:
            return replace(self, named=None)
        is_saved = isinstance(self.model, Path) and is_saved_model(self.model)
        model = load_saved_model(self.model) if is_saved else self.model
        if isinstance(model, Ensemble) and self.earlier is not None:
            model = without_causes(model, self.earlier.recipe.causes)
        return replace(self, model=model, named=self.named or named_model(model))

    def read(self, preview: bool = False, progress: Progress = no_progress) -> Reading:
        if self.whole is not None:
            return self.whole
        assert self.content is not None
        read: Any = read_text if isinstance(self.content, str) else read_file
        return read(
            self.content,
            self.options,
            like=like_its_training_rows(self.named),
            categories=categories_of(self.named),
            preview=preview,
            progress=progress,
        )

    def source(self, reading: Reading, progress: Progress = no_progress) -> Source:
        """The source that a reading makes.

        Not yet encoded. The target of rows that join a model is left for `join` to find.
        """
        table, written = reading.table, _written(reading)
        source = self.earlier or Source(self.name, table, self.recipe, written=written)
        if table is not source.table:
            source = replace(source, table=table, written=written)
        if isinstance(self.test, Path):
            options = replace(self.options, sheet=None, skip_lines=None, sample_rows=None)
            known = categories_of(self.named)
            tested = read_file(
                self.test, options, like=reading, categories=known, progress=progress
            )
            source = replace(source, test_table=tested.table, test_written=_written(tested))
        elif self.test is not source.test_table:
            source = replace(source, test_table=self.test, test_written=None)
        recipe, guesses = self.recipe, tuple[str, ...]()
        if recipe.target == FIND and not self.joins:
            guesses = guess_targets(
                table.drop(columns=[recipe.weight, recipe.offset], errors="ignore")
            )
            recipe = replace(recipe, target=guesses[0] if guesses else None)
        inputs = self.content, self.test, self.model_file
        read = (file.absolute() for file in inputs if isinstance(file, Path))
        files = tuple(dict.fromkeys([*source.files, *read]))
        return replace(
            source, recipe=recipe, fixed=None, check=None, target_guesses=guesses, files=files
        )

    def joined(
        self, reading: Reading, source: Source, progress: Progress = no_progress
    ) -> tuple[ImportRequest, Reading, Joined]:
        """The model on these rows, with the request and the reading that it came from.

        Some models show which columns hold their categories only once they have met the rows.
        Those are then read again, so that a category named NA is not lost as missing.
        """
        finds_causes = self.finds_causes and reading.complete
        joined = join(self.model, source, finds_causes)
        is_news = categories_of(joined.model).keys() - categories_of(self.named).keys()
        if not is_news or self.content is None:
            return self, reading, joined
        request = replace(self._unread(), named=joined.model)
        reading = request.read(not reading.complete, progress)
        request = replace(request, whole=reading if reading.complete else None)
        return request, reading, join(self.model, request.source(reading, progress), finds_causes)


def _written(reading: Reading) -> pd.DataFrame | None:
    return reading.written if reading.written.shape[1] else None


@dataclass(frozen=True, eq=False)
class Preview:
    """As far as a request got before its `problem`, if it has one."""

    request: ImportRequest
    reading: Reading | None = None
    source: Source | None = None
    notes: tuple[str, ...] = ()
    problem: str = ""
    warning: str = ""  # of columns that give the target away
    model: Ensemble | None = None  # that the rows have joined

    @cached_property
    def first_rows(self) -> pd.DataFrame:
        """The first rows, with the user's own missing markers blanked."""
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
        counts = f"{data.n_train:,} train · {data.n_test:,} test"
        made = row_counts(data) if self.request.joins else counts, feature_count(data)
        return f"{size}  →  {' · '.join([*made, *weight_and_offset(data)])}"


def preview(request: ImportRequest, progress: Progress = no_progress) -> Preview:
    result = _attempt(request, progress)
    _ = result.first_rows  # worked out here, off the window's thread
    return result


def _attempt(request: ImportRequest, progress: Progress) -> Preview:
    reading = source = None
    try:
        request = request.with_named_model()
        reading = request.read(preview=True, progress=progress)
        request = replace(request, whole=reading if reading.complete else None)
        if request.recipe.target not in (None, *reading.table.columns):
            request = request.choosing(target=FIND)  # another header or sheet has other names
        if request.recipe.split_by not in (None, *reading.table.columns):
            request = request.choosing(split=None, split_by=None)
        absent = {*request.recipe.special_columns.values()} - {*reading.table.columns}
        if request.joins:  # a finished model cannot do without its offset
            absent.discard(request.recipe.offset)
        request = replace(request, recipe=request.recipe.releasing(absent))
        source = request.source(reading, progress)
        if request.joins:
            request, reading, joined = request.joined(reading, source, progress)
            source = joined.document.source
            notes = joined.notes[source.check is not None :]  # the verdict has its own place
            return Preview(request, reading, source, (*notes, *source.notes), model=joined.model)
        _ = source.roles  # to be shown even if the data set cannot be made
        warning = "" if source.builtin else leak_warning(source.dataset)
        return Preview(request, reading, source, source.notes, warning=warning)
    except GbvizError as error:
        return Preview(request, reading, source, reading.notes if reading else (), str(error))


def first_preview(
    request: ImportRequest, progress: Progress = no_progress, causes: Causes | None = None
) -> Preview:
    """Tries the rows on `request.model` first. Raises if no choice could make them readable.

    `causes` are what the model's earlier rows showed of its training.
    """
    misfit: tuple[str, ...] = ()
    if request.model is not None:
        joining, known = request.joining(request.model), causes or Causes()
        if isinstance(joining.model, Ensemble):
            joining = replace(joining, model=without_causes(joining.model, known))
        tried = preview(replace(joining, recipe=joining.recipe.under(known)), progress)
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
