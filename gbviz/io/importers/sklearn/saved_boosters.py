"""XGBoost's and LightGBM's wrappers from a skops file, which holds each one's own model as data.

These answer the few calls that those libraries' readers make of a live wrapper.
"""

import json
import re
from typing import Any

from gbviz.io.importers.xgboost import ubjson
from gbviz.model.validation import require

# XGBoost serializes {"Config": ..., "Model": ...}, and the latter is what it saves as a file.
_MODEL_KEY = rb"L\x00{7}\x05Model(?=\{L\x00{7}\x07learner)"


def as_xgboost(saved: Any) -> Any:
    handle = getattr(saved, "_Booster", saved).handle
    key = re.search(_MODEL_KEY, handle)
    require(key, "XGBoost's trees are not in it")
    assert key is not None
    config = ubjson.decode(handle[: key.start()] + b"}")["Config"]
    booster = _named(
        ["Booster"],
        save_raw=lambda _: handle[key.end() : -1],
        save_config=lambda: json.dumps(config, default=list),
    )
    if (name := type(saved).__name__) == "Booster":
        return booster
    kinds = [name, "XGBClassifier" if name.endswith("Classifier") else "XGBRegressor", "XGBModel"]
    return _named(kinds, **vars(saved), get_booster=lambda: booster)


def as_lightgbm(saved: Any) -> Any:
    state = vars(getattr(saved, "_Booster", saved))
    text = state.get("_handle", state.get("handle"))  # the latter before version 4
    booster = _named(
        ["Booster"], model_to_string=lambda **_: text, best_iteration=state["best_iteration"]
    )
    if (name := type(saved).__name__) == "Booster":
        return booster
    own = {"booster_": booster, "classes_": getattr(saved, "_classes", None)}
    return _named([name], **vars(saved), **own, get_params=lambda: vars(saved))


def _named(kinds: list[str], /, **attributes: Any) -> Any:
    """An object whose class and bases have these names, by which readers tell its kind."""
    kind: type = object
    for name in reversed(kinds):
        kind = type(name, (kind,), {})
    instance = kind()
    vars(instance).update(attributes)
    return instance
