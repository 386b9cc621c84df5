import os
import signal
from pathlib import Path

import pytest


def pytest_configure():
    """A background job or nohup ignores these, and the programs under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test starts in an empty folder that is also its home, and so its build-ID cache."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_recordings():
    """Other people's perf.data files, which the project cannot ship."""
    folder = os.environ.get("C2C_RECORDINGS")
    if not folder:
        pytest.skip("C2C_RECORDINGS does not name a folder of real perf.data files")
    return Path(folder)


@pytest.fixture
def go_cache(tmp_path_factory, monkeypatch):
    """One build cache for the whole run, since Go compiles its standard library into it."""
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
