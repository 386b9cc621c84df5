"""The order in which the CPUs' chunks reached the file changes nothing."""
import os
import random

import perfdata as pd
import pytest
from harness import c2c, report, simulate, tool
from perfdata import Recording, save


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("command", [["script"], ["report", "--json"], ["report", "--stdio"]],
                         ids=" ".join)
def test_chunk_order(command, seed):
    rng = random.Random(seed)
    recording = Recording()
    cpus = pd.contended(recording, rng, 5000, remap_every=rng.choice([300, 1700]))
    outputs = set()
    for longest_chunk in (1, 40, 700, 5000):
        save(recording.file(pd.interleave(cpus, rng, longest_chunk)))
        outputs.add(c2c(*command).stdout)
    assert len(outputs) == 1
    assert "0x700040" in outputs.pop()


@pytest.mark.parametrize("engine", ["hardware", "timer"])
def test_the_report_is_the_same_on_one_cpu_as_on_several(engine):
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("the report uses a thread for each CPU, and there is only one")
    if engine == "timer":
        simulate("server", ticks=60000, threads=8)
    else:
        tool("synth", "--samples", 300000, "--output", "perf.data")
    for view in "--json", "--stdio":
        alone = c2c("report", view, preexec_fn=lambda: os.sched_setaffinity(0, [min(cpus)]))
        assert alone.stdout == c2c("report", view).stdout
    assert report()["findings"]
