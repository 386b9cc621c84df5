"""What c2c's writer makes, read back by c2c and by perf."""
import random
import shutil
import subprocess

import perfdata as pd
import pytest
from harness import BUILD, c2c
from perfdata import Recording, save

COUNT = 2000
FORMS = [(level, ending) for level in (0, 3) for ending in ("finish", "abandon", "pipe")]


def rewrite(level, ending):
    recording = Recording()
    cpus = pd.contended(recording, random.Random(1), COUNT)
    recording.add_tracepoint_format("sched", "moved", 300, [("int to_cpu", 8, 4, 1)])
    moved = recording.event("sched:moved", pd.BASIC | pd.RAW, type=2, config=300)
    cpus[0].append(recording.sample(moved, 99999,
                                    encoded=recording.raw(recording.pack("HxxIi", 300, 10, 3))))
    records = cpus[0] + cpus[1] + [recording.record(pd.FINISHED_ROUND)] + cpus[2] + cpus[3]
    command = [BUILD / "tests/tools/rewrite_recording", save(recording.file(records), "in.data")]
    if ending == "pipe":
        save(subprocess.check_output([*command, "-", str(level), "finish"]))
    else:
        subprocess.run([*command, "perf.data", str(level), ending], check=True)


@pytest.mark.parametrize("level, ending", FORMS)
def test_c2c_reads_back_the_same(level, ending):
    rewrite(level, ending)
    copy = c2c("script")
    assert copy.stdout == c2c("script", "-i", "in.data").stdout
    assert "to_cpu=3" in copy.stdout
    assert ("stopped before it finished" in copy.stderr) == (ending == "abandon")


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
@pytest.mark.parametrize("level, ending", FORMS)
def test_perf_reads_it(level, ending):
    def perf(*words):
        source = "-" if ending == "pipe" else "perf.data"
        with open("perf.data", "rb") as file:
            return subprocess.check_output(["perf", *words, "-i", source],
                                           input=file.read()).decode()

    rewrite(level, ending)
    events = perf("script", "-F", "event").split()
    assert len(events) == COUNT + 1
    assert set(events) == {"cpu/mem-loads,ldlat=30/P:", "cpu/mem-stores/P:", "sched:moved:"}
    assert "of event 'cpu/mem-stores/P'" in perf("report", "--stdio")
