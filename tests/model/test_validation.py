from dataclasses import replace

import numpy as np
import pytest

from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import Origin
from gbviz.model.predict import Combine
from gbviz.model.tree import Tree, Trees
from gbviz.model.validation import validate
from gbviz.utils.errors import GbvizError

TREE = Tree(
    feature=[0, 1, -1, -1, -1],
    threshold=[0.5, *[np.nan] * 4],
    left=[1, 3, -1, -1, -1],
    right=[2, 4, -1, -1, -1],
    missing_left=[True, False, False, False, False],
    category_start=[-1, 0, -1, -1, -1],
    values=np.arange(5.0)[:, None],
    rows=[4, 2, 2, 1, 1],
    cover=[4, 2, 2, 1, 1],
    gain=[2, np.nan, 0, 0, 0],
    category_left=[True, False],
)
MODEL = Ensemble(
    (Feature("age"), Feature("city", Kind.CATEGORY, ("Köln", "Oslo"))),
    Target(),
    Trees.join([TREE, TREE]),
    weights=[0.1, 0.1],
    outputs=[0, 0],
    base=[1.0],
)


def test_a_sound_model_passes_at_every_stage():
    for stage in range(3):
        assert validate(MODEL.at_stage(stage)) is None


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"left": [5, 3, -1, -1, -1]}, "outside its tree"),
        ({"left": [1, -2, -1, -1, -1]}, "outside its tree"),
        ({"right": [-1, 4, -1, -1, -1]}, "outside its tree"),
        ({"left": [1, 0, -1, -1, -1]}, "leads back"),
        ({"left": [1, 1, -1, -1, -1]}, "leads back"),
        ({"left": [1, 2, -1, -1, -1]}, "share a child"),
        ({"left": [1, -1, -1, -1, -1]}, "cannot be reached"),
        ({"right": [2, 4, 3, -1, -1]}, "a leaf has a split"),
        ({"feature": [2, 1, -1, -1, -1]}, "unknown feature"),
        ({"feature": [-1, 1, -1, -1, -1]}, "unknown feature"),
        ({"feature": [0, 0, -1, -1, -1]}, "without categories"),
        ({"category_start": [-1, 1, -1, -1, -1]}, "cut short"),
        ({"category_start": [-1, 2**31 - 1, -1, -1, -1]}, "cut short"),
        ({"category_start": [-1, -2, -1, -1, -1]}, "cut short"),
        ({"cover": [1.0]}, "differ in shape"),
        ({"values": np.zeros(5)}, "differ in shape"),
        ({"values": np.zeros((5, 0))}, "differ in shape"),
        ({"values": np.zeros((5, 2))}, "leaves do not match"),
    ],
)
def test_damaged_nodes(changes, problem):
    trees = Trees(replace(TREE, **changes), [0, 5])
    with pytest.raises(GbvizError, match=problem):
        validate(replace(MODEL, trees=trees, weights=[1.0], outputs=[0]))


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"trees": Trees(MODEL.trees.nodes, [0, 5, 11])}, "do not add up"),
        ({"trees": Trees(MODEL.trees.nodes, [0, 12, 10])}, "do not add up"),
        ({"trees": Trees(MODEL.trees.nodes, [])}, "do not add up"),
        ({"features": ()}, "no features"),
        ({"features": MODEL.features * 2}, "both named"),
        ({"weights": [1.0]}, "one weight"),
        ({"outputs": [0, 1]}, "unknown output"),
        ({"outputs": [0, -1]}, "unknown output"),
        ({"base": []}, "match its classes"),
        ({"target": Target(classes=(1, 2, 3))}, "match its classes"),
        ({"link": "probit"}, "probit"),
        ({"method": "stacking"}, "stacking"),
        ({"trees_per_round": 0}, "incomplete"),
        ({"trees_per_round": 3}, "incomplete"),
        ({"trees_per_round": 2, "combine": Combine.MEDIAN}, "median"),
        ({"target": Target(classes=(0, 1)), "base": [0, 0], "combine": Combine.VOTE}, "vote"),
        ({"origin": Origin("any", default_stage=-1)}, "best round"),
        ({"edited_nodes": ((0, 1, 5),)}, "unknown node"),
    ],
)
def test_damaged_ensembles(changes, problem):
    with pytest.raises(GbvizError, match=problem):
        validate(replace(MODEL, **changes))
