"""The order in which the CPUs' chunks reached the file changes nothing."""
import json
import os
import random
import subprocess

import perfdata as pd
import pytest
from harness import C2C, c2c, report, simulate, tool
from perfdata import Recording, save

UNTHROTTLE = 6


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


def mostly_private(recording, count, map_at):
    """The records of each CPU. Half of the private lines are mapped only from some time on."""
    rng = random.Random(1)
    cpus = pd.contended(recording, rng, 0)
    cpus[3].append(recording.mmap("//anon", 0x900000, map_at))
    timed = [[(3 if cpu < 3 else map_at, record) for record in records]
             for cpu, records in enumerate(cpus)]
    for time in range(1000, 1000 + count):
        cpu, is_hot = rng.randrange(4), rng.random() < 0.1
        address = 0x700040 if is_hot else rng.choice([0x700800, 0x900800])
        timed[cpu].append((time, recording.sample(
            recording.events[0], time, tid=10 + cpu, cpu=cpu, ip=0x401000, addr=address,
            weight=50, data_src=pd.HITM_LOAD if is_hot else pd.L1_LOAD)))
    return [[record for _, record in sorted(records)] for records in timed]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("map_at", [5, 35000])
def test_samples_count_the_same_in_batches_as_one_by_one(order, map_at):
    """A block that has another kind of record is in no batch."""
    recording = Recording(order)
    records = pd.interleave(mostly_private(recording, 80000, map_at), random.Random(2), 700)
    views = [["--stdio"], ["--stdio", "--cpu", "1"], ["--json"]]
    save(recording.file(records))
    in_batches = [c2c("report", *words).stdout for words in views]
    for at in range(len(records), 0, -400):
        records.insert(at, recording.sideband(UNTHROTTLE, bytes(24), 0))
    save(recording.file(records))
    assert [c2c("report", *words).stdout for words in views] == in_batches
    assert "0x700040" in in_batches[0]


def private_loads(recording, times):
    loads = recording.event("cpu/mem-loads/P")
    return [recording.sample(loads, time, addr=0x700000, data_src=pd.L1_LOAD) for time in times]


def test_a_sample_without_a_time_does_not_move_the_start():
    recording = Recording()
    save(recording.file(private_loads(recording, [1000, 2000, 0, 3000, 4000])))
    assert report()["duration_ns"] == 3000


def test_what_follows_the_damage_in_a_long_run_of_samples_is_not_read():
    recording = Recording()
    save(recording.file(private_loads(recording, range(1, 20000)), killed=True))
    os.truncate("perf.data", 2 << 30)
    with subprocess.Popen([C2C, "report", "--json"], stdout=subprocess.PIPE) as reader:
        document = json.load(reader.stdout)
        peak_kib = os.wait4(reader.pid, 0)[2].ru_maxrss
    assert document["totals"]["samples"] == 19999 and peak_kib < 1 << 20
