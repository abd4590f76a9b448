"""Training settings, declared once. The panel, the CLI flags and validation derive from these."""

import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

from gbviz.model.data.target import Task
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.setting_spec import SettingSpec
from gbviz.utils.errors import GbvizError

MAX_TREES = 20_000
MAX_DEPTH = 64
AUTO_BINS_ABOVE_ROWS = 100_000

METHODS = {
    "gradient_boosting": "Gradient boosting",
    "random_forest": "Random forest",
    "extra_trees": "Extra trees",
    "bagging": "Bagging",
    "adaboost": "AdaBoost",
}
_BOOSTING = ("gradient_boosting",)
_FORESTS = ("random_forest", "extra_trees", "bagging")


def _setting(default: Any, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"label": label, "help": help, **details})


def _losses_with(setting: str) -> tuple[str, tuple[str, ...]]:
    return "loss", tuple(n for n, loss in REGRESSION_LOSSES.items() if loss.setting == setting)


@dataclass(frozen=True)
class Settings:
    """How a model is trained. `help(gbviz.train)` lists the fields and what they allow.

    It is immutable, and a value out of range raises `GbvizError`. The constructor's defaults are
    those of gradient boosting; `Settings.of` takes each method's own.

    Example:
        >>> gbviz.Settings.of(method="random_forest").n_estimators
        100
    """

    # fmt: off
    method: str = _setting(
        "gradient_boosting", "Method", "How the trees are grown and combined.",
        words=METHODS, basic=True)
    n_estimators: int = _setting(
        200, "Trees", "How many rounds of trees to add.",
        number=int, limits=(1, MAX_TREES), slider=(1, 2000), basic=True)
    max_depth: int | None = _setting(
        2, "Depth", "How many questions a tree may ask of one row.",
        number=int, limits=(1, MAX_DEPTH), slider=(1, 12), words={None: "full"}, basic=True)
    min_samples_split: int = _setting(
        2, "Min. rows to split", "A node with fewer rows than this stays a leaf.",
        number=int, limits=(2, 10**9), slider=(2, 500), basic=True)
    learning_rate: float = _setting(
        0.05, "Learning rate", "How much of each tree's correction is applied.",
        number=float, limits=(1e-6, 2.0), slider=(0.001, 1.0), basic=True,
        methods=(*_BOOSTING, "adaboost"))
    loss: str = _setting(
        "squared_error", "Loss", "The error that boosting reduces; classes always use log loss.",
        words={name: loss.label for name, loss in REGRESSION_LOSSES.items()},
        methods=_BOOSTING, tasks=(Task.REGRESSION,))
    alpha: float = _setting(
        0.9, "Quantile", "The quantile to predict or, for Huber, where errors turn into outliers.",
        number=float, limits=(0.001, 0.999), methods=_BOOSTING, tasks=(Task.REGRESSION,),
        needs=_losses_with("alpha"))
    tweedie_variance_power: float = _setting(
        1.5, "Tweedie power", "Near 1 the loss is like Poisson's, and near 2 like gamma's.",
        number=float, limits=(1.001, 1.999), methods=_BOOSTING, tasks=(Task.REGRESSION,),
        needs=_losses_with("tweedie_variance_power"))
    class_weight: str | tuple[tuple[str, float], ...] | None = _setting(
        None, "Class weights", "How many times each class's rows count; balanced evens them out.",
        number=float, limits=(1e-12, 1e12), each="class",
        words={None: "equal", "balanced": "balanced"}, tasks=(Task.CLASSIFICATION,))
    monotonic_cst: tuple[tuple[str, int], ...] | None = _setting(
        None, "Monotonic", "Predictions may only rise with these features (1), or only fall (-1).",
        number=int, limits=(-1, 1), each="feature", words={None: "none"}, methods=_BOOSTING)
    gain: str = _setting(
        "squared_error", "Gain",
        "Score a split by the drop in squared error, or as XGBoost does, by G² / (H + λ).",
        words={"squared_error": "Squared error", "newton": "Newton"}, methods=_BOOSTING)
    l2_regularization: float = _setting(
        0.0, "L2 on leaves", "This λ shrinks leaf values toward zero, most of all in small leaves.",
        number=float, limits=(0.0, 1e12), methods=_BOOSTING)
    min_samples_leaf: int = _setting(
        1, "Min. rows per leaf", "No split may leave fewer rows than this on either side.",
        number=int, limits=(1, 10**9))
    min_child_weight: float = _setting(
        1.0, "Min. H per leaf", "No split may leave a smaller sum of hessians on either side.",
        number=float, limits=(0.0, 1e100), methods=_BOOSTING, needs=("gain", ("newton",)))
    min_split_gain: float = _setting(
        0.0, "Min. gain", "Splits with less gain are pruned, from the leaves up.",
        number=float, limits=(0.0, 1e300), methods=_BOOSTING)
    subsample: float = _setting(
        1.0, "Share of rows", "Each tree sees this random share of the training rows.",
        number=float, limits=(0.01, 1.0), methods=_BOOSTING)
    bootstrap: bool = _setting(
        False, "Bootstrap", "Each tree sees rows drawn at random, with replacement.",
        words={False: "off", True: "on"}, methods=_FORESTS)
    max_features: int | float | str | None = _setting(
        None, "Features per split", "Each split chooses among a random few: a count or a share.",
        number=int, limits=(1, 10**6), shares=True,
        words={None: "all", "sqrt": "sqrt", "log2": "log2"})
    splitter: str = _setting(
        "best", "Threshold choice", "Try every threshold of a feature, or one drawn at random.",
        words={"best": "Best", "random": "Random"}, methods=_FORESTS)
    early_stopping: bool = _setting(
        False, "Early stopping", "Stop once error on held-back training rows no longer falls.",
        words={False: "off", True: "on"}, methods=_BOOSTING)
    validation_fraction: float = _setting(
        0.1, "Validation share", "The share of training rows held back for early stopping.",
        number=float, limits=(0.01, 0.9), methods=_BOOSTING, needs=("early_stopping", (True,)))
    n_iter_no_change: int = _setting(
        10, "Patience", "Stop after this many rounds without a better validation error.",
        number=int, limits=(1, MAX_TREES), methods=_BOOSTING, needs=("early_stopping", (True,)))
    max_bins: int | str | None = _setting(
        "auto", "Bins", "Try only this many thresholds per feature; auto bins above 100,000 rows.",
        number=int, limits=(2, 256), words={"auto": "auto", None: "exact"})
    threshold: str = _setting(
        "observed", "Threshold at", "On a value that was seen, or halfway to the next one.",
        words={"observed": "Observed value", "midpoint": "Midpoint"})
    random_state: int = _setting(
        0, "Seed", "The same seed gives the same random choices.",
        number=int, limits=(0, 2**32 - 1))
    # fmt: on

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, spec.checked(getattr(self, name)))

    @classmethod
    def of(cls, task: Task = Task.REGRESSION, **chosen: Any) -> Settings:
        """The method's defaults for the task, overruled by `chosen`."""
        check_setting_names(chosen)
        if task is Task.CLASSIFICATION and chosen.get("loss") == "log_loss":
            del chosen["loss"]
        if "random_state" in chosen and chosen["random_state"] is None:
            del chosen["random_state"]
        if chosen.get("n_iter_no_change") is not None:  # as in scikit-learn, this asks for it
            chosen.setdefault("early_stopping", True)
        method = SPECS["method"].checked(chosen.get("method", cls.method))
        defaults = cls(method=method, **_method_defaults(method, task))
        settings = replace(defaults, **chosen)
        for name in chosen:
            differs = getattr(settings, name) != getattr(defaults, name)
            if differs and not SPECS[name].serves(method, task):
                raise GbvizError(f"{name} does not apply to {METHODS[method].lower()} {task}.")
            if differs and name == "min_child_weight" and "gain" not in chosen:
                raise GbvizError("min_child_weight limits a sum of hessians: set gain to newton.")
        return settings

    def applies(self, name: str, task: Task) -> bool:
        """Whether the setting has any effect, given the others."""
        spec = SPECS[name]
        needed = spec.needs is None or getattr(self, spec.needs[0]) in spec.needs[1]
        return needed and spec.serves(self.method, task)

    def changed_from_defaults(self, task: Task) -> dict[str, Any]:
        """The settings that have an effect and differ from the method's defaults, by name."""
        defaults = asdict(Settings.of(task, method=self.method))
        return {
            name: value
            for name, value in asdict(self).items()
            if value != defaults[name] and self.applies(name, task)
        }


SPECS = {f.name: SettingSpec(f.name, **f.metadata) for f in fields(Settings)}


def check_setting_names(names: Iterable[str]) -> None:
    for name in set(names) - SPECS.keys():
        hint = "".join(f" Did you mean {m!r}?" for m in get_close_matches(name, SPECS, n=1))
        raise GbvizError(f"There is no setting {name!r}.{hint}")


def _method_defaults(method: str, task: Task) -> dict[str, Any]:
    """scikit-learn's, except for gradient boosting, which keeps the demo's."""
    classes = task is Task.CLASSIFICATION
    forest = {"n_estimators": 100, "max_depth": None, "threshold": "midpoint", "bootstrap": True}
    sampled = {**forest, "max_features": "sqrt" if classes else None}
    by_method: dict[str, dict[str, Any]] = {
        "gradient_boosting": {},
        "random_forest": sampled,
        "extra_trees": {**sampled, "bootstrap": False, "splitter": "random"},
        "bagging": {**forest, "n_estimators": 10},
        "adaboost": {
            "n_estimators": 50,
            "max_depth": 1 if classes else 3,
            "learning_rate": 1.0,
            "threshold": "midpoint",
        },
    }
    return by_method[method]


def bins_for(settings: Settings, n_rows: int) -> int | None:
    """The bins in use with so many training rows, or None for an exact search."""
    if isinstance(settings.max_bins, str):
        return 256 if n_rows > AUTO_BINS_ABOVE_ROWS else None
    return settings.max_bins


def implied_task(chosen: dict[str, Any]) -> Task | None:
    """Whoever names a loss has said which task they mean."""
    if "loss" not in chosen:
        return None
    return Task.CLASSIFICATION if chosen["loss"] == "log_loss" else Task.REGRESSION


def describe_settings() -> str:
    """A docstring's section on every setting, with its default for gradient boosting."""
    entries = (
        f"{name}={getattr(Settings, name)!r}: {spec.help} It takes {spec.allowed}."
        for name, spec in SPECS.items()
    )
    lines = (
        textwrap.fill(e, 96, initial_indent=" " * 4, subsequent_indent=" " * 8) for e in entries
    )
    return "\n".join(["Settings, with the defaults of gradient boosting:", *lines])
