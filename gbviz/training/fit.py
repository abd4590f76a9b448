"""Training as a generator of ever longer models, shared by the API, the CLI and the window.

`fit` picks the method's trainer, and asks it for rounds in batches that take about 25 ms. After
each, it yields the model so far, which is a view of the trainer's arrays and costs no copy. The
caller can stop between any two.
"""

from collections.abc import Callable, Iterator
from time import perf_counter

from gbviz.model.data.dataset import Dataset
from gbviz.model.edits import Edit
from gbviz.model.ensemble import Ensemble
from gbviz.model.settings import Settings
from gbviz.model.tree import NODE_ARRAYS
from gbviz.training.methods.adaboost import AdaBoost
from gbviz.training.methods.base import Trainer
from gbviz.training.methods.boosting import Boosting
from gbviz.training.methods.forest import Forest
from gbviz.training.store import check_size
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import thread_count
from gbviz.utils.progress import Progress, no_progress

_YIELD_SECONDS = 0.025
_FIRST_BATCH_CELLS = 100_000  # rows × features × rounds that are sure to be quick

_TRAINERS: dict[str, Callable[[Dataset, Settings, tuple[Edit, ...]], Trainer]] = {
    "gradient_boosting": Boosting,
    "random_forest": Forest,
    "extra_trees": Forest,
    "bagging": Forest,
    "adaboost": AdaBoost,
}


def fit(
    data: Dataset,
    settings: Settings,
    edits: tuple[Edit, ...] = (),
    resume: Ensemble | None = None,
) -> Iterator[Ensemble]:
    """Yield the model as it grows; each is a prefix of the next, and the last is finished.

    The rounds of `resume`, a model of the same data, are kept as they are.
    """
    if data.n_train == 0 or not data.features:
        raise GbvizError("There is nothing to train on: it takes a row and a column at least.")
    if data.offset is not None:
        _check_offset(data.features[data.offset].name, data, settings)
    trainer = _TRAINERS[settings.method](data, settings, edits)
    if resume is not None:
        if (resume.features, resume.target, resume.method, resume.origin) != (
            (data.features, data.target, settings.method, None)
        ):
            raise GbvizError("Only a model of the same data and method can be trained further.")
        trainer.resume(resume.at_stage(min(resume.n_rounds, settings.n_estimators)))
    fewest = thread_count() if isinstance(trainer, Forest) else 1
    rounds = min(_FIRST_BATCH_CELLS // trainer.binned.X.size, 20)
    due = perf_counter() + _YIELD_SECONDS
    while not trainer.stopped and (remaining := settings.n_estimators - trainer.n_rounds):
        if perf_counter() >= due and trainer.n_rounds:
            yield _checked(trainer.model_so_far(), settings)
            due = perf_counter() + _YIELD_SECONDS
        rounds = min(max(rounds - rounds % fewest, fewest), remaining)
        began = perf_counter()
        trainer.advance(rounds)
        ended = perf_counter()
        # Aim just past the next yield, so that no sliver of a batch is needed to reach it.
        wait = due - ended if ended < due else _YIELD_SECONDS
        rounds = int(rounds * 1.1 * wait / max(ended - began, 1e-6)) + 1
    yield trainer.model_so_far()


def fit_all(
    data: Dataset,
    settings: Settings,
    edits: tuple[Edit, ...] = (),
    resume: Ensemble | None = None,
    progress: Progress = no_progress,
) -> Ensemble:
    """The finished model."""
    for model in fit(data, settings, edits, resume):
        progress(model.n_rounds / settings.n_estimators)
    return model


def _checked(model: Ensemble, settings: Settings) -> Ensemble:
    """Refuse a run as soon as its first trees show that all of them will not fit."""
    size = sum(getattr(model.trees.nodes, name).nbytes for name in (*NODE_ARRAYS, "category_left"))
    may_stop = settings.early_stopping and settings.applies("early_stopping", model.target.task)
    check_size(size if may_stop else size * settings.n_estimators / model.n_rounds)
    return model


def _check_offset(name: str, data: Dataset, settings: Settings) -> None:
    if settings.method != "gradient_boosting":
        raise GbvizError(
            f"The offset {name!r} needs gradient boosting: no other method adds trees to a score."
        )
    data.target.check_takes_offset(name)
