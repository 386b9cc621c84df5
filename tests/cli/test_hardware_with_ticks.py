"""A hardware engine's recording also holds ticks and probes, which must never pass for its own."""
import struct

import perfdata as pd
import pytest
from harness import c2c, report
from schema import validate_report

MOVED_LINE, STORED_LINE = 0x700040, 0x700400
WRITE_CHARGED = 0x0A


def tick_and_probe(recording, events, time, thread, line):
    """A store to the thread's own word, during whose probe the other thread's word changes."""
    who = {"tid": 10 + thread, "cpu": thread}
    access = struct.pack("<BBBBHxxiQ", 1, WRITE_CHARGED, 255, 0, 8, 0, 0x402000 + line % 0x1000)
    probe = struct.pack("<BBBBII4QBB", 1, 8, 8, 0, 6000, 30000, 0xFF << 8 * (1 - thread), 0,
                        0xFF << 8 * thread, 0, 0, 0)
    period = {pd.PERIOD: recording.words(10**6)}
    return [recording.sample(events[0], time, addr=line + 8 * thread,
                             encoded=recording.raw(access) | period, **who),
            recording.sample(events[1], time, addr=line, encoded=recording.raw(probe), **who)]


def write(path, with_ticks, ticks_on=(MOVED_LINE, STORED_LINE), stray_transfers=0):
    """The hardware reports the loads of one line, and nothing of a line that is only stored to."""
    recording = pd.Recording()
    loads = recording.event("cpu/mem-loads,ldlat=30/P")
    events = [recording.event(name, pd.BASIC | pd.ADDR | pd.RAW, type=1)
              for name in ("timer/mem-stores/u", "c2c/probe/") if with_ticks]
    records = [recording.mmap("//anon", 0x700000, 1)]
    for number in range(400):
        time, thread = 10**6 + number * 500_000, number % 2
        records.append(recording.sample(
            loads, time, tid=10 + thread, cpu=thread, addr=MOVED_LINE + 8 * thread, weight=90,
            data_src=pd.L1_STORE if number % 4 > 1 else pd.HITM_LOAD))
        if with_ticks:
            line = ticks_on[number % 4 // 2]
            records += tick_and_probe(recording, events, time + 1, thread, line)
    records += [recording.sample(loads, time + 10 + number, tid=10 + number % 2, cpu=number % 2,
                                 addr=STORED_LINE + 8 * (number % 2), weight=90, ip=0x403000,
                                 data_src=pd.HITM_LOAD) for number in range(stray_transfers)]
    return pd.save(recording.file(records), path)


@pytest.fixture
def files():
    return write("plain.data", False), write("both.data", True)


def test_probes_add_what_the_hardware_did_not_report(files):
    plain, both = (validate_report(report("-i", path)) for path in files)
    assert [(f["verdict"], f["metric"], int(f["lines"][0]["address"], 16))
            for f in both["findings"]] == [("false-sharing", "transfer-cycles", MOVED_LINE),
                                           ("false-sharing", "cpu-time", STORED_LINE)]
    assert both["findings"][1]["lines"][0]["local_hitm"] == 0
    assert both["totals"] == plain["totals"] | {"ticks": 400, "probes": 400, "probes_changed": 400}


def test_a_trace_of_transfers_does_not_hide_what_the_ticks_show_to_be_large():
    path = write("both.data", True, ticks_on=(STORED_LINE, STORED_LINE), stray_transfers=6)
    assert [f["share"] for f in report("-i", path)["findings"] if f["metric"] == "cpu-time"] == [1]


def test_perfs_tables_count_only_the_hardwares_samples(files):
    plain, both = (c2c("report", "-i", path, "-g").stdout for path in files)
    assert "which are not HITMs" in " ".join(both.split())
    tables = both[both.index("\n====="):].splitlines()
    expected = plain[plain.index("\n====="):].splitlines()
    assert [row for row in tables if "timer/" not in row] == expected


def test_the_memory_profile_is_the_hardwares(files):
    plain, both = (c2c("mem", "report", "-i", path).stdout for path in files)
    assert both.replace("both.data", "plain.data") == plain
