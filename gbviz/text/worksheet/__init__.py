"""The worksheet as text, for the window, the clipboard and the handout.

`table.py` says what a sheet holds. `boosting.py`, `start.py` and `adaboost.py` fill one in.
"""

from gbviz.explain.stages.history import History
from gbviz.explain.worksheet import why_no_steps
from gbviz.model.data.features import given_features
from gbviz.text.display import display_of
from gbviz.text.worksheet.adaboost import reweighting_sheet
from gbviz.text.worksheet.boosting import BoostingRound
from gbviz.text.worksheet.start import start_sheet
from gbviz.text.worksheet.table import MOST_FEATURES, MOST_ROWS, Sheet


def why_no_sheet(history: History) -> str | None:
    data = history.data
    if data.n_rows > MOST_ROWS or len(given_features(data.features)) > MOST_FEATURES:
        return (
            f"A worksheet is for a table of up to {MOST_ROWS} rows and {MOST_FEATURES} features. "
            "Type one with File › New table."
        )
    if data.y is None or not data.n_train or not data.has_training_rows:
        return "A worksheet needs the rows that the model was trained on, with their target."
    if history.model.weight_name is not None and data.weights is None:
        return "A worksheet needs the weights that the model was trained with."
    return None if display_of(history).reweights_rows else why_no_steps(history.model)


def sheet_of(history: History, stage: int, part: int = 0, sign: int = -1) -> Sheet:
    """The round that leads to a stage, or at stage 0, the start. `sign` is that of residuals."""
    if display_of(history).reweights_rows:
        return reweighting_sheet(history, stage)
    if stage == 0:
        return start_sheet(history, part)
    return BoostingRound(history, stage, part, sign).sheet()
