import os
from pathlib import Path

import pytest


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
