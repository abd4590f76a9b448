"""Random ensembles of every kind, and plain Python to check the kernels against."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.target import Target
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine
from gbviz.model.tree import NODE_ARRAYS, Tree, Trees

COLOURS = ("blue", "green", "red")
FEATURES = (*map(Feature, "abcd"), Feature("colour", Kind.CATEGORY, COLOURS))
LEVELS = np.array([-np.inf, -2, -1, -0.5, 0, 0.5, 1, 2, np.inf])

# name: combine, link, classes, outputs, values per node
KINDS = {
    "boosting": (Combine.SUM, "identity", 0, 1, 1),
    "poisson": (Combine.SUM, "exp", 0, 1, 1),
    "binary": (Combine.SUM, "logistic", 2, 1, 1),
    "multiclass": (Combine.SUM, "softmax", 3, 3, 1),
    "forest": (Combine.MEAN, "identity", 0, 1, 1),
    "class forest": (Combine.MEAN, "identity", 3, 3, 3),
    "vote": (Combine.VOTE, "softmax", 3, 3, 3),
    "median": (Combine.MEDIAN, "identity", 0, 1, 1),
}
seeds = st.integers(0, 2**32 - 1)


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None)


def random_rows(rng, count):
    """Rows that often sit on a threshold, with infinities and missing values."""
    X = np.column_stack([rng.choice(LEVELS, (count, 4)), rng.integers(0, 3, count)])
    return np.where(rng.random(X.shape) < 0.15, np.nan, X)


def random_tree(rng, depth, width=1, split_chance=0.85):
    nodes, flags = [], []

    def grow(levels, cover):
        values = rng.normal(size=width) * (rng.random(width) < 0.8)
        node = dict.fromkeys(NODE_ARRAYS, -1)
        node |= {"threshold": np.nan, "values": values, "cover": cover, "gain": 0.0}
        nodes.append(node)
        number = len(nodes) - 1
        if levels and rng.random() < split_chance:
            node |= {"feature": rng.integers(5), "missing_left": rng.random() < 0.5}
            if node["feature"] == 4:
                node["category_start"] = len(flags)
                flags.extend(rng.random(3) < 0.5)
            else:
                node["threshold"] = rng.choice(LEVELS)
            share = rng.random() * (rng.random() < 0.9)  # imported trees can have empty leaves
            node["gain"] = rng.random()
            node["left"] = grow(levels - 1, cover * share)
            node["right"] = grow(levels - 1, cover * (1 - share))
        return number

    grow(depth, 100.0)
    return Tree(**{name: [n[name] for n in nodes] for name in NODE_ARRAYS}, category_left=flags)


def random_model(rng, kind, depth=4, rounds=3):
    combine, link, classes, outputs, width = KINDS[kind]
    per_round = outputs // width
    trees = [random_tree(rng, rng.integers(depth + 1), width) for _ in range(rounds * per_round)]
    return Ensemble(
        FEATURES,
        Target("y", tuple(range(classes))),
        Trees.join(trees),
        weights=rng.uniform(0.2, 1, len(trees)) * (-1 if combine is Combine.SUM else 1),
        outputs=np.arange(len(trees)) % per_round,
        base=rng.normal(size=outputs),
        trees_per_round=per_round,
        combine=combine,
        link=link,
        link_scale=rng.choice([1, 0.5]),
    )


def next_node(tree, node, x):
    value = x[tree.feature[node]]
    if np.isnan(value):
        left = tree.missing_left[node]
    elif tree.category_start[node] >= 0:
        left = value in tree.left_categories(node, len(COLOURS))
    else:
        left = value <= tree.threshold[node]
    return tree.left[node] if left else tree.right[node]


def leaf_of(tree, x):
    node = 0
    while not tree.is_leaf(node):
        node = next_node(tree, node, x)
    return node
