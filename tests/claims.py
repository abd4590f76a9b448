"""Data with weights and offsets, as they come up in practice."""

import numpy as np
import pandas as pd

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source

FEATURES = ["log_years", "age", "power", "area"]


def policies(rows=400, seed=0):
    """Claim counts over a part of a year, what they cost, a rare class, and whole weights."""
    rng = np.random.default_rng(seed)
    age, power = rng.integers(18, 85, rows), rng.gamma(9, 10, rows).round()
    area = rng.choice(["city", "town", "country"], rows)
    years = np.minimum(rng.uniform(0.05, 1.4, rows), 1)
    risk = np.exp(-0.9 + (age < 28) * (0.7 + power / 200) + 0.4 * (area == "city"))
    claims = rng.poisson(risk * years)
    return pd.DataFrame(
        {
            "log_years": np.log(years),
            "age": age,
            "power": np.where(rng.random(rows) < 0.03, np.nan, power),
            "area": area,
            "cars": rng.choice([0, 1, 2, 3, 8], rows, p=[0.05, 0.5, 0.25, 0.15, 0.05]),
            "claims": claims,
            "cost": rng.gamma(2 * claims + 1e-9, 400 + 5 * power).round(),
            "price": rng.gamma(8, 150 * risk).round() + 1,
            "fraud": np.where(rng.random(rows) < 0.12 * risk * years, "fraud", "honest"),
        }
    )


def policy_source(target="claims", table=None, features=FEATURES, **recipe):
    """By default with `cars` as the weight and `log_years` as the offset."""
    recipe = {"weight": "cars", "offset": "log_years", **recipe}
    table = policies() if table is None else table
    columns = [*features, target, *filter(None, [recipe["weight"]])]
    task = "classification" if target == "fraud" else "regression"
    return Source("Policies", table[columns], Recipe(target, task, **recipe))
