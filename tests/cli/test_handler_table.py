"""A new event needs only a new row, and samples that have no row are shown."""
import itertools
import struct

import perfdata as pd
import pytest
from harness import c2c, report, tool
from schema import validate_report

NR_CPUS, NR_ROUNDS, REMAP_EVERY, CHUNK = 4, 3000, 700, 450
CHARGED_READ = 0x09
ENGINES = {"hardware": ["cpu/mem-loads/P"], "timer": ["timer/mem-loads/u"],
           "both": ["cpu/mem-loads/P", "timer/mem-loads/u"]}


def access(recording, event, time, where):
    if event["name"].startswith("cpu"):
        source = pd.HITM_LOAD if where["addr"] == 0x700000 else pd.L1_LOAD
        return recording.sample(event, time, data_src=source, **where)
    payload = struct.pack(recording.order + "BBBBHxxiQ", 1, CHARGED_READ, 255, 0, 8, 0, 0x401000)
    return recording.sample(event, time, encoded=recording.raw(payload), **where)


def make(recording, engine):
    """Returns the records of each CPU, and what a row for page faults should see."""
    events = [recording.event(name) if name.startswith("cpu")
              else recording.event(name, pd.BASIC | pd.ADDR | pd.RAW, type=1)
              for name in ENGINES[engine]]
    faults = recording.event("page-faults:u", pd.BASIC | pd.ADDR, type=1, config=2)
    cpus = [[recording.comm(b"app", 1)], [], [], []]
    expected = []
    for number in range(NR_ROUNDS):
        time, cpu = 100 + 10 * number, number % NR_CPUS
        name = f"data{number // REMAP_EVERY}"
        if number % REMAP_EVERY == 0:
            cpus[-1].append(recording.mmap("/" + name, 0x700000, time - 1))
        where = {"cpu": cpu, "addr": 0x700000 + number % 50 * 1024}
        cpus[cpu] += [access(recording, event, time, where) for event in events]
        cpus[cpu].append(recording.sample(faults, time + 1, **where))
        expected.append(f"{time + 1} app {name}")
    return cpus, expected


def in_chunks(cpus):
    chunks = [[records[at:at + CHUNK] for at in range(0, len(records), CHUNK)] for records in cpus]
    return [record for turn in itertools.zip_longest(*chunks, fillvalue=[])
            for chunk in turn for record in chunk]


FORMS = {
    "file": lambda recording, cpus: pd.save(recording.file(in_chunks(cpus))),
    "pipe": lambda recording, cpus: pd.save(recording.pipe(in_chunks(cpus))),
    "compressed": lambda recording, cpus: pd.save(
        recording.file(recording.compress(in_chunks(cpus)))),
    "directory": lambda recording, cpus: recording.directory("perf.data", [], cpus),
}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("engine", ENGINES)
def test_a_new_row_sees_every_sample_resolved_and_in_order(engine, form, order):
    recording = pd.Recording(order)
    cpus, expected = make(recording, engine)
    FORMS[form](recording, cpus)
    assert tool("extra_row", "perf.data", "page-faults").splitlines() == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_samples_without_a_row_are_shown(engine):
    recording = pd.Recording()
    FORMS["file"](recording, make(recording, engine)[0])
    assert validate_report(report())["totals"]["unmatched"] == NR_ROUNDS
    assert report("--cpu", "1")["totals"]["unmatched"] == NR_ROUNDS / NR_CPUS
    assert "3000 of page-faults:u" in " ".join(c2c("report", "--stdio").stdout.split())
    assert "3000 of page-faults:u" in c2c("mem", "report").stderr
