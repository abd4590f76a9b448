"""Tests need no display, and Qt objects are only ever collected on the main thread."""

import gc
import os

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture(autouse=True, scope="session")
def _own_home(tmp_path_factory):
    """Keep preferences and recovery files away from the user's."""
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture(autouse=True)
def _collect_on_the_main_thread():
    gc.disable()
    yield
    gc.collect(0)
