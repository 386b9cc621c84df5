"""What `c2c fix` says to wrong usage, and of recordings whose program is not at hand."""
import json

import pytest
from harness import DATA, c2c, simulate


@pytest.mark.parametrize("words, message", [
    (["--build", "make"], "needs the command to run"),
    (["--more-is-better", "true"], "needs --metric"),
    (["--metric", "(", "true"], "grep -E"),
    (["--metric", r"(\d+) ops", "true"], r"there is no \d"),
    (["-i", "other.data", "true"], "not both"),
    (["--budget", "soon", "true"], "--budget"),
])
def test_wrong_usage(words, message):
    assert message in c2c("fix", *words, status=2).stderr


@pytest.mark.parametrize("words, message", [
    ([], "perf.data"),
    (["--root", "missing"], "--root missing"),
    (["--root", DATA], "not inside"),
    (["--root", "/"], "no project"),
])
def test_bad_input(words, message):
    assert message in c2c("fix", *words, status=1).stderr


@pytest.mark.parametrize("version", [1, 2])
def test_without_the_source_there_is_advice_and_no_patch(version):
    result = json.loads(c2c("fix", "--json", "-i", DATA / f"format-{version}.data").stdout)
    assert (result["outcome"], result["patch"], result["speedup"]) == ("no-fix", None, None)
    assert {change["fate"] for change in result["changes"]} == {"advice-only"}


def test_a_thin_recording_is_not_called_clean():
    simulate("padded", ticks=10)
    assert json.loads(c2c("fix", "--json").stdout)["thin"]
    assert "no contention was found" not in c2c("fix").stdout.lower()
