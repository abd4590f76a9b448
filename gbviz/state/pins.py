"""Runs that are kept for comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature
from gbviz.model.setting_spec import SettingSpec
from gbviz.model.settings import METHODS, SPECS
from gbviz.state.document import Document, Pin
from gbviz.state.run import Run, finished_run
from gbviz.state.score_curves import same_weights
from gbviz.state.session import Session
from gbviz.text.display import ModelDisplay
from gbviz.text.display.unscored import why_no_training
from gbviz.text.imported import imported_summary
from gbviz.text.numbers import counted
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress, part_progress

MAX_PINS = 30
_COMPARED_CELLS = 200_000


def pin_of(run: Run) -> Pin:
    model = run.model
    name = model.origin.library if model.origin else METHODS[model.method]
    return Pin(name, run.document, model, run.seconds)


def find_pin(pins: Sequence[Pin], run: Run) -> Pin | None:
    """The pin that holds this run, if any."""
    wanted = (run.document, run.model.n_rounds)
    return next((pin for pin in pins if (pin.document, pin.model.n_rounds) == wanted), None)


def pin_current(session: Session) -> Pin:
    """Pin the shown run, unless it is pinned already."""
    run = session.run
    if run is None or not run.finished:
        raise GbvizError("Let training finish, or stop it, before pinning the run.")
    return find_pin(session.document.pins, run) or add_pin(session, pin_of(run))


def add_pin(session: Session, pin: Pin) -> Pin:
    """Add a pin to the document, under a name that no other pin has."""
    pins = session.document.pins
    _check_room(len(pins) + 1)
    names = (pin.name if number == 1 else f"{pin.name} {number}" for number in count(1))
    pin = replace(pin, name=next(name for name in names if all(p.name != name for p in pins)))
    session.change(replace(session.document, pins=(*pins, pin)), f"Pin {pin.name}")
    return pin


def restore_pin(session: Session, pin: Pin) -> None:
    """Show the pinned model with its data, settings and edits, without training."""
    document = replace(pin.document, pins=session.document.pins)
    session.change(document, f"Restore {pin.name}", model=pin.model)


def remove_pin(session: Session, pin: Pin) -> None:
    kept = tuple(other for other in session.document.pins if other is not pin)
    session.change(replace(session.document, pins=kept), f"Unpin {pin.name}")


def unpinned_methods(document: Document) -> list[Document]:
    """Every method on the document's data, but for runs that are pinned already.

    The method in use keeps its settings, and the others take their defaults.
    """
    source, current = document.source, document.settings
    if reason := why_no_training(source.dataset):
        raise GbvizError(reason.replace("\n", " "))
    own = Document(source, current)
    wanted = [own if m == current.method else own.with_setting("method", m) for m in METHODS]
    wanted = [each for each in wanted if all(pin.document != each for pin in document.pins)]
    _check_room(len(document.pins) + len(wanted))
    return wanted


def run_all(
    documents: Sequence[Document], progress: Progress = no_progress
) -> Iterator[tuple[Pin, ...]]:
    """The pins so far, after each run. A method that refuses the data does not stop the rest."""
    pins: tuple[Pin, ...] = ()
    refusals = []
    for index, document in enumerate(documents):
        try:
            run = finished_run(document, None, part_progress(progress, index, len(documents)))
        except GbvizError as error:
            refusals.append(f"{METHODS[document.settings.method]}: {error}")
        else:
            pins = (*pins, pin_of(run))
            yield pins
    if refusals:
        raise GbvizError(" ".join(refusals))


def is_comparable(pin: Pin, data: Dataset) -> bool:
    """Whether the pin was scored on the same rows, split alike. Features may be left out."""
    other = pin.document.source.dataset
    if other is data:
        return True
    if other.y is None or data.y is None or other.n_train != data.n_train:
        return False
    if other.target.class_names != data.target.class_names or not np.array_equal(other.y, data.y):
        return False
    # Generated sets can share their labels, so the features must agree too.
    places = {_as_read(feature): place for place, feature in enumerate(other.features)}
    shared = [place for place, feature in enumerate(data.features) if _as_read(feature) in places]
    theirs = [places[_as_read(data.features[place])] for place in shared]
    every = data.X.size // _COMPARED_CELLS + 1
    one, two = data.X[::every, shared], other.X[::every, theirs]
    pairs = zip(shared, theirs, strict=True)
    differs = np.array([data.features[a] != other.features[b] for a, b in pairs], bool)
    is_missing = np.where(differs, np.isnan(one) | np.isnan(two), np.isnan(one) & np.isnan(two))
    return bool(shared) and bool((is_missing | (one == two)).all())


def _as_read(feature: Feature) -> Feature:
    """Two models may take different values of the same column as missing."""
    return replace(feature, missing_range=None, fill=None, excluded=())


def counts_rows_alike(pin: Pin, run: Run) -> bool:
    """Whether a comparable pin has the run's own weights, those of classes included."""
    theirs, ours = (m.settings and m.settings.class_weight for m in (pin.model, run.model))
    weights = pin.document.source.dataset.weights
    return (theirs or None) == (ours or None) and same_weights(weights, run.data.weights)


def describe_pin(pin: Pin) -> str:
    """The settings that matter, such as "200 trees, depth 2, learning rate 0.05"."""
    settings, task = pin.model.settings, pin.document.task
    size = ModelDisplay(pin.model).rounds(pin.model.default_stage)
    if settings is None:
        others = imported_summary(pin.model)
    else:
        others = [depth_words(settings.max_depth)] + [
            _setting_words(SPECS[name], getattr(settings, name))
            for name in dict.fromkeys(["learning_rate", *settings.changed_from_defaults(task)])
            if name not in ("n_estimators", "max_depth") and settings.applies(name, task)
        ]
    edits = [counted(len(pin.document.edits), "edit")] if pin.document.edits else []
    edits += ["later trees refitted"] * bool(edits and pin.document.refit_later and not settings)
    model = pin.model
    columns = [f"weights {model.weight_name}"] if model.weight_name else []
    columns += [] if model.offset is None else [f"offset {model.features[model.offset].name}"]
    if settings is None:  # an edit is what tells it from its original, so that must not be cut off
        return ", ".join([size, *edits, *others, *columns])
    return ", ".join([size, *others, *columns, *edits])


def describe_difference(before: Document, now: Document) -> str:
    """The earlier settings that differ, such as "depth 2, learning rate 0.1"."""
    old, new = before.settings, now.settings
    if before.imported or now.imported:
        return ""
    if old.method != new.method:
        return METHODS[old.method].lower()
    return ", ".join(
        _setting_words(spec, getattr(old, name))
        for name, spec in SPECS.items()
        if getattr(old, name) != getattr(new, name) and old.applies(name, before.task)
    )


def _setting_words(spec: SettingSpec, value: object) -> str:
    text = spec.text(value)
    return f"{spec.label.lower()} {text if isinstance(value, tuple) else text.lower()}"


def depth_words(depth: int | None) -> str:
    return "full depth" if depth is None else f"depth {depth}"


def _check_room(pins: int) -> None:
    if pins > MAX_PINS:
        raise GbvizError(f"At most {MAX_PINS} runs can be pinned; unpin some first.")
