"""The manual's examples run, its links lead somewhere, and its lists are complete."""

import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest

import gbviz
from gbviz.cli import main
from gbviz.explain.audit import audit
from gbviz.explain.diversity import plan_diversity, run_diversity
from gbviz.explain.stability import bootstrap
from gbviz.explain.tuning import plan_sweep, run_sweep
from gbviz.gui.lessons.cues import CUES
from gbviz.gui.tabs import TABS
from gbviz.io.builtin import load_builtin
from gbviz.io.tables import read_file
from gbviz.model.settings import SPECS, Settings
from gbviz.state.lessons.facts import FACTS
from gbviz.state.lessons.lesson import read_lesson
from gbviz.training.refit import apply_edits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@each_page
def test_examples_run(page, tmp_path, monkeypatch, qapp):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    shown = []
    monkeypatch.setattr("gbviz.gui.app.open_window", shown.append)
    monkeypatch.setattr("gbviz.cli.window.open_window", shown.append)
    names = {"gbviz": gbviz}
    for code in blocks(page, "python"):
        exec(code, names)
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "gbviz":
            assert main(words) == 0, line
    assert all(opened.document.source.dataset.features for opened in shown)


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


DOCUMENTED = [
    *(getattr(gbviz, name) for name in gbviz.__all__ if name != "GbvizError"),
    *(read_file, load_builtin, audit, bootstrap, apply_edits),
    *(plan_sweep, run_sweep, plan_diversity, run_diversity),
]


@pytest.mark.parametrize("public", DOCUMENTED, ids=lambda public: public.__name__)
def test_help_gives_the_parameters_and_an_example_that_runs(public, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = inspect.getdoc(public)
    if inspect.isfunction(public):
        assert [
            name for name in inspect.signature(public).parameters if f"{name}: " not in text
        ] == []
    names = {**vars(inspect.getmodule(inspect.unwrap(public))), "gbviz": gbviz}
    example = doctest.DocTestParser().get_doctest(text, names, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_help_on_train_lists_every_setting():
    assert [name for name in SPECS if f"\n    {name}=" not in gbviz.train.__doc__] == []


def test_every_setting_is_listed_with_its_default_and_range():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name, spec in SPECS.items():
        assert f"| `{name}` | `{getattr(Settings(), name)!r}` | {spec.allowed} |" in text


def test_the_lesson_format_is_listed_and_its_example_reads(tmp_path):
    page = ROOT / "docs" / "teaching.md"
    words = set(re.findall(r"\w+", page.read_text(encoding="utf-8")))
    assert {*FACTS, *CUES, *(view for tab in TABS.values() for view in tab.views)} <= words
    (tmp_path / "lesson.toml").write_text(blocks(page, "toml")[0])
    assert read_lesson(tmp_path / "lesson.toml").steps[0].stage == "best"
