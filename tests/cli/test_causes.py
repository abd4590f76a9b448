import numpy as np
import pytest

from gbviz.cli import main
from tests.explain.record.models import estimator, labels, rows, saved


@pytest.fixture
def export(tmp_path, capsys):
    X, signal, rng = rows(0, 800)
    price = np.exp(12 + labels("number", signal, rng) / 4)
    path = saved(estimator("xgboost", "number", missing=0.0).fit(X, np.log(price)), tmp_path)
    X.assign(price=price).to_csv(data := tmp_path / "rows.csv", index=False)

    def run(*flags, file=(path, "--data", data)):
        output = "--view", "tree", "-o", tmp_path / "tree.txt"
        main(["export", *map(str, (*file, *flags, *output))])
        return capsys.readouterr().err

    return run


def test_causes_are_found_unless_flags_name_them(export):
    assert "0 meant missing, and the target was log(price)" in export()
    told = export("--missing-value", "0", "--target-transform", "log")
    assert told.startswith("note: It is taken that in training, 0 meant missing")
    assert "The model was trained on these 800 rows" in told
    assert "but √price is about" in export("--target", "price", "--target-transform", "sqrt")
    assert "does not split these rows" in export("--accept-mismatch")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--class-order", "a", "b"], "name each class once"),
        (["--balanced"], "no classes to balance"),
        (["--log-offset"], "add --offset"),
        (["--offset", "a", "--log-offset"], "offset 'log(a)' is missing in row"),
        (["--offset", "nothing"], "nothing"),
        (["--missing-value", "nan"], "a finite number"),
    ],
)
def test_a_flag_that_cannot_apply_says_why(export, flags, words):
    assert words in export(*flags)


def test_a_table_takes_no_causes(export):
    assert "only for a finished model" in export("--missing-value", "0", file=["penguins"])


def test_an_export_says_that_blanks_must_be_filled(export, tmp_path, capsys):
    files = tmp_path / "model.json", "--data", tmp_path / "rows.csv", "-o", tmp_path / "out.json"
    main(["export", *map(str, files), "--fill-value", "-999", "--accept-mismatch"])
    assert "Give it -999 in the place of a missing number" in capsys.readouterr().err
