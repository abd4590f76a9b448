"""Other libraries' losses whose output is no estimate of the target, so that it has no errors."""

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gbviz.model.ensemble import Ensemble

RANKING_SCORE = "ranking score"
_LOSSES = {
    RANKING_SCORE: """rank:ndcg rank:map rank:pairwise lambdarank rank_xendcg GroupQuantile
        LambdaMart PairLogit PairLogitPairwise QueryCrossEntropy QueryRMSE QuerySoftMax
        StochasticFilter StochasticRank YetiRank YetiRankPairwise""",
    "hazard ratio": "survival:cox",
    "survival time": "survival:aft",  # its target is censored
    # CatBoost leaves these three on the log scale.
    "log hazard ratio": "Cox",
    "log survival time": "SurvivalAft",
    "log quantile": "LogLinQuantile",
    "intensity": "cross_entropy_lambda xentlambda",
}
_OUTPUTS = {loss: output for output, losses in _LOSSES.items() for loss in losses.split()}
CUSTOM_LOSSES = ("custom", "PythonUserDefinedPerObject")


def with_output_named(model: Ensemble) -> Ensemble:
    """The model with `target.output` set, if its loss is one of these."""
    output = _OUTPUTS.get(model.loss)
    kind = model.origin.description if model.origin else ""
    if model.loss in CUSTOM_LOSSES and "Ranker" in kind:
        output = RANKING_SCORE
    if output is None or model.target.classes:
        return model
    return replace(model, target=replace(model.target, output=output))
