"""The library's objective that turns a plain sum's score into the same prediction."""

from collections.abc import Mapping

from gbviz.io.exporters.format import MissingLinkError, cannot_hold
from gbviz.io.importers.library import Objective
from gbviz.model.ensemble import Ensemble

_LINKS = {
    "expm1": "exp(score) − 1",
    "softplus": "log(1 + exp(score))",
    "square": "the square of the score",
    "step": "a step at 0",
    "unsigned_square": "the square of the score, even of a negative one",
}


def objective_for(
    model: Ensemble, library: str, objectives: Mapping[str, Objective], stand_in: str | None
) -> str:
    """The objective that the model was imported with, or that of its loss, or else `stand_in`."""
    fitting = [
        name
        for name, objective in objectives.items()
        if (objective.link, objective.classes) == (model.link, bool(model.target.classes))
        and (objective.parameter is None or model.loss_parameter is not None)
    ]
    described = model.origin.description.split(", ") if model.origin else []
    for name in (
        *(name for name in fitting if name in described),
        *(name for name in fitting if objectives[name].loss == model.loss),
    ):
        return name
    if stand_in is not None:
        return stand_in
    if model.n_outputs > 1:
        raise cannot_hold(
            library, "a separate probability for each class", "Export it for LightGBM, as .txt."
        )
    raise MissingLinkError(
        f"{library} has no objective that predicts {_LINKS.get(model.link, model.link)}, "
        "as this model does."
    )
