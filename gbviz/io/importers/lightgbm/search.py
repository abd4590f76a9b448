"""The settings that LightGBM grew its trees with, from the parameters that its files list."""

import math
from contextlib import suppress

from gbviz.io.importers.library import feature_groups
from gbviz.io.importers.lightgbm.schema import Fields
from gbviz.model.origin import DROPOUT, SearchSettings

# Parameters that change gains in ways that gbviz does not rebuild, unless they are 0 or empty.
_NOT_REBUILT = (
    "use_quantized_grad path_smooth monotone_penalty feature_contri cegb_penalty_split "
    "cegb_penalty_feature_lazy cegb_penalty_feature_coupled forcedsplits_filename"
)


def read_search(parameters: Fields, names: list[str]) -> SearchSettings:
    def number(name: str) -> float | None:
        with suppress(KeyError, ValueError):
            return value if math.isfinite(value := max(float(parameters[name]), 0.0)) else None
        return None

    def whole(name: str) -> int | None:
        return None if (value := number(name)) is None else int(value)

    shares = number("feature_fraction"), number("feature_fraction_bynode")
    return SearchSettings(
        version=(3,) if "force_col_wise" in parameters else (2,),
        learning_rate=number("learning_rate"),
        l2=number("lambda_l2"),
        l1=number("lambda_l1"),
        max_step=number("max_delta_step"),
        poisson_step=number("poisson_max_delta_step"),
        min_child_weight=number("min_sum_hessian_in_leaf"),
        min_rows=whole("min_data_in_leaf"),
        min_gain=number("min_gain_to_split"),
        max_depth=whole("max_depth"),
        max_leaves=whole("num_leaves"),
        row_share=number("bagging_fraction") if number("bagging_freq") else 1.0,
        column_share=math.prod(share or 1.0 for share in shares),
        random_thresholds=bool(number("extra_trees")),
        interactions=feature_groups(parameters.get("interaction_constraints"), names),
        max_bins=whole("max_bin"),
        min_rows_in_bin=whole("min_data_in_bin"),
        max_one_hot=whole("max_cat_to_onehot"),
        max_categories=whole("max_cat_threshold"),
        category_l2=number("cat_l2"),
        category_smoothing=number("cat_smooth"),
        min_rows_in_group=whole("min_data_per_group"),
        obstacle=_obstacle(parameters),
    )


def _obstacle(parameters: Fields) -> str:
    def differs(name: str, usual: str) -> bool:
        return parameters.get(name, "") not in ("", usual)

    if "goss" in (parameters.get("boosting"), parameters.get("data_sample_strategy")):
        return "its trees saw rows drawn by their gradients (GOSS)"
    if parameters.get("boosting") == "dart":
        return DROPOUT
    by_class = differs("pos_bagging_fraction", "1") or differs("neg_bagging_fraction", "1")
    if by_class and differs("bagging_freq", "0") and parameters.get("objective") == "binary":
        return "each tree saw a random share of each class's rows"
    used = [name for name in _NOT_REBUILT.split() if differs(name, "0")]
    if differs("monotone_constraints", "") and differs("monotone_constraints_method", "basic"):
        used.append("monotone_constraints_method")
    return f"it was trained with {used[0]}, which gbviz does not rebuild" if used else ""
