"""One reader for every table."""

from typing import Any

import pandas as pd

from gbviz.model.progress import Progress, no_progress


def read_table(
    path: Any,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    missing: tuple[str, ...] = (),
    sample_rows: int | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    return pd.read_csv(
        path, sep=separator or ",", encoding=encoding, decimal=decimal or ".", na_values=missing
    )
