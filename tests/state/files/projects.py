"""A small project that uses every part of the format."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.edits import Edit
from gbviz.model.settings import Settings
from gbviz.state.document import Document, Pin
from gbviz.state.files.joining.attach_data import join
from gbviz.state.focus import Focus, Selection
from gbviz.state.run import finished_run


def shops(rows=60):
    step = np.arange(rows)
    size = np.where(step % 11 == 3, np.nan, (step * 37 % 23) / 4)
    town = np.array(["Ely", "<b>Bath</b>", "Zürich"])[step * 7 % 3]
    return pd.DataFrame(
        {
            "id": step,
            "size": size,
            "town": town,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(step * 13 % 50, "D"),
            "sales": np.nan_to_num(size) * 2 + (town == "Ely") * 5 + step % 2,
        }
    )


def policies(rows=120):
    """Claims over some years, for groups of policies."""
    random = np.random.RandomState(0)
    age, years = random.uniform(18, 80, rows).round(1), random.uniform(0.2, 2, rows)
    power = random.uniform(40, 200, rows).round(1)
    claims = random.poisson(years * np.exp(power / 150 - age / 50))
    return pd.DataFrame(
        {
            "age": age,
            "power": power,
            "region": random.choice(["north", "south", "west"], rows),
            "lapsed": np.where(age + random.normal(0, 15, rows) < 35, "yes", "no"),
            "claims": claims,
            "log_years": np.log(years).round(4),
            "policies": random.randint(0, 5, rows),
        }
    )


def pinned(name, document):
    run = finished_run(document)
    return Pin(name, document, run.model, 0.25)


def full_project():
    """(document, model, focus), with an edit, and pins on another source and of an import."""
    source = Source("shops.csv", shops(), Recipe("sales", missing_markers=("-200",), seed=3))
    plain = Document(source, Settings(n_estimators=5, learning_rate=0.5))
    first = pinned("plain", plain)
    towns = Document(replace(source, recipe=Recipe("town")), Settings(n_estimators=2))
    foreign = join(first.model, replace(source, table=shops(30))).document
    edit = Edit.at(first.model, source.dataset, 1, 0, feature=0, threshold=2.0)
    pins = first, pinned("towns", towns), pinned("imported", foreign)
    document = replace(plain, edits=(edit,), pins=pins)
    selection = Selection(np.arange(60) % 4 == 0, "every fourth")
    focus = Focus(3, 0, 2, 7, (1.5, 2.0, np.nan), selection, 1, tab="Splits", flipped=True)
    return document, finished_run(document).model, focus


def weighted_project():
    """(document, model, focus) with all that format 3 added, an edit, and a pin on counts."""
    recipe = Recipe("lapsed", roles={"region": "ignored"}, weight="policies", offset="log_years")
    source = Source("policies.csv", policies(), recipe)
    shared = {"n_estimators": 5, "learning_rate": 0.5, "monotonic_cst": {"age": -1}}
    plain = Document(source, Settings(**shared, class_weight={"yes": 2.5}, gain="newton"))
    counts = replace(source, recipe=replace(recipe, target="claims"))
    pins = (pinned("counts", Document(counts, Settings(**shared, loss="poisson"))),)
    edit = Edit.at(finished_run(plain).model, source.dataset, 1, 0, feature=1, threshold=100.0)
    document = replace(plain, edits=(edit,), pins=pins)
    return document, finished_run(document).model, Focus(stage=3)
