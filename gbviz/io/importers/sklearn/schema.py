"""The attributes of scikit-learn's fitted tree models, from version 1.2 to 1.10."""

import re
from typing import Any

import numpy as np

from gbviz.io.importers.library import listed, refuse_unknown

LOSSES = listed("absolute_error exponential gamma huber log_loss poisson quantile squared_error")

_NEWEST = [1, 10]
# In each pair: the names that are read, and those with no effect on predictions.
_ATTRIBUTES = listed(
    """_baseline_prediction _predictors _preprocessor _sklearn_version algorithm alpha classes_
    estimator_weights_ estimators_ estimators_features_ feature_names_in_ init_ is_categorical_
    learning_rate loss monotonic_cst n_features_in_ n_outputs_ quantile tree_"""
) | listed(
    """_bin_mapper _callback_fit_ctx _categorical_counts _categorical_encoder _feature_subsample_rng
    _fitted_with_sw _in_fit _is_categorical_remapped _label_encoder _loss _max_features _max_samples
    _metadata_request _n_classes _n_features _n_samples _n_samples_bootstrap _random_seed
    _raw_predict _rng _sample_weight _scorer _seeds _skl_callbacks _skl_callbacks_to_teardown
    _use_validation_data _estimator base_estimator bootstrap bootstrap_features categorical_features
    ccp_alpha class_weight criterion do_early_stopping_ early_stopping estimator estimator_
    estimator_errors_ estimator_params init interaction_cst l2_regularization max_bins max_depth
    max_features max_features_ max_iter max_leaf_nodes max_samples min_impurity_decrease
    min_samples_leaf min_samples_split min_weight_fraction_leaf n_classes_
    n_estimators n_estimators_ n_iter_no_change n_jobs n_trees_per_iteration_ oob_decision_function_
    oob_improvement_ oob_prediction_ oob_score oob_score_ oob_scores_ random_state scoring splitter
    subsample tol train_score_ validation_fraction validation_score_ verbose warm_start"""
)
_TREE = listed("node_count nodes values") | listed("max_depth")
_TREE_NODES = listed(
    """feature impurity left_cat_bitset left_child missing_go_to_left n_node_samples right_child
    split_kind threshold weighted_n_node_samples"""
)
_PREDICTOR = listed("nodes raw_left_cat_bitsets") | listed("binned_left_cat_bitsets")
_PREDICTOR_NODES = listed(
    """bitset_idx count feature_idx gain is_categorical is_leaf left missing_go_to_left
    num_threshold right value"""
) | listed("bin_threshold depth")


def own_name(kind: type) -> str:
    """The name of one of scikit-learn's own classes; empty for any other, such as a subclass."""
    return kind.__name__ if kind.__module__.startswith("sklearn.") else ""


def version_of(model: Any) -> list[int]:
    """Major and minor; empty for a subclass from another package, which does not record it."""
    return list(map(int, re.findall(r"\d+", model.__getstate__().get("_sklearn_version", ""))[:2]))


def refuse_unknown_attributes(model: Any) -> None:
    """An unknown public name was added by the user, unless the version is a newer one."""
    unknown = vars(model).keys() - _ATTRIBUTES
    if unknown and (version := version_of(model)):
        suspect = (name for name in unknown if version > _NEWEST or name.startswith("_"))
        refuse_unknown(suspect, (), f"this {type(model).__name__}")


def tree_state(tree: Any) -> dict[str, Any]:
    """The arrays of a decision tree's `tree_`."""
    state = tree.__getstate__()
    refuse_unknown(state, _TREE, "scikit-learn's trees")
    refuse_unknown(state["nodes"].dtype.names, _TREE_NODES, "scikit-learn's nodes")
    return state


def predictor_nodes(predictor: Any) -> np.ndarray:
    """The nodes of one of HistGradientBoosting's trees."""
    refuse_unknown(vars(predictor), _PREDICTOR, "scikit-learn's trees")
    refuse_unknown(predictor.nodes.dtype.names, _PREDICTOR_NODES, "scikit-learn's nodes")
    return predictor.nodes
