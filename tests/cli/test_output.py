"""What the commands may write over, and what they print to."""

import os
import shutil
import subprocess
import sys

import pytest

from gbviz.cli import main
from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.source import Source
from gbviz.state.document import Document
from gbviz.state.files.project import load_project, save_project
from gbviz.state.jobs import job
from tests.places import FAULTS
from tests.state.files.projects import full_project, shops


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("rows.csv", "test.csv", "rows.txt"):
        shops().to_csv(name, index=False)
    shutil.copy(FAULTS / "lightgbm_continued.txt", "model.txt")
    save_project("pins.gbviz", *full_project())
    save_project("plain.gbviz", Document(load_builtin("demo")))
    save_project("pasted.gbviz", Document(Source.from_table("Pasted table", shops(), "sales")))
    (tmp_path / "notes.gbviz").write_text("notes")
    (tmp_path / "notes.png").write_text("notes")
    (tmp_path / "link.gbviz").symlink_to("rows.csv")
    (tmp_path / "link.png").hardlink_to("rows.csv")
    return tmp_path


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "train rows.csv --save rows.csv",
        "train rows.csv --save link.gbviz",
        "train link.gbviz --save ./rows.csv",
        "train rows.csv --test test.csv --save test.csv",
        "train plain.gbviz --save plain.gbviz",
        "export rows.csv -o link.png",
        "export model.txt --view tree -o model.txt",
        "export model.txt --data rows.txt --view tree -o rows.txt",
    ],
)
def test_not_even_force_replaces_an_input(folder, capsys, command):
    before = contents(folder)
    assert main([*command.split(), "--force"]) == 2
    assert "is an input" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("train --save test.csv", "is not a project"),
        ("train --save notes.gbviz", "is not a project"),
        ("train --save pins.gbviz", "is a project with pinned runs and edits"),
        ("train --save pasted.gbviz", "is a project with pasted or painted data"),
        ("export --view tree -o model.txt", "is not a tree's rules"),
        ("export --view tree -o notes.png", "is not a PNG"),
    ],
)
def test_other_work_is_replaced_only_by_force(folder, capsys, command, reason):
    words, before = [*command.split(), "--n-estimators", "2"], contents(folder)
    assert main(words) == 2
    message = capsys.readouterr().err
    assert reason in message and "--force" in message
    assert contents(folder) == before
    assert main([*words, "--force"]) == 0
    assert contents(folder) != before


@pytest.mark.parametrize(
    "command",
    ["train rows.csv --save out"]
    + [f"export --view tree -o out.{kind}" for kind in ("png", "svg", "pdf", "gif", "txt")],
)
def test_a_command_can_be_repeated(folder, command):
    name = command.split()[-1]
    (folder / name).touch()  # as `mktemp` leaves it
    assert main([*command.split(), "--n-estimators", "2"]) == 0
    first = (folder / name).read_bytes()
    assert main([*command.split(), "--n-estimators", "3"]) == 0
    assert (folder / name).read_bytes() != first


def test_a_retrained_project_takes_no_other_table_along(capsys):
    assert main(["train", "pins.gbviz", "--save", "new.gbviz"]) == 0
    assert "Not saved: 1 pinned run on other data." in capsys.readouterr().err
    assert [pin.name for pin in load_project("new.gbviz")[0].pins] == ["plain", "towns"]


def test_a_name_outside_the_code_page_is_printed():
    shops().rename(columns={"sales": "wartość"}).to_csv("rows.csv", index=False)
    program = "import sys; from gbviz.cli import main; sys.exit(main())"
    environment = os.environ | {
        "PYTHONIOENCODING": "cp1252",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    command = [sys.executable, "-c", program, "train", "rows.csv", "--n-estimators", "2"]
    done = subprocess.run(command, capture_output=True, env=environment, check=True)
    assert rb"target warto\u015b\u0107" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lowers single threads")
def test_an_export_keeps_its_priority_and_a_window_does_not(monkeypatch):
    lowered = []
    monkeypatch.setattr(os, "nice", lowered.append)
    assert main(["export", "-o", "out.png", "--n-estimators", "2"]) == 0
    assert not lowered
    on_screen = job.Jobs()
    on_screen.new().start(lambda _: None, id)
    on_screen.close()
    assert lowered
