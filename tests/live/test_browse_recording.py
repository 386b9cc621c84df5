"""The views of a real recording, whose code and source are at hand."""
import shutil
from pathlib import Path

import pytest
from harness import C2C, ROOT, build, c2c, report
from schema import validate_report
from screen import Screen


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_source_and_instructions(tmp_path):
    program = build(ROOT / "tests" / "programs" / "switched_contention.c", tmp_path)
    c2c("record", "--duration", "1", program)
    assert validate_report(report())["findings"][0]["verdict"] == "false-sharing"

    c2c("report", "--html", "report.html")
    assert "__atomic_fetch_add(tally" in Path("report.html").read_text()

    with Screen(C2C, "report", "-i", "-", stdin="perf.data") as screen:
        screen.wait_for_selection("tallies")
        screen.press("a")
        text = screen.wait_for("Instructions in switched_contention", "q back")
        source, instruction = (line for line in text.splitlines() if line.startswith("  =>"))
        assert "__atomic_fetch_add(tally" in source
        assert "add" in instruction
        screen.press("q", "q")
        screen.wait_for_exit(0)
