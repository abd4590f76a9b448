"""What a data set holds, in the words of the panel, the import dialog and the commands."""

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import given_features
from gbviz.text.numbers import counted

USE_HELP = {
    "target": "The column to predict",
    "weight": "sample_weight\nA column that says how many times each row counts",
    "offset": "offset\nA column that is added to the raw score, such as the log of an exposure",
}


def aim(data: Dataset) -> str:
    """Such as "Predict price", or else why there are no scores."""
    if data.target.output:
        return f"Output: {data.target.output}"
    if data.is_unsettled:
        return "Scores are held back"
    return "No target" if data.y is None else f"Predict {data.target.name}"


def row_counts(data: Dataset) -> str:
    """Such as "80 train · 20 test", or "100 rows" where nothing more is known."""
    first = data.row_sets[0]
    if data.n_test:
        return f"{data.n_train:,} {first.short} · {data.n_test:,} test"
    noun = "row" if data.check is None else f"{first} row"
    return counted(data.n_rows, noun) if data.n_rows else "No rows yet"


def feature_count(data: Dataset) -> str:
    """Such as "5 features". Neither the offset nor a computed column is among them."""
    return counted(sum(each.is_learnable for each in given_features(data.features)), "feature")


def weight_and_offset(data: Dataset) -> list[str]:
    """Such as "weight policies" and "offset log_years", for those that the data has."""
    offset = None if data.offset is None else data.features[data.offset].name
    names = {"weight": data.weight_name, "offset": offset}
    return [f"{use} {name}" for use, name in names.items() if name is not None]
