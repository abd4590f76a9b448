"""Why a data set has no residuals or scores, or cannot be trained on."""

from gbviz.model.data.dataset import Dataset

HELD_BACK = "Scores are held back: the rows do not fit the model.\nSee File › Import options."


def why_no_training(data: Dataset) -> str | None:
    """Why no other model can be trained on these rows for comparison; None if one can."""
    if data.y is None or not data.n_train:
        needs = "Training needs rows with actual values.\nOpen a table that has the target column."
        return why_unscored(data, needs)
    if not data.has_training_rows:
        return (
            "A new model would be scored on rows that it has learnt from, unlike this one.\n"
            "Open this model's training rows, to train others beside it."
        )
    return None


def why_unscored(data: Dataset, otherwise: str) -> str:
    """Two short lines; `otherwise` where it is not the model or its check that rules scores out."""
    if data.target.output:
        return f"{data.target.why_unscored}\nSo it has no residuals, errors or ranks of splits."
    return HELD_BACK if data.is_unsettled else otherwise
