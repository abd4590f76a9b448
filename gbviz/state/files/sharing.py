"""What goes into a saved project, so that it holds nothing that its author would not expect."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import pandas as pd

from gbviz.io.preparation.roles import Role
from gbviz.io.preparation.source import Source
from gbviz.model.data.features import Feature
from gbviz.model.edits import Edit
from gbviz.state.document import Document, Pin


def pins_on_other_tables(document: Document, known: Iterable[Source] = ()) -> list[list[Pin]]:
    """The pins whose rows are neither on screen nor among `known`, in one list per table."""
    known = (document.source, *known)
    groups: list[list[Pin]] = []
    for pin in document.pins:
        source = pin.document.source
        if not any(source.has_rows_of(other) for other in known):
            alike = (group for group in groups if source.has_rows_of(group[0].document.source))
            if (group := next(alike, None)) is None:
                groups.append(group := [])
            group.append(pin)
    return groups


def without(document: Document, pins: Iterable[Pin]) -> Document:
    left_out = set(pins)
    return replace(document, pins=tuple(pin for pin in document.pins if pin not in left_out))


def for_others(document: Document) -> Document:
    """The document as a copy for others.

    With only the columns in use, and only those pins that need no other column or table.

    Models, test rows and predictions stay as they are. A column that only decides the split gives
    way to its ranks, which split the rows in the same way.
    """
    shown = document.source
    in_use = set(shown.columns_in_use)

    def is_covered(source: Source) -> bool:
        by = source.split.column
        splits_alike = by is None or by in in_use or source.split == shown.split
        return source.has_rows_of(shown) and splits_alike and in_use >= set(source.columns_in_use)

    reduced_source = cache(_reduced)

    def reduced(whole: Document) -> Document:
        features = whole.source.dataset.features
        edits = tuple(edit for edit in whole.edits if _asks_only_of(edit, features))
        return replace(whole, source=reduced_source(whole.source), edits=edits)

    covered = (pin for pin in document.pins if is_covered(pin.document.source))
    pins = tuple(replace(pin, document=reduced(pin.document)) for pin in covered)
    return replace(reduced(document), pins=pins)


def _asks_only_of(edit: Edit, features: Sequence[Feature]) -> bool:
    """Any other edit is skipped in training, but still names its column and categories."""
    splits = filter(None, [edit.split, *(split for split, _ in edit.path)])
    return all(split.column(features) is not None for split in splits)


def _reduced(source: Source) -> Source:
    names, by = source.columns_in_use, source.split.column
    roles = {} if source.fixed else {n: str(u.role) for n, u in source.roles.items() if n in names}

    def kept(table: pd.DataFrame | None) -> pd.DataFrame | None:
        if table is None:
            return None
        table = table[[name for name in table if name in names]]
        table.attrs = {}  # the reader's notes quote cells and skipped lines
        return table

    table = kept(source.table)
    assert table is not None
    if by is not None and by not in names:
        # Halves, so that no rank is one of the user's markers for a missing value.
        ranks = pd.Series(source.split_keys()).rank(method="dense") + 0.5
        table = table.assign(**{by: ranks.to_numpy()})
        roles[by] = str(Role.IGNORED)
    return replace(
        source,
        table=table,
        test_table=kept(source.test_table),
        written=kept(source.written),
        test_written=kept(source.test_written),
        recipe=replace(source.recipe.splitting(source.split), roles=roles),
        target_guesses=(),
    )
