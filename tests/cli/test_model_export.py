"""`gbviz export` and `gbviz train` write models for LightGBM and XGBoost."""

import shlex

import lightgbm
import pandas as pd
import pytest

import gbviz
from gbviz.cli import main
from tests.io.exporters.libraries import SUFFIXES, assert_close, library_answers
from tests.io.importers.cases import with_categories

FRAME, SCORE = with_categories()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(score=SCORE).to_csv("rows.csv", index=False)
    return tmp_path


def run(command):
    return main(shlex.split(command))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_train_and_export_write_the_model_that_the_project_holds(folder, suffix, capsys):
    flags = "rows.csv --target score --n-estimators 8"
    assert run(f"train {flags} --save p.gbviz --export a{suffix}") == 0
    assert run(f"export {flags} -o b{suffix}") == 0
    assert run(f"export p.gbviz --stage 3 -o c{suffix}") == 0
    gbviz.export_model("p.gbviz", f"d{suffix}")
    said = capsys.readouterr().err
    assert "stage 8 of 8" in said
    assert "stage 3 of 8" in said
    assert "note: Give it 'city' as pandas categories." in said
    rows = pd.read_csv("rows.csv", dtype={"city": "category"}).drop(columns="score")
    for name, stage in zip("abcd", (8, 8, 3, 8), strict=True):
        expected = gbviz.load_model("p.gbviz").predict(rows, stage)
        assert_close(library_answers(folder / f"{name}{suffix}", rows), expected, suffix)


def test_a_library_model_is_converted_and_a_missing_link_needs_raw(folder, capsys):
    fitted = lightgbm.LGBMRegressor(n_estimators=3, reg_sqrt=True, verbose=-1).fit(FRAME, SCORE)
    fitted.booster_.save_model("theirs.txt")
    assert run("export theirs.txt -o m.json") == 2
    assert "Add --raw" in capsys.readouterr().err
    assert run("export theirs.txt --data rows.csv --raw -o m.json") == 0
    expected = fitted.predict(FRAME, raw_score=True)
    assert_close(library_answers(folder / "m.json", FRAME), expected, ".json")


def test_missing_markers_are_passed_on(capsys):
    assert run("export rows.csv --target score --missing 0.1 --n-estimators 1 -o m.txt") == 0
    assert "NaN in the place of '0.1'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("export -o mine.json", "not a model that gbviz exported"),
        ("train --export mine.json", "not a model that gbviz exported"),
        ("export mine.json -o mine.json --force", "is an input"),
        ("train --export m.png", ".txt for LightGBM"),
        ("export --view tree -o m.json", "--view is for a figure"),
        ("export --row 0 -o m.txt", "--row is for a figure"),
        ("export --raw -o m.png", "--raw is for a model"),
        ("export --method adaboost --n-estimators 3 -o m.txt", "weighted median"),
    ],
)
def test_refusals_leave_the_folder_as_it_was(folder, command, reason, capsys):
    (folder / "mine.json").write_text("{}")
    assert run(command) == 2
    assert reason in capsys.readouterr().err
    assert sorted(file.name for file in folder.iterdir()) == ["mine.json", "rows.csv"]
    assert (folder / "mine.json").read_text() == "{}"
