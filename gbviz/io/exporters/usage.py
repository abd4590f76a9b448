"""What a file cannot say in its library's terms: for its user in sentences, and for gbviz."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gbviz.io.exporters.categories import Levels
from gbviz.io.exporters.format import some_names
from gbviz.io.importers.annotation import Annotation
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.formulas import COLUMN
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS
from gbviz.model.ensemble import Ensemble, offset_column
from gbviz.model.origin import REWORKED, SearchSettings
from gbviz.model.predict import Combine

_LISTED_CLASSES = 6
_LARGEST_USUAL = 1e30  # beyond it, a pipeline's steps overflow


def annotation_for(model: Ensemble, plain: Ensemble, library: str) -> Annotation:
    """`plain` is the model as it is written."""
    is_forest = model.combine is Combine.MEAN and model.default_stage > 0
    is_rescaled = model.link_scale != plain.link_scale
    transform = "log" if is_rescaled and model.target_transform else model.target_transform
    is_refitted = model.combine is Combine.VOTE or model.link != plain.link
    is_alike = transform or not (is_rescaled or is_refitted)
    offset, is_logged = _offset_source(model)
    labels = zip(model.target.classes, model.target.class_names, strict=True)
    return Annotation(
        trees=len(plain.trees),
        target=model.target.name,
        classes=tuple(c if isinstance(c, str | int | float) else name for c, name in labels),
        loss=model.loss if is_alike else f"{model.loss}, rescaled",
        loss_parameter=model.loss_parameter,
        target_transform=transform,
        forest=model.method if is_forest else None,
        base=tuple(plain.base.tolist()),
        offset=None if is_rescaled else offset,
        offset_is_logged=is_logged,
        search=_search(model, library),
        cover_is_hessian=bool(model.origin and model.origin.cover_is_hessian),
        dates=tuple(at for at, each in enumerate(plain.features) if each.kind is Kind.DATE),
    )


def _search(model: Ensemble, library: str) -> SearchSettings:
    """Only the library's own trees follow its rules."""
    origin = model.origin
    if origin is not None and origin.library == library and not origin.pipeline:
        return replace(origin.search, obstacle=REWORKED) if model.edited_nodes else origin.search
    search = origin.search if origin else SearchSettings()
    return SearchSettings(  # with what it takes to read its covers
        class_weights=_class_weights(model, library),
        ordered_statistics=search.ordered_statistics,
        shuffled_weights=search.shuffled_weights,
        obstacle=REWORKED,
    )


def _class_weights(model: Ensemble, library: str) -> tuple[float, ...]:
    """Those that are known to be in its covers, and that the file does not state."""
    origin, nodes, names = model.origin, model.trees.nodes, model.target.class_names
    if not names or np.array_equal(nodes.cover, nodes.rows):
        return ()
    if model.settings is not None and isinstance(model.settings.class_weight, tuple):
        return tuple(dict(model.settings.class_weight).get(name, 1.0) for name in names)
    if origin is None:
        return ()
    positive = origin.recorded("scale_pos_weight")
    if positive and len(names) == 2 and origin.library == "XGBoost" != library:
        return 1.0, positive
    return origin.search.class_weights


def usage_notes(model: Ensemble, plain: Ensemble, levels: Mapping[int, Levels]) -> list[str]:
    """Those that hold for either library."""
    notes, names = [], model.target.class_names
    if named := [plain.features[at].name for at in levels if levels[at].names is not None]:
        notes.append(f"Give it {some_names(named)} as pandas categories.")
    if coded := [plain.features[at].name for at in levels if levels[at].names is None]:
        notes.append(f"Give it {some_names(coded)} as plain numbers.")
    if dates := [feature.name for feature in plain.features if feature.kind is Kind.DATE]:
        notes.append(f"Give it {some_names(dates)} as seconds since 1970, in UTC.")
    if model.origin is not None and model.origin.pipeline:
        notes.append("It takes the pipeline's input columns, with none of its steps before it.")
    if limited := [each.name for each in plain.features if _excludes_numbers(each)]:
        notes.append(
            f"It differs from the pipeline only where {some_names(limited)} hold a number that "
            "the pipeline turns into missing, such as a scaler's exact mean."
        )
    if names and names != tuple(map(str, range(len(names)))):
        listed = [f"{number} is {name}" for number, name in enumerate(names[:_LISTED_CLASSES])]
        more = ", and so on" * (len(names) > _LISTED_CLASSES)
        notes.append(f"It numbers the classes: {', '.join(listed)}{more}.")
    if names and plain.link == "identity":
        notes.append("Its raw scores are the probabilities, so its objective is no classifier's.")
    if model.target_transform is not None:
        fitted = TARGET_TRANSFORMS[model.target_transform].pattern.format(model.target.name)
        notes.append(f"It predicts {model.target.name} itself, not {fitted}.")
    return notes


def _offset_source(model: Ensemble) -> tuple[str | None, bool]:
    """As `offset_column`, but None for an offset that a pipeline works out in another way."""
    formula = None if model.offset is None else model.features[model.offset].formula
    operations = [part.operation for part in formula.parts()] if formula else [COLUMN]
    return offset_column(model) if operations in ([COLUMN], ["log", COLUMN]) else (None, False)


def _excludes_numbers(feature: Feature) -> bool:
    return any(low < _LARGEST_USUAL and high > -_LARGEST_USUAL for low, high in feature.excluded)


def offset_caution(model: Ensemble, plain: Ensemble, how: str) -> list[str]:
    """`how` says where the library takes an offset, with {} in its place."""
    if model.offset is None:
        return []
    name, factor = model.features[model.offset].name, model.link_scale / plain.link_scale
    source, is_logged = _offset_source(model)
    offset = f"np.log(X[{source!r}])" if is_logged else f"X[{source or name!r}]"
    offset = offset if factor == 1 else f"{factor!r} * {offset}"
    return [f"The offset {name!r} is not in the file: {how.format(offset)}."]
