"""One model on one data set, and the work that makes it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from gbviz.explain.stages.history import History
from gbviz.explain.stages.recorder import record
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.state.document import Document
from gbviz.text.display import ModelDisplay, display_of
from gbviz.training.fit import fit
from gbviz.training.refit import apply_edits
from gbviz.utils.compile_time import work_clock
from gbviz.utils.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Run:
    document: Document  # without pins
    history: History
    planned_rounds: int  # how long the time axis is; the history's own length once finished
    finished: bool
    seconds: float  # spent on training alone

    @property
    def model(self) -> Ensemble:
        return self.history.model

    @property
    def data(self) -> Dataset:
        return self.history.data

    @property
    def display(self) -> ModelDisplay:
        return display_of(self.history)

    @property
    def is_whole(self) -> bool:
        """Whether it has all the rounds that were asked for."""
        return self.model.n_rounds == self.document.settings.n_estimators

    def stopped(self) -> Run:
        return replace(self, finished=True, planned_rounds=self.history.last_stage)


def make_run(
    document: Document,
    earlier: Run | None = None,
    model: Ensemble | None = None,
    progress: Progress = no_progress,
) -> Iterator[Run]:
    """The growing run. It keeps what it can of `earlier`, and trains unless given a `model`."""
    document, data = document.without_pins(), document.source.dataset
    kept, seconds = 0, 0.0
    if model is None and document.imported is not None:
        edits, later = document.edits, document.refit_later
        model = apply_edits(
            document.imported,
            data,
            edits,
            break_constraints=True,
            refit_later=later,
            progress=progress,
        )
    if model is None:
        kept = shared_rounds(earlier, document) if earlier else 0
        resume = earlier.model.at_stage(kept) if earlier and kept else None
        if earlier and kept:
            seconds = earlier.seconds * kept / earlier.model.n_rounds
        models: Iterable[Ensemble] = fit(data, document.settings, document.edits, resume)
        planned = document.settings.n_estimators
    else:
        models, planned = [model], model.n_rounds

    def timed() -> Iterator[Ensemble]:
        nonlocal seconds
        start = work_clock()
        for grown in models:
            seconds += work_clock() - start
            yield grown
            start = work_clock()

    previous = earlier.history if earlier and kept else None
    for history in record(timed(), data, previous, kept, progress):
        _ = history.errors, history.bands  # built here, off the window's thread
        run = Run(document, history, planned, False, seconds)
        yield run.stopped() if history.last_stage == planned else run
    if history.last_stage != planned:
        yield run.stopped()


def finished_run(
    document: Document, model: Ensemble | None = None, progress: Progress = no_progress
) -> Run:
    for run in make_run(document, None, model, progress):  # noqa: B007
        pass
    return run


def shared_rounds(run: Run, document: Document) -> int:
    """How many of the run's rounds a training of `document` would repeat exactly."""
    old, wanted = run.document, document.settings.n_estimators
    same_settings = replace(old.settings, n_estimators=wanted) == document.settings
    if old.source is not document.source or old.imported or not same_settings:
        return 0
    # Edits are numbered by position, so all from the first difference on must be redone.
    alike = 0
    while old.edits[alike : alike + 1] == document.edits[alike : alike + 1] != ():
        alike += 1
    differing = old.edits[alike:] + document.edits[alike:]
    edited_rounds = [edit.tree // run.model.trees_per_round for edit in differing]
    return min(wanted, run.model.n_rounds, *edited_rounds)
