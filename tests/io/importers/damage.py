"""Ways to damage a file, and what must hold for a model that opens all the same."""

import copy
import json
import re

import numpy as np
from hypothesis import strategies as st

from gbviz.model.predict import apply_link, decide, raw_scores
from gbviz.utils.errors import GbvizError

NUMBERS = [-2, -1, 0, 1, 2, 7, 0.5, 2**31, 2**32, 10**12, 10**30, float("nan"), float("inf")]


@st.composite
def damaged_bytes(draw, data):
    rng = draw(st.randoms(use_true_random=True))
    at = rng.randrange(len(data))
    changed = data[:at] + rng.randbytes(1) + data[at + 1 :]
    choices = [data[:at], data[:at] + data[at + rng.randint(1, 9) :], changed]
    if numbers := list(re.finditer(rb"-?[\d.]+", data)):
        start, end = rng.choice(numbers).span()
        choices += [data[:start] + str(rng.choice(NUMBERS)).encode() + data[end:]] * 2
    return rng.choice(choices)


@st.composite
def damaged_json(draw, document):
    rng, document = draw(st.randoms(use_true_random=True)), copy.deepcopy(document)
    holder, key = rng.choice(list(places(document)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice([*NUMBERS, *map(str, NUMBERS), None, "", "x", [], {}, [[1]]])
    return json.dumps(document).encode()


def places(holder):
    if isinstance(holder, dict | list):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            yield from places(holder[key])


def opens_or_is_refused(read):
    """A model that opens is walked in Python, where a bad index raises, and then by the kernels."""
    try:
        model = read()
    except GbvizError as error:
        assert len(str(error).splitlines()) == 1
        return
    for tree in model.trees:
        assert sorted(np.concatenate(tree.levels)) == list(range(tree.n_nodes))
        for node in np.flatnonzero(tree.left >= 0):
            assert tree.feature[node] >= 0
            flags = len(model.features[tree.feature[node]].categories)
            if tree.category_start[node] >= 0:
                assert 0 <= tree.category_start[node] <= len(tree.category_left) - flags
    last = [
        len(feature.categories) - 1 if feature.categories else np.nan for feature in model.features
    ]
    with np.errstate(all="ignore"):
        assert decide(model, apply_link(model, raw_scores(model, np.array([last])))).shape == (1,)
