import re

import numpy as np
import pandas as pd
from hypothesis import given

from gbviz.explain.rule_listing import rule_listing
from gbviz.model.dataset import Dataset
from gbviz.model.settings import Settings
from gbviz.training.fit import fit_all
from tests.explain.random_models import COLOURS, examples, leaf_of, random_model, random_rows, seeds


def obey(listing, x):
    """Read the rules as Python, which shares none of the code that wrote them."""
    code = listing.replace("≤", "<=").replace("−", "-").replace("in {}", "in ()")
    code = re.sub(r"(\w+) is missing", r"\1 != \1", code)
    code = re.sub(r"(\w+) is present", r"\1 == \1", code)
    names = dict(zip("abcd", x[:4], strict=True), inf=np.inf, **{name: name for name in COLOURS})
    names["colour"] = np.nan if np.isnan(x[4]) else COLOURS[int(x[4])]
    exec(code, names)
    return names["value"]


@examples(60)
@given(seeds)
def test_following_the_rules_gives_the_leaf_value_to_the_last_digit(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, "boosting")
    tree, listing = model.trees[0], rule_listing(model, 0)
    for x in random_rows(rng, 20):
        assert obey(listing, x) == tree.value[leaf_of(tree, x)]


def test_a_small_tree_reads_as_expected_with_either_sign():
    X = pd.DataFrame({"age\n<30": [1, 2, np.nan, 8, 9, 10]})
    data = Dataset.from_arrays(X, [0.5, 0.5, 0.5, 4.5, 4.5, 4.5], "regression")
    model = fit_all(data, Settings(n_estimators=1, max_depth=1))
    assert rule_listing(model, 0, data).splitlines() == [
        "# Tree 0: adds −0.05 × its leaf mean to the prediction",
        '# A missing value takes "else", unless the rule says otherwise.',
        "if age <30 ≤ 2 or age <30 is missing:",
        "    mean = 2  # 3 rows",
        "else:",
        "    mean = −2  # 3 rows",
    ]
    flipped = rule_listing(model, 0, data, flipped=True).splitlines()
    assert "adds 0.05 ×" in flipped[0]
    assert flipped[3] == "    mean = −2  # 3 rows"


def test_a_forests_leaves_name_classes_and_no_learning_rate():
    data = Dataset.from_arrays([[0], [0], [0], [0], [1], [1]], list("aaabbb"))
    settings = Settings.of(data.target.task, method="bagging", bootstrap=False)
    lines = rule_listing(fit_all(data, settings), 0, data).splitlines()
    assert "averaged" in lines[0]
    assert lines[3:] == ["    a 75.0%, b 25.0%  # 4 rows", "else:", "    b 100.0%  # 2 rows"]
