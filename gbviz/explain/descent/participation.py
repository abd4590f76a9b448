"""Whether a round's trees were fitted to a row."""

from enum import Enum, auto

from gbviz.explain.stages.history import History
from gbviz.model.data.row_sets import RowSet
from gbviz.model.origin import DROPOUT
from gbviz.training.methods.sampling import RowSampling
from gbviz.training.replay.held_out import held_out_rows
from gbviz.utils.caching import cached_per_object

_MOST_REDRAWN_ROWS = 50_000  # drawing more again would hold up a frame


class Participation(Enum):
    FITTED = auto()
    TEST = auto()
    WEIGHTLESS = auto()
    VALIDATION = auto()  # held back, to stop early
    NOT_DRAWN = auto()  # by this round's subsampling
    UNKNOWN = auto()
    DROPOUT = auto()  # fitted, but at a score that lacked some of the earlier trees


def participation(history: History, row: int, round: int) -> Participation:
    data, model, weights = history.data, history.model, history.tree_weights
    if row >= data.n_train or data.row_sets[0].is_unseen:
        return Participation.TEST
    if weights is not None and not weights[row]:
        return Participation.WEIGHTLESS
    if (settings := model.settings) is None:
        return _in_imported_model(history, row)
    if data.row_sets[0] is RowSet.GIVEN:
        return Participation.UNKNOWN
    if settings.subsample == 1 and not settings.early_stopping:
        return Participation.FITTED
    if data.n_train > _MOST_REDRAWN_ROWS:
        return Participation.UNKNOWN
    sampling = _sampling_of(history)
    if row in sampling.validation:
        return Participation.VALIDATION
    drawn = sampling.at(model, round)
    return Participation.FITTED if drawn is None or drawn[row] else Participation.NOT_DRAWN


def _in_imported_model(history: History, row: int) -> Participation:
    data, origin = history.data, history.model.origin
    if origin is None or data.row_sets[0] is RowSet.GIVEN:
        return Participation.UNKNOWN
    search, held_out = origin.search, held_out_rows(data, history.model)
    if search.obstacle == DROPOUT:
        return Participation.DROPOUT
    if held_out is not None and row in held_out:
        return Participation.VALIDATION
    is_unsure = (search.row_share or 1) < 1 or (search.held_out_share and held_out is None)
    return Participation.UNKNOWN if is_unsure else Participation.FITTED


@cached_per_object
def _sampling_of(history: History) -> RowSampling:
    assert history.model.settings is not None
    return RowSampling(history.data, history.model.settings)
