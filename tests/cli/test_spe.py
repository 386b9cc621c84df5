"""Arm SPE recordings, put together from the packet formats of the architecture."""
import shutil
import struct
import subprocess

import perfdata as pd
import pytest
from harness import c2c, report, script
from perfdata import Recording, save

NEOVERSE_N1, AMPERE_ONE, HIP12, UNKNOWN_CPU = 0x410FD0C0, 0xC00FAC40, 0x480FD060, 0x410FD8E0
PMU_TYPE = 8
LOAD, STORE, ATOMIC = 0x00, 0x01, 0x06
NON_SECURE = 1 << 63
SWITCH_OUT = 1 << 13


def operation(ticks, kind=LOAD, pc=0x401000, vaddr=0x700000, source=0, events=0, more=b""):
    packets = struct.pack("<BQBBBIBHBHBQ", 0xB0, pc | NON_SECURE, 0x49, kind, 0x62, events, 0x99, 7,
                          0x98, 120,
                          0xB2, vaddr)
    ending = b"\x01" if ticks is None else struct.pack("<BQ", 0x71, ticks)
    return packets + struct.pack("<BH", 0x53, source) + more + ending


class Trace(Recording):
    def __init__(self, midrs=(NEOVERSE_N1, NEOVERSE_N1), version=2, order="<"):
        super().__init__(order)
        self.event("arm_spe_0/load_filter=1/", pd.BASIC, type=PMU_TYPE)
        self.event("dummy:u", pd.BASIC, type=1, config=9)
        self.features[pd.F_ARCH] = self.string("aarch64")
        if version == 1:
            self.features[pd.F_CPUID] = self.string(f"{midrs[0]:#018x}")
            info = [PMU_TYPE, 1]
        else:
            info = [2, 4, PMU_TYPE, len(midrs)]
            for cpu, midr in enumerate(midrs):
                info += [0x1010101010101010, cpu, 5, midr, PMU_TYPE, 256, 0, 0xABC]
        self.start = [self.time_conv(),
                      self.record(pd.AUXTRACE_INFO, self.pack("II", 4, 0) + self.words(*info)),
                      self.comm(b"app", 1), self.comm(b"worker", 1, tid=11),
                      self.mmap("/first", 0x700000, 2)]

    def time_conv(self, shift=0, mult=1, zero=0, more=b""):
        return self.record(pd.TIME_CONV, self.words(shift, mult, zero) + more)

    def aux(self, *operations, cpu=0, tid=-1):
        data = pd.padded(b"".join(operations))
        return self.record(pd.AUXTRACE,
                           self.pack("QQQIiiI", len(data), 0, 0, max(cpu, 0), tid, cpu, 0)) + data

    def switch_in(self, time, tid, cpu=0):
        return self.sideband(pd.SWITCH, b"", time, tid=tid, cpu=cpu)

    def save(self, *records):
        return save(self.file(self.start + list(records)))

    def samples(self, *records):
        return script("-i", self.save(*records))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version", [1, 2])
def test_a_record_becomes_an_ordinary_sample(version, order):
    trace = Trace(version=version, order=order)
    physical = struct.pack("<BQ", 0xB3, NON_SECURE | 0x9008)
    tagged = 0x5A00000000700008
    sample, = trace.samples(trace.switch_in(5, 11, cpu=1),
                            trace.aux(operation(50, vaddr=tagged, source=9, more=physical), cpu=1))
    assert (sample["event"], sample["time_ns"], sample["cpu"]) == ("arm_spe_0/load_filter=1/", 50,
                                                                   1)
    assert (sample["thread"], sample["pid"], sample["tid"]) == ("worker", 10, 11)
    assert (sample["code"]["address"], sample["data"]["address"]) == ("0x401000", "0x700008")
    assert (sample["data"]["map"], sample["physical_address"], sample["latency"]) == ("/first",
                                                                                      "0x9008", 120)
    assert sample["data_source"]["transfer"] == "local-peer"


@pytest.mark.parametrize("midr, fields, expected", [
    (NEOVERSE_N1, {"source": 0x0},
     {"op": "load", "level": "L1", "transfer": None, "locked": False}),
    (NEOVERSE_N1, {"source": 0xB}, {"level": "L3", "transfer": None}),
    (NEOVERSE_N1, {"source": 0xC}, {"level": "L3", "transfer": "local-peer"}),
    (NEOVERSE_N1, {"source": 0xD}, {"remote": True, "transfer": "remote-peer"}),
    (NEOVERSE_N1, {"source": 0xE}, {"level": "RAM", "remote": False}),
    (NEOVERSE_N1, {"source": 0x9, "kind": STORE, "events": 1 << 2},
     {"op": "store", "level": None, "transfer": None}),
    (NEOVERSE_N1, {"kind": ATOMIC}, {"op": "load", "locked": True}),
    (AMPERE_ONE, {"source": 0x0}, {"transfer": "local-peer"}),
    (AMPERE_ONE, {"source": 0x9}, {"level": "L2", "transfer": None}),
    (HIP12, {"source": 3}, {"level": "L3", "transfer": "local-hitm"}),
    (HIP12, {"source": 9}, {"level": "RAM", "remote": True}),
    (UNKNOWN_CPU, {"source": 9, "events": 1 << 2},
     {"level": "L1", "miss": False, "transfer": None}),
    (UNKNOWN_CPU, {"events": 3 << 2 | 1 << 8 | 5 << 21}, {"level": "L3", "transfer": "local-hitm"}),
    (UNKNOWN_CPU, {"events": 3 << 2, "kind": STORE}, {"level": "L1", "miss": True}),
])
def test_data_sources_by_cpu_model(midr, fields, expected):
    trace = Trace(midrs=[UNKNOWN_CPU, midr])
    sample, = trace.samples(trace.aux(operation(50, **fields), cpu=1))
    assert {key: sample["data_source"][key] for key in expected} == expected
    assert ("are unknown" in c2c("script").stderr) == (midr == UNKNOWN_CPU)


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_perf_decodes_the_same():
    trace = Trace(version=1)
    trace.features[pd.F_AUXTRACE] = trace.words(0)
    trace.start[0] = trace.time_conv(1, 4, 1000)
    context = struct.pack("<BI", 0x64, 11)
    sources = [0x0, 0x8, 0x9, 0xA, 0xB, 0xD, 0xE]
    ours = trace.samples(trace.aux(*(
        operation(100 + source, source=source, vaddr=0x700000 + source, events=0x16, more=context)
        for source in sources)))
    command = ["perf", "script", "--itrace=M", "--ns", "-F", "tid,time,addr,data_src"]
    theirs = subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL).splitlines()
    assert len(ours) == len(theirs) == len(sources)
    level_and_snoop = 0xFFFFE0 | 0x7F << 33
    for sample, line in zip(ours, theirs):
        tid, time, address, word = line.split()[:4]
        assert (sample["tid"], f"0.{sample['time_ns']:09}:") == (int(tid), time)
        assert sample["data"]["address"] == "0x" + address
        assert (int(sample["data_source"]["word"], 16) ^ int(word, 16)) & level_and_snoop == 0


def test_late_data_is_merged_by_time():
    trace = Trace()
    samples = trace.samples(
        trace.switch_in(5, 10), trace.switch_in(5, 11, cpu=1), trace.mmap("/second", 0x700000, 25),
        trace.switch_in(35, 11), trace.aux(operation(20), cpu=1),
        trace.aux(operation(10), operation(30)),
        trace.aux(operation(40)))
    assert [(s["time_ns"], s["tid"], s["data"]["map"]) for s in samples] == [
        (10, 10, "/first"), (20, 11, "/first"), (30, 10, "/second"), (40, 11, "/second")]


def test_threads_from_cpu_wide_switches_context_packets_and_buffers():
    trace = Trace()
    to_worker = trace.sideband(pd.SWITCH_CPU_WIDE, trace.pack("II", 10, 11), 20, misc=SWITCH_OUT)
    context = struct.pack("<BI", 0x64, 10)
    samples = trace.samples(to_worker,
                            trace.aux(operation(10), operation(30), operation(40, more=context)),
                            trace.aux(operation(50), cpu=-1, tid=11))
    assert [(s["pid"], s["tid"], s["cpu"]) for s in samples] == [
        (10, 10, 0), (10, 11, 0), (10, 10, 0), (10, 11, None)]


def test_each_chunk_has_the_time_conversion_before_it():
    trace = Trace()
    ticks, mult = (1 << 50) + 12345, 40 << 20
    short = trace.words(0x1FFFF0, 0xFFFF) + bytes([1, 1, 0, 0, 0, 0, 0, 0])
    samples = trace.samples(trace.time_conv(20, mult, 7), trace.aux(operation(ticks)),
                            trace.time_conv(0, 2, 0, short), trace.aux(operation(0x10)))
    assert [sample["time_ns"] for sample in samples] == [2 * 0x200010, 7 + (ticks * mult >> 20)]


def test_records_without_timestamps_follow_the_maps_before_them():
    trace = Trace()
    sample, = trace.samples(trace.aux(operation(None), cpu=-1, tid=10))
    assert (sample["time_ns"], sample["data"]["map"]) == (None, "/first")


def test_kernel_addresses():
    trace = Trace()
    sample, = trace.samples(trace.aux(operation(9, pc=1 << 61 | 0xFF800008001000,
                                                vaddr=0xF3FF000012345678)))
    assert (sample["code"]["address"], sample["data"]["address"]) == ("0xffff800008001000",
                                                                      "0xffff000012345678")


def test_other_packets_and_operations_are_passed_over():
    trace = Trace()
    branch = struct.pack("<BQBBBQ", 0xB0, 0x401000, 0x4A, 0, 0x71, 5)
    extended = struct.pack("<BBQBBH", 0x21, 0xB2, 0x123, 0x21, 0x98, 999)
    aligned = b"\x22\x00" + b"\xff" * 6
    sample, = trace.samples(trace.aux(aligned, branch, bytes(5), operation(9, more=extended),
                                      operation(10)[:20]))
    assert (sample["data"]["address"], sample["latency"]) == ("0x700000", 120)
    assert "warning" not in c2c("script").stderr


def test_a_damaged_record_is_skipped_with_a_warning():
    trace = Trace()
    samples = trace.samples(trace.aux(operation(10), operation(20, more=b"\xff"), operation(30)))
    assert [sample["time_ns"] for sample in samples] == [10, 30]
    assert "skipped 1 damaged SPE record" in c2c("script").stderr


def test_a_cut_chunk_gives_its_whole_records():
    trace = Trace()
    save(trace.pipe([*trace.start, trace.aux(operation(10), operation(20), operation(30))])[:-20])
    assert [sample["time_ns"] for sample in script()] == [10, 20]


def test_false_sharing_is_found():
    trace = Trace()
    chunks = [trace.aux(*(operation(10 + 2 * n + cpu, n % 2, vaddr=0x700040 + 8 * cpu, source=9)
                          for n in range(2000)), cpu=cpu) for cpu in (0, 1)]
    document = report("-i",
                      trace.save(trace.switch_in(5, 10), trace.switch_in(5, 11, cpu=1), *chunks))
    assert (document["engine"], document["totals"]["loads"],
            document["totals"]["stores"]) == ("spe", 2000, 2000)
    finding, = document["findings"]
    assert (finding["verdict"], finding["lines"][0]["address"]) == ("false-sharing", "0x700040")


@pytest.mark.parametrize("midr, status", [(NEOVERSE_N1, 0), (UNKNOWN_CPU, 4)])
def test_a_cpu_whose_sources_are_unknown_cannot_clear_a_program(midr, status):
    trace = Trace((midr, midr))
    l1_access = 1 << 2
    chunks = [trace.aux(*(operation(10 + 2 * n + cpu, vaddr=0x700040, events=l1_access)
                          for n in range(200)), cpu=cpu) for cpu in (0, 1)]
    trace.save(trace.switch_in(5, 10), trace.switch_in(5, 11, cpu=1), *chunks)
    said = c2c("report", "--fail-on", "false-sharing", status=status).stderr
    assert ("are not known, so no transfer" in said) == (midr == UNKNOWN_CPU)
