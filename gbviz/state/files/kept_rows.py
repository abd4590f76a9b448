"""Opening a model on the rows that the window holds already."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gbviz.io.preparation.source import Source
from gbviz.io.project.container import is_project_file
from gbviz.io.project.model_file import is_saved_model
from gbviz.io.tables.files import NOTES
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, quoted
from gbviz.io.tables.values.columns import AS_MISSING, MISSING_TO_A_MODEL
from gbviz.model.data.row_sets import RowSet
from gbviz.state.files.importing import ImportRequest
from gbviz.state.files.joining.attach_data import FIND
from gbviz.state.files.joining.model_precedent import categories_of
from gbviz.state.files.opening import Opened, open_file, open_request
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress


def open_keeping_rows(path: Path, rows: Source, progress: Progress = no_progress) -> Opened:
    """A model on these rows, or else without any. A project brings its own."""
    if rows.table.empty or (is_project_file(path) and not is_saved_model(path)):
        return open_file(path, progress=progress)
    request = ImportRequest.of_source(rows).joining(path.absolute()).with_named_model()
    if rows.builtin and request.named is None:  # it would take any table that is as wide
        return open_file(path, progress=progress)
    try:
        opened = _on_rows(_read_for_its_model(request, rows), rows, progress)
    except GbvizError as error:
        opened = open_file(path, progress=progress)  # a model that is at fault says so here
        why = f"{path.name} is open without rows, since those of {rows.name} do not fit it. {error}"
        return opened if rows.builtin else replace(opened, message=f"{why} Undo brings them back.")
    message = f"The rows of {rows.name} are kept. {opened.message}".strip()
    return replace(opened, message=message, origin=path.absolute(), request=None, keeps_rows=True)


def _read_for_its_model(request: ImportRequest, rows: Source) -> ImportRequest:
    model = Precedent(categories=categories_of(request.named))
    table, written = _as_read_for(model, rows.table, rows.written)
    source = replace(rows, table=table, written=written)
    if rows.test_table is not None:
        tested, written = _as_read_for(model, rows.test_table, rows.test_written)
        source = replace(source, test_table=tested, test_written=written)
    return replace(
        request, whole=Reading(table, ReadOptions()), test=source.test_table, earlier=source
    )


def _as_read_for(
    model: Precedent, table: pd.DataFrame, written: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A word such as NA is a category to a model that knows it, and missing to any other."""
    cells, texts = {}, {}
    for name in filter(model.is_of_model, table):
        text = written[name] if written is not None and name in written else table[name]
        words = [each for each in text.dropna().unique() if each in MISSING_TO_A_MODEL and each]
        known = [*filter(None, model.matched(name, words, "."))]
        is_word, is_known = text.isin(words).to_numpy(), text.isin(known).to_numpy()
        if (table[name].notna().to_numpy() != is_known)[is_word].any():
            column = table[name].astype(object).mask(is_word)
            cells[name], texts[name] = column.mask(is_known, text.to_numpy(object)), text
    if not cells:
        return table, written
    read = table.assign(**cells)
    read.attrs[NOTES] = tuple(note for note in table.attrs.get(NOTES, ()) if AS_MISSING not in note)
    return read, (table[[]] if written is None else written).assign(**texts)


def _on_rows(request: ImportRequest, rows: Source, progress: Progress) -> Opened:
    """With the target that the rows had, unless it cannot be this model's."""
    recipe, target = request.recipe.without_causes(), rows.recipe.target
    features = {each.name for each in request.named.given_features} if request.named else set()
    recipe = recipe.releasing(features)
    if target is not None and target not in features:
        with suppress(GbvizError):
            return _weighted(replace(request, recipe=recipe), rows, progress)
    opened = _weighted(replace(request, recipe=replace(recipe, target=FIND)), rows, progress)
    if target is None:
        return opened
    return replace(opened, message=f"{quoted(target)} cannot be its target. {opened.message}")


def _weighted(request: ImportRequest, rows: Source, progress: Progress) -> Opened:
    """The weights stay, unless the model's record shows that it was trained without them."""
    opened, name = _divided(request, rows, progress), request.recipe.weight
    if name is None or opened.document.source.dataset.has_training_rows:
        return opened
    plain = _divided(request.choosing(weight=None), rows, progress)
    if not plain.document.source.dataset.has_training_rows:
        return opened
    return replace(plain, message=f"{quoted(name)} did not weight its training. {plain.message}")


def _divided(request: ImportRequest, rows: Source, progress: Progress) -> Opened:
    """The rows' own test share stays apart only if the model has not been trained on it."""
    if rows.test_table is None and rows.dataset.n_test:
        recipe = replace(request.recipe, test_share=rows.test_share)
        opened = open_request(replace(request, recipe=recipe.splitting(rows.split)), progress)
        data = opened.document.source.dataset
        is_vouched_for = data.check is not None and data.row_sets[0] is not RowSet.GIVEN
        if opened.document.imported is None or is_vouched_for:
            return opened
    return open_request(request, progress)
