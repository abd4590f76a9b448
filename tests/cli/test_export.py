import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from gbviz.cli import main
from gbviz.gui import theme
from gbviz.gui.tabs import TABS
from gbviz.io.builtin import load_builtin


@pytest.fixture
def export(qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = qapp.topLevelWidgets()
    yield lambda line: main(["export", *line.split()])
    assert not [each for each in qapp.topLevelWidgets() if each not in before]
    if theme.colors is not theme.LIGHT:
        theme.apply(theme.LIGHT)


def text_of(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_it_needs_no_display_and_says_nothing(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    code = "import sys; from gbviz.cli import main; sys.exit(main())"
    flags = ["--size", "1200x700", "--theme", "dark", "-o", tmp_path / "w.png"]
    command = [sys.executable, "-c", code, "export", *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    with Image.open(tmp_path / "w.png") as image:
        assert image.size == (2400, 1400)
        assert image.getpixel((0, 0)) == tuple(theme.rgb(theme.DARK.window))


def test_the_figure_shows_the_stage_row_and_node(export):
    assert export("--view stepper --stage 31 --row 0 -o s.svg") == 0
    assert "0.3992 − 0.05 × (−0.0257) = 0.4004" in text_of("s.svg")
    assert text_of("s.svg").count("training row 0") == 1
    assert export("--view tree --stage 31 --node 1 -o t.svg") == 0
    train, test = map(sum, np.split(load_builtin("demo").dataset.X[:, 0] <= -0.4858, [200]))
    assert f"{train} + {test} test rows highlighted: tree 30, node 1" in text_of("t.svg")
    assert export("--tab fit --row 203 --n-estimators 4 -o w.svg") == 0
    assert "a slice through test row 3" in text_of("w.svg")


@pytest.mark.parametrize("view", [name for tab in TABS.values() for name in tab.views])
def test_every_view_is_drawn_or_said_to_be_empty(export, capsys, view):
    status = export(f"--view {view} --n-estimators 5 --size 700x500 --scale 1 -o v.png")
    if status:
        assert capsys.readouterr().err.startswith(f"gbviz: The {view} view is empty. ")
    else:
        with Image.open("v.png") as image:
            assert image.size == (700, 500)
            assert len(image.getcolors(10**6)) > 20


def test_cues_choose_what_a_view_shows_and_buttons_stay_out(export):
    assert export("--view dependence --cue pair x1 x3 --n-estimators 5 -o d.svg") == 0
    assert "dots: rows" in text_of("d.svg")
    assert export("--view tuning -o t.svg") == 0
    assert "Best: depth" in text_of("t.svg")
    assert not any(control in text_of("t.svg") for control in ("Load", "Heat map", "up to"))


def test_table_flags_apply(export, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{n},{n % 3},{n}.5\n" for n in range(30)))
    assert export("t.csv --ignore a --n-estimators 1 --view tree -o r.txt") == 0
    assert "\nif b ≤" in (tmp_path / "r.txt").read_text("utf-8")


def test_a_gif_includes_both_ends(export):
    assert export("sine --view fit --stages 0:5:2 --fps 5 --size 500x400 -o f.gif") == 0
    with Image.open("f.gif") as image:
        assert (image.n_frames, image.size, image.info["duration"]) == (4, (500, 400), 200)


def test_a_project_keeps_its_settings_unless_a_flag_overrules_them(export, tmp_path):
    assert main(["train", "--max-depth", "1", "--n-estimators", "7", "--save", "p.gbviz"]) == 0
    assert export("p.gbviz --view tree --learning-rate 0.5 -o t.txt") == 0
    rules = (tmp_path / "t.txt").read_text(encoding="utf-8")
    assert rules.startswith("# Tree 6: adds −0.5 ×")
    assert rules.count("if ") == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--view forest -o a.png", "invalid choice: 'forest'"),
        ("--stage 4 -o a.png", "The stage must be from 0 to 3, not 4."),
        ("--row 240 -o a.png", "The row must be from 0 to 239, not 240."),
        ("--node 7 -o a.png", "The node must be from 0 to 6, not 7."),
        ("--stage 0 --node 0 -o a.png", "no node"),
        ("--stages 0:9 -o a.gif", "within 0 to 3"),
        ("--stages 0:3:0 -o a.gif", "1 at least"),
        ("--stages 0:3 -o a.png", "--stages is for a GIF."),
        ("--fps nan -o a.gif", "--fps must be"),
        ("--size big -o a.png", "800x600"),
        ("--size 10x10 -o a.png", "at least"),
        ("--size 4000x4000 -o a.png", "pixels at most"),
        ("--scale 0 -o a.png", "The scale must be"),
        ("--view tree --tab fit -o a.png", "--tab is for --view window."),
        ("--view tree --stage 0 -o a.txt", "no tree at stage 0"),
        ("--view candidates --stage 0 -o a.png", "The candidates view is empty."),
        (
            "--view fit --cue sweep -o a.png",
            "no cue 'sweep'; it has model_only, beat, fan, zoom_out.",
        ),
        ("--view dependence --cue pair x0 -o a.png", "takes 2 arguments, not 1."),
        ("--view dependence --cue feature age -o a.png", "no feature 'age'"),
        ("-o a.jpg", "must end in"),
        ("-o gone/a.png", "Cannot write gone/a.png"),
        ("a.txt --view tree -o a.txt", "is an input"),
        ("absent.csv -o a.png", "absent.csv"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(export, capsys, tmp_path, flags, cause):
    assert export(f"{flags} --n-estimators 3") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())
