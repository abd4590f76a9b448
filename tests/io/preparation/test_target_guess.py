import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gbviz.cli import main
from gbviz.io.preparation.target_guess import guess_targets
from gbviz.state.files.importing import training_file_first


def table_of(names):
    """Columns with "age" or "count" in their name are measurements, and the others classes."""
    random = np.random.RandomState(0)
    values = {n: random.randint(0, 90 if "age" in n or "count" in n else 2, 50) for n in names}
    return pd.DataFrame(values)


@pytest.mark.parametrize(
    ("names", "target"),
    [
        *((f"a,{name},b", name) for name in ("class", "Class", "diagnosis", "default", "Churn")),
        *(
            (f"a,{name},b", name)
            for name in ("Target Churn", "TARGET_FLAG", "isChurn", "SalePrice")
        ),
        ("a,default.payment.next.month,b", "default.payment.next.month"),
        ("a,loan_default,b", "loan_default"),
        ("diagnosis,cell count", "diagnosis"),
        ("default,balance,y", "y"),
        ("price,x,y,z", "price"),
        ("survived,class,alone", "survived"),
        ("class,price,days", "price"),
        ("Pclass,workclass,untargeted,income", "income"),
        ("age_at_diagnosis,prior_default,died", "died"),
    ],
)
def test_telling_words_count_wherever_the_column_stands(names, target):
    assert guess_targets(table_of(names.split(",")))[0] == target


def test_a_guess_is_called_a_guess(tmp_path, capsys):
    table_of(["a", "class", "b", "c"]).to_csv(tmp_path / "t.csv", index=False)
    words = ["train", str(tmp_path / "t.csv"), "--n-estimators", "1", "--json"]
    assert main(words) == 0
    assert capsys.readouterr().err == (
        "note: The target is a guess: 'class', ahead of 'c' and 'a'. "
        "Choose another under Edit, or with --target.\n"
    )
    assert main([*words, "--target", "class"]) == 0
    assert json.loads(capsys.readouterr().out)["notes"] == []


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("latest.csv", "holdout.csv"),
        ("contest.csv", "contestTest.csv"),
        ("adult.data", "adult.test"),
        ("blood_test_train.csv", "blood_test_test.csv"),
        ("TrainingSet.csv", "later.csv"),
        ("values.csv", "testset2.csv"),
        ("train/rows.csv", "test/rows.csv"),
    ],
)
def test_the_test_file_is_known_by_whole_words(train, test):
    paths = [Path(train), Path(test)]
    assert training_file_first(paths) == training_file_first(paths[::-1]) == paths


def test_names_that_say_nothing_keep_their_order():
    paths = [Path("latest.csv"), Path("earlier.csv")]
    assert training_file_first(paths) == paths
