"""In `make -j setup GOAL`, no work starts before the packages are installed."""
import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT

FRAGMENTS = [*ROOT.glob("c2c/dist/*.mk"), *ROOT.glob("tests/**/*.mk")]
RULES = "".join(path.read_text() for path in [ROOT / "Makefile", *FRAGMENTS])
ALL_GOALS = set(" ".join(re.findall(r"^\.PHONY:(.*)", RULES, re.MULTILINE)).split())
NEED_NO_PACKAGE = {"setup", "help", "clean", "dist", "uninstall"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy of the sources in which installing packages fails."""
    folder = tmp_path_factory.mktemp("sources")
    shutil.copy(ROOT / "Makefile", folder)
    for name in ["c2c", "mem", "common", "tests", "docs"]:
        shutil.copytree(ROOT / name, folder / name)
    (folder / "c2c/dist/install-packages").write_text("#!/bin/sh\nexit 1\n")
    return folder


@pytest.mark.parametrize("goal", sorted(ALL_GOALS - NEED_NO_PACKAGE))
def test_goal_waits_for_setup(sources, goal):
    # With -k, make still runs every recipe that does not wait for the failed one.
    done = subprocess.run(["make", "-k", "--trace", "setup", goal], cwd=sources, text=True,
                          capture_output=True, env={"PATH": os.environ["PATH"]})
    started = re.findall(r"^\S+:\d+: (?:update )?target '(.*?)'", done.stdout, re.MULTILINE)
    assert started == ["setup"]
