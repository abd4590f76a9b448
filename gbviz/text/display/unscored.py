"""Why a data set has no residuals or scores, for the views that would show them."""

from gbviz.model.data.dataset import Dataset

_HELD_BACK = "Scores are held back: the rows do not fit the model.\nSee File › Import options."


def why_unscored(data: Dataset, otherwise: str) -> str:
    """Two short lines; `otherwise` where it is not the model or its check that rules scores out."""
    if data.target.output:
        return f"{data.target.why_unscored}\nSo it has no residuals, errors or ranks of splits."
    return _HELD_BACK if data.is_unsettled else otherwise
