import json

import numpy as np
import pytest

import gbviz
from gbviz.cli import main
from tests.cli.test_train import printed
from tests.state.files.projects import policies

ROWS = policies()
COLUMNS = "--weight", "policies", "--offset", "log_years", "--n-estimators", 4


@pytest.fixture
def table(tmp_path):
    ROWS.to_csv(tmp_path / "policies.csv", index=False)
    return tmp_path / "policies.csv"


@pytest.mark.parametrize(
    ("target", "flag", "setting"),
    [
        ("claims", ("--loss", "poisson"), {"loss": "poisson"}),
        ("lapsed", ("--class-weight", "balanced"), {"class_weight": "balanced"}),
        ("lapsed", ("--class-weight", "yes=3,no=0.5"), {"class_weight": {"yes": 3, "no": 0.5}}),
    ],
)
def test_flags_train_what_python_trains(capsys, table, tmp_path, target, flag, setting):
    words = "--target", target, "--monotonic-cst", "age=-1,power=1", "--test-share", 0, *flag
    out = printed(capsys, table, *COLUMNS, *words, "--save", tmp_path / "p.gbviz")
    assert f"4 features, target {target}, weight policies, offset log_years" in out
    expected = gbviz.train(
        ROWS.drop(columns=target),
        ROWS[target],
        sample_weight="policies",
        offset="log_years",
        monotonic_cst={"age": -1, "power": 1},
        n_estimators=4,
        **setting,
    )
    saved = gbviz.load_model(tmp_path / "p.gbviz")
    np.testing.assert_array_equal(saved.predict_raw(ROWS), expected.predict_raw(ROWS))


def test_the_guessed_target_is_neither_of_them_and_a_project_takes_another_loss(
    capsys, table, tmp_path
):
    printed(capsys, table, *COLUMNS, "--save", tmp_path / "p.gbviz")
    report = json.loads(printed(capsys, tmp_path / "p.gbviz", "--loss", "poisson", "--json"))
    assert [report[key] for key in ("target", "task", "weight", "offset")] == [
        *("claims", "regression", "policies", "log_years")
    ]
    assert report["settings"]["loss"] == "poisson"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--weight log_years", "The weight 'log_years' is negative in row"),
        ("--weight region", "The weight 'region' is 'north' in row 0"),
        ("--weight nope", "For the weight, the table has no column 'nope'"),
        ("--weight age --ignore age", "--ignore cannot leave out 'age'"),
        ("--offset age --target region", "needs a number or two classes"),
        ("--offset age --method bagging", "needs gradient boosting"),
        ("--monotonic-cst age", "must be feature=number pairs"),
        ("--target claims --task regression --monotonic-cst agee=1", "'agee', which is not a"),
        ("--target lapsed --class-weight maybe=2", "the classes are 'no', 'yes'"),
        ("--target log_years --loss gamma", "needs targets above 0"),
    ],
)
def test_mistakes_are_named(capsys, table, words, message):
    assert main(["train", str(table), *words.split()]) == 2
    assert message in capsys.readouterr().err
