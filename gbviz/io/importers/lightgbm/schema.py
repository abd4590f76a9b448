"""The objectives, keys and sections of LightGBM's text files, from version 2.2 to 4.7."""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from gbviz.io.importers.library import Objective, listed, refuse_unknown, unsupported
from gbviz.model.validation import require
from gbviz.utils.errors import GbvizError

Fields = dict[str, str]

ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0
BY_CATEGORY, DEFAULT_LEFT = 1, 2  # bits of `decision_type`; the next two say what is missing
NOTHING_MISSING, ZERO_MISSING, NAN_MISSING = range(3)
OBJECTIVES = {
    "regression": Objective(loss="squared_error"),
    "regression_l1": Objective(loss="absolute_error"),
    "quantile": Objective(loss="quantile", parameter="alpha"),
    "huber": Objective(loss="huber (fixed delta)", parameter="alpha"),
    "fair": Objective(),
    "mape": Objective(),
    "poisson": Objective("exp", "poisson"),
    "gamma": Objective("exp", "gamma"),
    "tweedie": Objective("exp", "tweedie", parameter="tweedie_variance_power"),
    "binary": Objective("logistic", "log_loss", classes=True),
    "multiclass": Objective("softmax", "log_loss", classes=True),
    "multiclassova": Objective("logistic", classes=True),
    "cross_entropy": Objective("logistic"),
    "cross_entropy_lambda": Objective("softplus"),
    "xentropy": Objective("logistic"),  # the names of those two before 2.3
    "xentlambda": Objective("softplus"),
    "lambdarank": Objective(),
    "rank_xendcg": Objective(),
    "custom": Objective(),
}

# The keys that are read, and those with no effect on predictions.
_HEADER_KEYS = listed(
    """version num_class num_tree_per_iteration max_feature_idx objective average_output
    feature_names feature_infos tree_sizes monotone_constraints gbviz"""
) | listed("label_index")
_TREE_KEYS = listed(
    """num_leaves split_feature split_gain threshold decision_type left_child right_child
    leaf_value leaf_count internal_value internal_count cat_boundaries cat_threshold is_linear
    shrinkage"""
) | listed("num_cat leaf_weight internal_weight")
_SECTIONS = ("feature importances", "feature_importances", "parameters", "pandas_categorical")


class ModelText(NamedTuple):
    header: Fields
    blocks: list[Fields]  # one for each tree
    parameters: Fields  # a record of the last training, which LightGBM does not predict by
    level_lists: list[list[Any]]  # of each pandas category column; only Python writes them


def parse(text: str) -> ModelText:
    """Refuses a file with a key or section that is not known."""
    body, _, tail = text.partition("\nend of trees\n")
    settings, is_whole, last_lines = tail.partition("\nend of parameters\n")
    require(is_whole, "the file ends too soon")
    header, *blocks = map(_fields, body.split("\nTree="))
    refuse_unknown([header["version"]], ("v2", "v3", "v4"), "LightGBM's version")
    refuse_unknown(header, _HEADER_KEYS, "LightGBM's header")
    require(len(blocks) == len(header["tree_sizes"].split()), "some of its trees are missing")
    if not blocks:
        raise GbvizError("The model has no trees yet; train it first.")
    if any(block.get("is_linear", "0") != "0" for block in blocks):
        raise unsupported("LightGBM's linear leaves (linear_tree)")
    refuse_unknown(set().union(*blocks), _TREE_KEYS, "LightGBM's trees")
    last = dict(line.partition(":")[::2] for line in last_lines.split("\n") if line.strip())
    headings = re.findall(r"^(\w[\w ]*):$", settings, re.MULTILINE)
    refuse_unknown([*headings, *last], _SECTIONS, "LightGBM's sections")
    parameters = dict(re.findall(r"^\[(\w+): (.*)\]$", settings, re.MULTILINE))
    return ModelText(header, blocks, parameters, json.loads(last.get(_SECTIONS[-1], "[]")) or [])


def _fields(block: str) -> Fields:
    """From the lines after the first, which holds the word "tree" or a tree's number."""
    return dict(line.partition("=")[::2] for line in block.split("\n")[1:] if line)


def read_objective(header: Fields) -> tuple[str, Objective, float]:
    """Its name, its meaning, and the factor that the raw score gets before the link."""
    name, *words = header.get("objective", "custom").split()
    if name not in OBJECTIVES:
        raise unsupported(f"LightGBM's objective {name!r}")
    objective, options = OBJECTIVES[name], dict(word.partition(":")[::2] for word in words)
    known = {"num_class"} if objective.classes else set()
    if name in ("binary", "multiclassova"):
        known.add("sigmoid")
    if name in ("regression", "regression_l1", "quantile", "fair", "mape"):
        known.add("sqrt")
    refuse_unknown(options, known, f"LightGBM's objective {name!r}")
    if "sqrt" in options:
        objective = Objective("square", f"{name} sqrt")
    return name, objective, float(options.get("sigmoid", 1))
