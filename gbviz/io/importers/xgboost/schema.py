"""The objectives and keys of XGBoost's files, from version 1.0 to 3.5."""

from typing import Any

from gbviz.io.importers.library import Objective, listed, refuse_unknown, unsupported
from gbviz.model.origin import Origin

Json = dict[str, Any]

ORIGIN = Origin(
    "XGBoost",
    strict=True,
    float32=True,
    second_order_gain=True,
    absent_is_missing=True,
    cover_is_hessian=True,
    offset_replaces_base=True,
)
OBJECTIVES = {
    "reg:squarederror": Objective(loss="squared_error"),
    "reg:linear": Objective(loss="squared_error"),
    "reg:absoluteerror": Objective(loss="absolute_error"),
    "reg:quantileerror": Objective(loss="quantile", parameter="quantile_alpha"),
    "reg:expectileerror": Objective(),
    "reg:squaredlogerror": Objective(),
    "reg:pseudohubererror": Objective(),
    "reg:logistic": Objective("logistic"),
    "reg:gamma": Objective("exp", "gamma"),
    "reg:tweedie": Objective("exp", "tweedie", parameter="tweedie_variance_power"),
    "count:poisson": Objective("exp", "poisson"),
    "survival:cox": Objective("exp"),
    "survival:aft": Objective("exp"),
    "binary:logistic": Objective("logistic", "log_loss", classes=True),
    "binary:logitraw": Objective("logistic", "log_loss", classes=True),
    "binary:hinge": Objective("step", classes=True),
    "multi:softprob": Objective("softmax", "log_loss", classes=True),
    "multi:softmax": Objective("softmax", "log_loss", classes=True),
    "rank:ndcg": Objective(),
    "rank:map": Objective(),
    "rank:pairwise": Objective(),
}

# For each part of a file: the keys that are read, and those with no effect on predictions.
_KEYS = {
    "file": ("learner version", ""),
    "learner": (
        "attributes feature_names feature_types gradient_booster learner_model_param objective",
        "",
    ),
    "learner_model_param": ("base_score num_class num_feature num_target", "boost_from_average"),
    "objective": (
        "name quantile_loss_param tweedie_regression_param",
        """aft_loss_param expectile_loss_param lambda_rank_param lambdarank_param ti+ tj-
        poisson_regression_param pseduo_huber_param pseudo_huber_param reg_loss_param
        softmax_multiclass_param""",  # XGBoost 1.6 has the misspelling
    ),
    "objective's parameters": (
        "quantile_alpha tweedie_variance_power",
        """aft_loss_distribution aft_loss_distribution_scale expectile_alpha fix_list_weight
        huber_slope lambdarank_bias_norm lambdarank_normalization lambdarank_num_pair_per_sample
        lambdarank_pair_method lambdarank_score_normalization lambdarank_unbiased max_delta_step
        ndcg_exp_gain num_class num_pairsample scale_pos_weight""",
    ),
    "dart booster": ("name gbtree weight_drop", ""),
    "gbtree booster": ("name model weight_drop", ""),
    "model": ("cats gbtree_model_param iteration_indptr tree_info trees weight_drop", ""),
    "gbtree_model_param": ("num_parallel_tree num_trees", "size_leaf_vector"),
    "categories": ("enc", "feature_segments sorted_idx"),
    "category names": ("offsets utf8_bytes values", "type"),
    "trees": (
        """categories categories_nodes categories_segments categories_sizes default_left
        leaf_weights left_children loss_changes right_children split_conditions split_indices
        split_type sum_hessian tree_param""",
        "base_weights id leaf_child_counts parents",
    ),
    "tree_param": ("num_nodes size_leaf_vector", "num_deleted num_feature"),
    "feature types": ("c categorical", "float i int q"),
    "scikit_learn attribute": ("_estimator_type missing", ""),
}


def tree_model(learner: Json) -> Json:
    """The part that holds the trees. Before 3.3, dart wraps it in a booster of its own."""
    booster = learner["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def refuse_unknown_parts(document: Json, wrapper: Json) -> None:
    """Attributes are left alone: users add their own, and XGBoost's predictor reads none."""
    learner = document["learner"]
    outer, objective = learner["gradient_booster"], learner["objective"]
    inner = outer["gbtree"] if outer["name"] == "dart" else outer
    if inner["name"] != "gbtree":
        raise unsupported(f"XGBoost's {inner['name']} booster")
    if objective["name"] not in OBJECTIVES:
        raise unsupported(f"XGBoost's objective {objective['name']!r}")
    model = inner["model"]
    parts = {
        "file": [document],
        "learner": [learner],
        "learner_model_param": [learner["learner_model_param"]],
        "objective": [objective],
        "objective's parameters": [part for part in objective.values() if isinstance(part, dict)],
        "dart booster": [] if outer is inner else [outer],
        "gbtree booster": [inner],
        "model": [model],
        "gbtree_model_param": [model["gbtree_model_param"]],
        "categories": [model.get("cats", {})],
        "category names": model.get("cats", {}).get("enc", []),
        "trees": model["trees"],
        "tree_param": [tree["tree_param"] for tree in model["trees"]],
        "feature types": [learner.get("feature_types", [])],
        # The wrappers of XGBoost 1 saved all their settings, and whatever the user had added.
        "scikit_learn attribute": [] if "n_estimators" in wrapper else [wrapper],
    }
    for name, found in parts.items():
        refuse_unknown(set().union(*found), listed(" ".join(_KEYS[name])), f"XGBoost's {name}")
