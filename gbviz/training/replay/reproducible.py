"""Whether an imported model's training rows can give back the gains and leaves that it records."""

from gbviz.model.ensemble import Ensemble
from gbviz.training.replay.targets import loss_of


def why_not_reproducible(model: Ensemble, knows_held_out: bool = False) -> str | None:
    """A phrase such as "each tree saw a random 80% of the rows"; None if no reason is known.

    Sampled columns are no reason: they change which split won, but not its gain. Pass
    `knows_held_out` if `held_out_rows` has found the rows that it set aside.
    """
    origin = model.origin
    if origin is None or model.settings is not None:
        return None
    search = origin.search
    if origin.library == "CatBoost":
        return "CatBoost chooses one split for a whole level, by a score with random noise"
    if search.obstacle:
        return search.obstacle
    if search.row_share is not None and search.row_share < 1:
        return f"each tree saw a random {share_text(search.row_share)} of the rows"
    if model.method == "adaboost":
        return "each tree saw the rows under weights of its own"
    if model.is_additive and loss_of(model) is None:
        return f"gbviz does not know the gradients of its objective, {model.loss}"
    if search.held_out_share and not knows_held_out:
        return f"it held out a random {share_text(search.held_out_share)} of the rows to stop early"
    return None


def share_text(share: float) -> str:
    return f"{100 * share:.3g}%"
