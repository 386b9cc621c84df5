"""The check that keeps views from resolving and aggregating."""
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def check(folder, code):
    for part in (".ci", "common/resolve", "common/decode", "common/event", "common/base"):
        shutil.copytree(ROOT / part, part)
    Path("mem").mkdir()
    view = Path("c2c/view", folder, "new.c")
    view.parent.mkdir(parents=True)
    view.write_text(code + "\n")
    return subprocess.run([".ci/check-includes"], capture_output=True, text=True)


@pytest.mark.parametrize("code", [
    '#include "common/resolve/machine.h"', '#include "c2c/analysis/lookup/lookup.h"',
    "name = symbol__name(site->place.symbol);", "decoder = decoder__new(arch);",
    "vec__for_each(access, &line->line->accesses)", "vec__for_each(line, &report->lines)"])
def test_a_view_that_resolves_or_aggregates_is_named(code):
    done = check("text", code)
    assert done.returncode == 1 and "c2c/view/text/new.c:1" in done.stdout


@pytest.mark.parametrize("folder, code", [
    ("listing", "name = symbol__name(site->place.symbol);"),
    ("text", "vec__for_each(access, &field->accesses)")])
def test_listings_may_resolve_and_views_may_read_the_findings(folder, code):
    assert check(folder, code).returncode == 0
