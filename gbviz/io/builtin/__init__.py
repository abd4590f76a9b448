"""The data sets that come with gbviz. `generated` draws those that have a known function."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from gbviz.io.builtin.generated import GENERATORS, Truth
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.data.features import Feature
from gbviz.resources import resource
from gbviz.utils.errors import GbvizError

REGRESSION, CLASSIFICATION, TOYS = "Regression", "Classification", "Toy data"
_MAX_GENERATED_CELLS = 50_000_000
_DIGIT_SHAPE = (8, 8)
_PIXEL_NAMES = [f"pixel_{row}_{column}" for row, column in np.ndindex(_DIGIT_SHAPE)]


@dataclass(frozen=True)
class Parameter:
    """Takes whole numbers only if its default is an int."""

    name: str
    label: str
    low: float
    high: float
    default: float

    def checked(self, value: float) -> float:
        whole = isinstance(self.default, int)
        in_range = isinstance(value, Real) and self.low <= value <= self.high
        if not in_range or (whole and value != int(value)):
            raise GbvizError(
                f"{self.label} must be a {'whole ' * whole}number "
                f"from {self.low:,} to {self.high:,}, not {value!r}."
            )
        return int(value) if whole else float(value)


@dataclass(frozen=True)
class Builtin:
    title: str
    description: str
    group: str
    parameters: tuple[Parameter, ...] = ()


def _toy(title: str, description: str, rows: int, noise: float) -> Builtin:
    parameters = Parameter("rows", "Rows", 10, 5000, rows), Parameter("noise", "Noise", 0, 1, noise)
    return Builtin(title, description, TOYS, parameters)


BUILTINS = {
    "demo": Builtin("Synthetic demo", "200 training and 40 test rows of 5 features.", REGRESSION),
    "california": Builtin(
        "California housing", "Median house values of 20,640 districts in 1990.", REGRESSION
    ),
    "diabetes": Builtin("Diabetes", "Disease progression of 442 patients in a year.", REGRESSION),
    "known_function": Builtin(
        "Known function",
        "y = 10·x0·x1 + 20·(x2 − 0.5)² + 10·x3 + 10·x4; the other features are noise.",
        REGRESSION,
        (
            Parameter("rows", "Rows", 10, 1_000_000, 800),
            Parameter("features", "Features", 5, 100, 8),
            Parameter("noise", "Noise", 0, 10, 0.2),
        ),
    ),
    "penguins": Builtin("Penguins", "Three species, from 344 birds' measurements.", CLASSIFICATION),
    "digits": Builtin("Digits", "1,797 handwritten digits of 8×8 pixels.", CLASSIFICATION),
    "digits_odd_even": Builtin(
        "Digits, odd or even", "The same images, in two classes.", CLASSIFICATION
    ),
    "plants": Builtin("Six plants", "Water and height, made up for working by hand.", TOYS),
    "exam": Builtin(
        "Six students", "Hours of study and a result, made up for working by hand.", TOYS
    ),
    "sine": _toy("Sine", "One smooth wave.", 200, 0.15),
    "step": _toy("Step", "Three flat levels, which trees fit exactly.", 200, 0.15),
    "outliers": _toy("Line with outliers", "A line, and a few points far above it.", 100, 0.1),
    "hill": _toy("Hill", "A round bump over two features.", 500, 0.05),
    "checkerboard": _toy("Checkerboard", "Two classes on a board of nine squares.", 500, 0.02),
    "circles": _toy("Circles", "One class inside the other.", 400, 0.1),
    "spirals": _toy("Spirals", "Two classes wound around each other.", 500, 0.04),
}

# The last column is the target.
BY_HAND: dict[str, dict[str, list[int] | list[str]]] = {
    "plants": {"water": [1, 2, 3, 4, 5, 6], "height": [9, 14, 22, 33, 41, 37]},
    "exam": {
        "hours": [1, 2, 3, 4, 6, 8],
        "result": ["fail", "pass", "fail", "fail", "pass", "pass"],
    },
}

_FILES = {
    "california": ("california_housing.csv", "MedHouseVal"),
    "diabetes": ("diabetes.csv", "target"),
    "penguins": ("penguins.csv", "species"),
    "digits": ("digits.csv", "target"),
    "digits_odd_even": ("digits.csv", "target"),
}


def load_builtin(key: str, **parameters: float) -> Source:
    """One of the data sets that come with gbviz.

    Args:
        key: A key of `BUILTINS`, such as "demo", "california" or "sine".
        **parameters: Those of a generated set, such as `rows` and `noise`.

    Returns:
        A `Source`, whose `dataset` has the encoded training and test rows.

    Example:
        >>> load_builtin("demo").dataset.X.shape
        (240, 5)
    """
    if key not in BUILTINS:
        raise GbvizError(f"There is no built-in data set {key!r}; try {', '.join(BUILTINS)}.")
    builtin = BUILTINS[key]
    values = {p.name: p.checked(parameters.pop(p.name, p.default)) for p in builtin.parameters}
    if parameters:
        raise GbvizError(f"{builtin.title} has no parameter {next(iter(parameters))!r}.")
    if key in BY_HAND:
        table = pd.DataFrame(BY_HAND[key])
        return Source(builtin.title, table, Recipe(table.columns[-1], test_share=0), builtin=key)
    if key in _FILES:
        file_name, target = _FILES[key]
        path = resource("data", file_name)
        table = pd.read_csv(path)
        if key == "digits_odd_even":
            table[target] = np.where(table[target] % 2, "odd", "even")
        return Source(builtin.title, table, Recipe(target), builtin=key, files=(path,))
    train, test = _demo_tables() if key == "demo" else _generated_tables(key, values)
    return Source(builtin.title, train, Recipe("y"), test, key, values)


def _demo_tables() -> list[pd.DataFrame]:
    names = ["x0", "x1", "x2", "x3", "x4", "y"]
    paths = (resource("data", f"synthetic_{part}.txt") for part in ("train_200", "test_40"))
    return [pd.DataFrame(np.loadtxt(path, delimiter=","), columns=names) for path in paths]


def _generated_tables(key: str, values: dict[str, float]) -> list[pd.DataFrame]:
    rows, features = int(values["rows"]), int(values.get("features", 0))
    if rows * features > _MAX_GENERATED_CELLS:
        raise GbvizError(f"Rows × features may be {_MAX_GENERATED_CELLS:,} at most.")
    return GENERATORS[key].tables(rows, values["noise"], features)


def true_function(source: Source) -> Truth | None:
    """Encoded rows to y without noise, while a generated set keeps its features and target."""
    generator = GENERATORS.get(source.builtin or "")
    if generator is None or source.recipe.target != "y":
        return None
    as_generated = tuple(Feature(name) for name in source.table.columns if name != "y")
    return generator.truth if source.dataset.features == as_generated else None


def image_shape(features: Sequence[Feature]) -> tuple[int, int] | None:
    """(height, width) if the features are the pixels of a digit, row by row."""
    return _DIGIT_SHAPE if [feature.name for feature in features] == _PIXEL_NAMES else None
