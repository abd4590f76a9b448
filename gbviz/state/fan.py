"""A run's settings fitted again to other samples: fresh ones where the data is generated."""

from collections.abc import Iterator
from dataclasses import replace
from threading import Lock

import numpy as np

from gbviz.explain.refits import BiasVariance, bias_and_variance, resampled
from gbviz.io.builtin import true_function
from gbviz.io.builtin.generated import GENERATORS
from gbviz.io.preparation.source import Source
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.state.run import Run
from gbviz.training.fit import fit_all
from gbviz.utils.caching import cached_per_object
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

FITS = 30
MOST_ROWS, MOST_NODES = 50_000, 300_000  # of one fit, since all are held at once
_FIRST_SEED = 1000  # clear of the one that the shown rows were drawn from
_FITTING = Lock()  # a lesson's text and the picture may ask for the same fits at once


def has_fresh_samples(source: Source) -> bool:
    """Whether new rows can be drawn. Other data is resampled."""
    return true_function(source) is not None


def why_no_fan(run: Run) -> str | None:
    if run.document.imported is not None:
        return "An imported model cannot be refitted."
    if run.data.n_train > MOST_ROWS or run.model.trees.nodes.n_nodes > MOST_NODES:
        return f"{FITS} refits take up to {MOST_ROWS:,} training rows and {MOST_NODES:,} nodes."
    return None


def refits(run: Run, progress: Progress = no_progress) -> Iterator[Ensemble]:
    """`FITS` models, without the run's edits. They are made once for each run."""
    if reason := why_no_fan(run):
        raise GbvizError(reason)
    for index in range(FITS):
        progress(index / FITS)
        with _FITTING:
            if len(made := _made_for(run)) == index:
                data = _sample(run.document.source, _FIRST_SEED + index)
                made.append(fit_all(data, run.document.settings, progress=progress))
        yield made[index]


def spread_of(run: Run, models: list[Ensemble], stage: int) -> BiasVariance:
    """Over the rows that are drawn as dots."""
    history, function = run.history, true_function(run.document.source)
    truth = None if function is None or run.data.target.classes else function(history.sample_X)
    weights = of_rows(run.data.weights, history.sample)
    return bias_and_variance(models, stage, history.sample_X, truth, weights)


def distance_from_truth(run: Run, stage: int) -> float | None:
    """The root mean square of prediction − true function, over the rows that are drawn."""
    history, truth = run.history, true_function(run.document.source)
    if truth is None or run.data.target.classes:
        return None
    gaps = history.sample_response(stage)[:, 0] - truth(history.sample_X)
    return float(np.sqrt(np.mean(gaps**2)))


@cached_per_object
def _made_for(run: Run) -> list[Ensemble]:
    return []


def _sample(source: Source, seed: int) -> Dataset:
    data = source.dataset
    if not has_fresh_samples(source):
        return resampled(data, seed)
    generator, noise = GENERATORS[source.builtin or ""], source.parameters["noise"]
    X, y = generator.rows(np.random.RandomState(seed), data.n_train, len(data.features), noise)
    y = data.target.encode(y) if data.target.classes else y
    return replace(data, X=X, y=y, split_keys=None)
