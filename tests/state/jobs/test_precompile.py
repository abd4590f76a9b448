import subprocess
import sys

import pytest

from gbviz.state.jobs import kernel_calls, precompile
from gbviz.utils import compile_time


@pytest.fixture
def work(tmp_path, monkeypatch):
    """A package with one kernel in its cache, and a list of the work that is started for it."""
    started = []
    (tmp_path / "training" / "__pycache__").mkdir(parents=True)
    (tmp_path / "training" / "grower.py").write_text("depth = 1")
    (tmp_path / "training" / "__pycache__" / "grower.nbc").touch()
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(precompile, "_PACKAGE", tmp_path)
    monkeypatch.setattr(precompile, "_start_helper", lambda: started.append("helper"))
    monkeypatch.setattr(kernel_calls, "run_demo", lambda: started.append("demo"))
    return started


def test_the_set_up_compiles_once_and_says_so_in_a_line(work, capsys):
    precompile.compile_for_demo()
    precompile.compile_for_demo()
    assert work == ["helper", "demo"]
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("change", ["source", "lost file", "other cache"])
def test_it_compiles_again_if_the_cache_is_stale_or_cold(change, work, tmp_path, monkeypatch):
    precompile.compile_for_demo()
    if change == "source":
        (tmp_path / "training" / "grower.py").write_text("depth = 2")
    elif change == "lost file":
        (tmp_path / "training" / "__pycache__" / "grower.nbc").unlink()
    else:
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "elsewhere"))
    precompile.compile_for_demo()
    precompile.compile_for_demo()
    assert work.count("demo") == 2


def test_a_stamp_that_cannot_be_written_stops_nothing(work, tmp_path):
    (tmp_path / "__pycache__").touch()
    precompile.compile_for_demo()
    assert not precompile.is_stamped("demo")


def test_the_helper_starts_until_all_is_compiled(work):
    precompile.stamp("demo")
    precompile.start_precompiling()
    precompile.stamp("all")
    precompile.start_precompiling()
    assert work == ["helper"]


def test_a_window_that_has_to_compile_overrules_the_stamp(work, monkeypatch):
    precompile.stamp("all")
    monkeypatch.setattr(compile_time, "is_compiling", lambda: True)
    precompile.start_precompiling()
    assert work == ["helper"]


def test_looking_at_the_stamp_imports_no_numbers():
    program = (
        "import sys; from gbviz.state.jobs.precompile import is_stamped; is_stamped('demo')\n"
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
