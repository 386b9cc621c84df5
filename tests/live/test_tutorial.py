"""The pages of the manual that a newcomer follows command by command."""
import shutil

import pytest
from harness import ROOT
from pages import follow
from rivals import needs_two_cpus

pytestmark = needs_two_cpus

DOCS = ROOT / "docs"


def test_the_tutorial_can_be_followed():
    shutil.copy(DOCS / "examples/logstats.c", ".")
    assert follow((DOCS / "tutorial.md").read_text()) >= 7


@pytest.mark.parametrize("language, compiler, example", [
    ("Go", "go", "counters_test.go"), ("Java", "javac", "Ring.java"),
    ("Fortran", "gfortran", "tally.f90")])
def test_the_page_on_languages_can_be_followed(language, compiler, example, go_cache):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    shutil.copy(DOCS / "examples" / example, ".")
    section = (DOCS / "languages.md").read_text().split(f"\n## {language}\n")[1].split("\n## ")[0]
    assert follow(section) >= 3
