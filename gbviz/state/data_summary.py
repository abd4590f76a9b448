"""What a data set holds, in the words of the panel, the import dialog and the commands."""

from gbviz.model.data.dataset import Dataset
from gbviz.text.numbers import counted

USE_HELP = {
    "target": "The column to predict",
    "weight": "sample_weight\nA column that says how many times each row counts",
    "offset": "offset\nA column that is added to the raw score, such as the log of an exposure",
}


def feature_count(data: Dataset) -> str:
    """Such as "5 features". The offset is not among them, since no tree asks about it."""
    return counted(len(data.features) - (data.offset is not None), "feature")


def weight_and_offset(data: Dataset) -> list[str]:
    """Such as "weight policies" and "offset log_years", for those that the data has."""
    offset = None if data.offset is None else data.features[data.offset].name
    names = {"weight": data.weight_name, "offset": offset}
    return [f"{use} {name}" for use, name in names.items() if name is not None]
