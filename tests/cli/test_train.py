import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gbviz
from gbviz.cli import main
from gbviz.state.files.opening import open_file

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


def trained_on(capsys, tmp_path, content, *words):
    """The source that the flags led to."""
    (tmp_path / "t.csv").write_bytes(content)
    printed(capsys, tmp_path / "t.csv", "--n-estimators", 1, "--save", tmp_path / "p.gbviz", *words)
    return open_file(tmp_path / "p.gbviz").document.source


@pytest.mark.parametrize(
    ("content", "words", "column"),
    [
        (b"a;y\n1,234;1\n2,500;3\n", ["--decimal", ","], [1.234, 2.5]),
        (b"a;y\n1,234;1\n2,500;3\n", ["--decimal", "."], [1234, 2500]),
        ("a,y\n5,1\n7,3\n".encode("utf_32"), ["--encoding", "utf_32"], [5, 7]),
    ],
)
def test_an_unclear_file_names_the_flag_that_settles_it(capsys, tmp_path, content, words, column):
    source = trained_on(capsys, tmp_path, content, "--test-share", 0, *words)
    assert source.table["a"].tolist() == column
    assert main(["train", str(tmp_path / "t.csv")]) == 2
    assert capsys.readouterr().err.endswith(f" with {words[0]}.\n")


def test_flags_settle_dates_markers_and_columns(capsys, tmp_path):
    content = b"day:a:b:y\n01/02/1970:-200:1:1.5\n02/02/1970:4:2:3.5\n"
    words = ["--separator", ":", "--test-share", 0, "--missing", -200, "--ignore", "b"]
    data = trained_on(capsys, tmp_path, content, *words, "--day-first").dataset
    np.testing.assert_array_equal(data.X, [[31 * 86400, np.nan], [32 * 86400, 4]])
    notes = json.loads(printed(capsys, tmp_path / "t.csv", *words, "--json"))["notes"]
    assert notes[1].endswith("say which with --day-first or --no-day-first.")
    assert main(["train", str(tmp_path / "t.csv"), "--separator", ":", "--ignore", "c"]) == 2
    assert "not 'c'" in capsys.readouterr().err


def test_a_leak_is_noted(capsys, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 3)), columns=list("abc"))
    table.assign(y=2 * table["a"] - table["b"]).to_csv(tmp_path / "t.csv", index=False)
    words = ["--target", "y", "--n-estimators", 1, "--json"]
    report = json.loads(printed(capsys, tmp_path / "t.csv", *words))
    assert report["notes"] == ["y ≈ 2 × a − b: these look like a leak of the target."]
