import json
from pathlib import Path

import pandas as pd
import pytest

import gbviz
from gbviz.cli import main

REFERENCE = pd.read_csv(Path(__file__).parents[1] / "reference" / "demo_predictions.csv")


def printed(capsys, *words):
    assert main(["train", *map(str, words)]) == 0
    return capsys.readouterr().out


def test_the_demo_with_its_trace(capsys):
    lines = [" ".join(line.split()) for line in printed(capsys, "--trace", 0).splitlines()]
    assert "Accuracy within 15% 0.9500 0.8250" in lines
    assert "Training row 0: actual 0.4840, start at 0.3493" in lines
    assert "0 0.0462 -0.0023 0.3470 moved away" in lines
    assert lines[-1].split()[::3][:2] == ["199", "0.4746"]


def test_json_has_every_digit(capsys):
    report = json.loads(printed(capsys, "--json", "--trace", 0, "--within", 10))
    assert (report["train"]["accuracy"], report["test"]["accuracy"]) == (0.895, 0.675)
    assert report["trace"][-1]["prediction"] == pytest.approx(REFERENCE.prediction[0], abs=1e-12)


def test_a_file_with_a_test_file_matched_by_name_and_a_saved_project(capsys, tmp_path):
    table = pd.DataFrame(
        {"price": [1.5, 2.5, 7.5, 9.5], "size": [3, 4, 8, 20], "kind": list("abab")}
    )
    table.to_csv(tmp_path / "a.csv", index=False)
    table.iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    words = [
        tmp_path / "a.csv",
        "--test",
        tmp_path / "b.csv",
        "--target",
        "price",
        "--n-estimators",
        9,
    ]
    report = json.loads(printed(capsys, *words, "--json", "--save", tmp_path / "p.gbviz"))
    assert report["train"] == report["test"]
    expected = gbviz.train(table[["size", "kind"]], table.price, n_estimators=9).predict(table)
    assert list(gbviz.load_model(tmp_path / "p.gbviz").predict(table)) == list(expected)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "nowhere.csv"], "nowhere.csv"),
        (["train", "--max-depth", "0"], "max_depth"),
        (["train", "--trace", "200"], "0 to 199"),
        (["train", "diabetes", "--target", "nope"], "nope"),
        (["train", "diabetes", "--test-share", "1.5"], "share"),
        (["train", "--method", "bagging", "--learning-rate", "0.3"], "does not apply"),
        (["train", "--bogus"], "--bogus"),
    ],
)
def test_a_mistake_is_one_line_and_exit_code_2(capsys, words, cause):
    assert main(words) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error
