import numpy as np
import pytest

from gbviz.explain.correlation import correlate_trees
from gbviz.explain.effects.dependence import mean_response, row_curves
from gbviz.explain.effects.importances import score_drops
from gbviz.explain.effects.interactions import rank_interactions
from gbviz.explain.effects.shap import ShapExplainer
from gbviz.explain.scores.catalog import Purpose, lead_score
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.utils.errors import CancelledError
from tests.explain.random_models import random_model, random_rows


def shuffle(model, X, progress):
    rows = ScoredRows(slice(None), (X[:, 0] > 0) * 1.0, None, 2)
    return score_drops(model, X, rows, lead_score(Purpose.of(model)), progress=progress)


WORK = {
    "shap": lambda model, X, progress: ShapExplainer(model).explain(X, progress),
    "dependence": lambda model, X, progress: mean_response(model, X, [0], [X[:3, 0]], progress),
    "curves": lambda model, X, progress: row_curves(model, X, 0, X[:3, 0], progress),
    "interactions": rank_interactions,
    "shuffling": shuffle,
    "correlation": correlate_trees,
}


def cancel(share):
    raise CancelledError


@pytest.mark.parametrize("name", WORK)
def test_work_reports_progress_and_can_be_cancelled(name):
    rng = np.random.default_rng(0)
    model, X, shares = random_model(rng, "binary", rounds=8), random_rows(rng, 9000), []
    WORK[name](model, X, shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(CancelledError):
        WORK[name](model, X, cancel)
