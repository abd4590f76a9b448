import pytest

from gbviz.gui.tabs import TABS
from tests.gui.awkward import TABLES, awkward_source
from tests.gui.shaker import collected_faults, shake


@pytest.mark.parametrize("seed", [1, 2])
def test_random_actions_raise_nothing_and_show_the_models_numbers(qapp, seed):
    assert shake(200, seed) == []


def test_random_actions_on_other_libraries_models(qapp):
    assert shake(120, 1, imported=True) == []


@pytest.mark.parametrize("name", TABLES)
def test_every_tab_draws_awkward_data(open_window, name):
    window = open_window(awkward_source(name), n_estimators=4)
    with collected_faults() as faults:
        for method in ("gradient_boosting", "extra_trees"):
            document = window.session.document.with_setting("method", method)
            window.session.change(document.with_setting("n_estimators", 4), "")
            for tab in TABS:
                window.session.look(tab=tab)
                window.controller.settle()
                window.grab()
    assert faults == []
    assert window.session.is_current
    assert window.width() == 1366  # no name has pushed the window wider
