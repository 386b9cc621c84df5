"""c2c reads each form of file that the installed perf records."""
import shutil
import subprocess

import pytest
from harness import c2c, script

BUSY = ["sh", "-c", "i=0; while [ $i -lt 40000 ]; do i=$((i + 1)); done"]


def perf(*words, **options):
    return subprocess.run(["perf", *words], stdin=subprocess.DEVNULL, **options)


@pytest.mark.parametrize("flags", ["", "-g -z", "--threads", "--threads -z", "--call-graph dwarf",
                                   "-o -", "-z -o -"])
def test_the_same_samples_as_perf_script(flags):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    piped = "-o -" in flags
    with open("perf.data" if piped else "output", "wb") as output:
        done = perf("record", "-N", "-e", "cpu-clock:u", *flags.split(), "--", *BUSY,
                    stdout=output, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        pytest.skip(f"perf cannot record that here: {done.stderr.strip()[:200]}")

    printed = perf("script", "-i", "perf.data", "-G", "--ns", "-F", "tid,time", check=True,
                   capture_output=True, text=True).stdout
    theirs = [line.rstrip(": ").replace(".", "").split() for line in printed.splitlines()]
    samples = script()
    assert samples
    assert sorted([s["tid"], s["time_ns"]] for s in samples) == sorted(
        [int(tid), int(time)] for tid, time in theirs)
    assert {(s["event"], s["thread"]) for s in samples} == {("cpu-clock:u", "sh")}
    assert all(s["code"]["map"] for s in samples)
    assert "cut short" not in c2c("script").stderr
