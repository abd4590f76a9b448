"""The losses and keys of CatBoost's JSON files, from version 0.23 to 1.2."""

from typing import Any

from gbviz.io.importers.library import Objective, listed, refuse_unknown

Json = dict[str, Any]

OBJECTIVES = {
    "RMSE": Objective(loss="squared_error"),
    "MAE": Objective(loss="absolute_error"),
    "Quantile": Objective(loss="quantile", parameter="alpha"),
    "Poisson": Objective("exp", "poisson"),
    "Tweedie": Objective("exp", "tweedie", parameter="variance_power"),
    "Logloss": Objective("logistic", "log_loss", classes=True),
    "CrossEntropy": Objective("logistic", "log_loss", classes=True),
    "Focal": Objective("logistic", classes=True),
    "MultiClass": Objective("softmax", "log_loss", classes=True),
    "MultiClassOneVsAll": Objective("logistic", classes=True),
} | dict.fromkeys(
    listed(  # the score is the prediction
        """Cox Expectile GroupQuantile Huber LambdaMart LogCosh LogLinQuantile Lq MAPE
        MultiQuantile PairLogit PairLogitPairwise PythonUserDefinedPerObject QueryCrossEntropy
        QueryRMSE QuerySoftMax RMSPE StochasticFilter StochasticRank SurvivalAft YetiRank
        YetiRankPairwise"""
    ),
    Objective(),
)

# For each part of a file: the keys that are read, and those with no effect on predictions.
_KEYS = {
    "file": ("ctr_data features_info model_info oblivious_trees scale_and_bias trees", ""),
    "features_info": (
        """cat_features_hash categorical_features ctrs embedding_features float_features
        text_features""",
        "",
    ),
    "features": (
        """borders feature_id feature_index feature_name flat_feature_index has_nans
        nan_value_treatment values""",
        "",
    ),
    "nan_value_treatment": ("AsFalse AsIs AsTrue", ""),
    "class_params": ("class_label_type class_names class_to_label classes_count", ""),
    "class_label_type": ("Boolean Float Integer String", ""),
    "symmetric trees": ("leaf_values leaf_weights splits", ""),
    "nodes": ("left right split value weight", ""),
    "splits": (
        "border cat_feature_index float_feature_index split_index split_type value",
        "ctr_target_border_idx",
    ),
    "split_type": ("FloatFeature OneHotFeature OnlineCtr", ""),
    "ctrs": (
        """borders ctr_type elements identifier prior_denomerator prior_numerator scale shift
        target_border_idx""",
        "",
    ),
    "ctr_type": (
        "BinarizedTargetMeanValue Borders Buckets Counter FeatureFreq FloatTargetMeanValue",
        "",
    ),
    "ctr_data": ("counter_denominator hash_map hash_stride", ""),
    "elements": ("border cat_feature_index combination_element float_feature_index value", ""),
    "combination_element": ("cat_feature_exact_value cat_feature_value float_feature", ""),
}


def refuse_unknown_in(part: str, found: list[Any]) -> None:
    """Each entry of `found` is a collection of keys or names from this part of a file."""
    refuse_unknown(set().union(*found), listed(" ".join(_KEYS[part])), f"CatBoost's {part}")
