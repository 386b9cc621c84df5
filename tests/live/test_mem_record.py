"""`c2c mem record` with the timer engine, and its report."""
import csv

from harness import ROOT, build, c2c
from recorded import require_timer


def test_timer_recording_shows_objects_but_no_levels(tmp_path):
    require_timer()
    program = build(ROOT / "tests" / "programs" / "two_counters.c", tmp_path)
    c2c("mem", "record", "--engine", "timer", program)
    text = c2c("mem", "report").stdout
    assert "inferred from timer ticks" in text and "Stores by data object" in text
    assert "by memory level" not in text and "p50" not in text

    rows = csv.DictReader(c2c("mem", "report", "-x,", "-t", "store", "-s", "sym,object")
                          .stdout.splitlines())
    shares = {(row["Symbol"], row["Data"].split(" (")[0]): float(row["CPU time"]) for row in rows}
    assert shares["[.] main", "counter"] > 10
    assert shares["[.] main", "heap block, from main"] > 10
    assert "needs hardware" in c2c("mem", "report", "-s", "mem", status=1).stderr
