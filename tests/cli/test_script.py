"""`c2c script` and `c2c report -D`."""
import random
import re
import signal
import subprocess

import perfdata as pd
import pytest
from harness import C2C, c2c, script
from perfdata import Recording, save


def one_load(name=b"app"):
    recording = Recording()
    event = recording.event("cpu/mem-loads,ldlat=30/P", pd.MEMORY | pd.CALLCHAIN)
    save(recording.file([
        recording.comm(name, 1), recording.mmap("[app]", 0x400000, 2, prot=5),
        recording.mmap("[heap]", 0x700000, 3),
        recording.sample(event, 1_500_000_000, cpu=2, addr=0x700008, weight=120,
                         data_src=pd.HITM_LOAD,
                         chain=[pd.CONTEXT_USER, 0x401000, 0x900000])]))


def test_text():
    one_load()
    assert c2c("script").stdout == (
        "cpu/mem-loads,ldlat=30/P: app 10/10 [002] 1.500000000 code 0x401000 ([app])"
        " data 0x700008 ([heap]) load L3 local-hitm latency=120 period=1000\n"
        "\t0x401000 ([app])\n\t0x900000\n")


def test_json():
    def place(address, name):
        return {"address": address, "symbol": None, "offset": None, "map": name}

    one_load()
    assert script() == [{
        "event": "cpu/mem-loads,ldlat=30/P", "thread": "app", "pid": 10, "tid": 10, "cpu": 2,
        "time_ns": 1_500_000_000, "period": 1000, "code": place("0x401000", "[app]"),
        "data": place("0x700008", "[heap]"), "physical_address": None, "latency": 120,
        "data_source": {"word": "0x68800842", "op": "load", "level": "L3", "miss": False,
                        "remote": False,
                        "transfer": "local-hitm", "locked": False},
        "call_chain": [place("0x401000", "[app]"), place("0x900000", None)], "counters": None,
        "fields": None}]


@pytest.mark.parametrize("command", [["script"], ["script", "--json"], ["report", "-D"]],
                         ids=" ".join)
def test_names_stay_text(command):
    one_load(b"a\x1b[2J\n\xff")
    assert "a?[2J??" in c2c(*command).stdout


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", [Recording.file, Recording.pipe])
def test_tracepoint_fields(form, order):
    recording = Recording(order)
    recording.add_tracepoint_format("sched", "moved", 300,
                                    [("char comm[8]", 8, 8, 0), ("int prio", 16, 4, 1)])
    event = recording.event(None, pd.BASIC | pd.RAW, type=2, config=300)
    raw = recording.raw(recording.pack("HxxI8si", 300, 10, b"worker", -3))
    save(form(recording, [recording.sample(event, 5, encoded=raw)]))
    sample, = script()
    assert (sample["event"], sample["fields"]) == ("sched:moved", {"comm": "worker", "prio": -3})
    assert c2c("script").stdout.endswith(" comm=worker prio=-3\n")


@pytest.mark.parametrize("on_sigpipe", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_reader_that_leaves_early(on_sigpipe):
    recording = Recording()
    save(recording.file(sum(pd.contended(recording, random.Random(1), 5000), [])))
    with subprocess.Popen([C2C, "script"], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGPIPE, on_sigpipe)) as run:
        assert run.stdout.readline()
        run.stdout.close()
        assert run.stderr.read() == b""
    assert run.returncode in (0, -signal.SIGPIPE)


def test_lost_samples_are_counted_once():
    recording = Recording()
    event = recording.event("cycles", read_format=16)
    save(recording.file([
        recording.sideband(pd.LOST, recording.words(event["id"], 40), 5),
        recording.sideband(pd.LOST_SAMPLES, recording.words(3), 6),
        recording.sideband(pd.LOST_SAMPLES, recording.words(500), 7, misc=1 << 15),
        recording.sideband(pd.THROTTLE, recording.words(8, event["id"], 0), 8),
        recording.sideband(pd.LOST_SAMPLES, recording.words(42), 0)]))
    warnings = c2c("script").stderr
    assert "lost 45 samples" in warnings and "throttled sampling 1 time;" in warnings


def test_dump_shows_records_at_their_offsets():
    one_load()
    text = c2c("report", "-D").stdout
    headings = re.findall(r"^0x(\w+) \[0x(\w+)\] (\w+)", text, re.M)
    assert [name for _, _, name in headings] == ["COMM", "MMAP2", "MMAP2", "SAMPLE"]
    assert int(headings[1][0], 16) == int(headings[0][0], 16) + int(headings[0][1], 16) == 240 + 56
    assert "0x700000-0x710000 rw-p" in text and "weight=120 data_src=0x68800842" in text
    assert "  0000: 09 00 00 00 02 00 " in text


def dumped_rates(counters, description):
    """`counters` maps (type, config) to the values that two samples read."""
    recording = Recording()
    recording.features[pd.F_CPU_DESCRIPTION] = recording.string(description)
    recording.features[pd.F_PMUS] = recording.pack("II", 1, 12) + recording.string("msr")
    events = [recording.event(None, pd.BASIC | pd.READ, type=kind, config=config, read_format=12)
              for kind, config in counters]
    samples = []
    for time, values in enumerate(zip(*counters.values()), 1):
        pairs = [word for value, event in zip(values, events) for word in (value, event["id"])]
        samples.append(recording.sample(events[0], time,
                                        encoded={pd.READ: recording.words(len(events), *pairs)}))
    text = c2c("report", "-D", "-i", save(recording.file(samples))).stdout
    return re.findall(r"^  ((?:frequency|CPU%|core-busy%): .*)", text, re.M)


CYCLES, REF_CYCLES, TSC, APERF, MPERF = (0, 0), (0, 9), (12, 0), (12, 1), (12, 2)


def test_dump_derives_rates_from_the_growth_of_counters():
    counters = {CYCLES: (3000, 4000), REF_CYCLES: (2000, 4000), TSC: (8000, 10000),
                APERF: (1500, 2000),
                MPERF: (1000, 2000)}
    assert dumped_rates(counters, "Intel(R) Xeon(R) CPU @ 2.30GHz") == [
        "frequency: 3450 MHz", "CPU%: 25.0", "core-busy%: 150.0",
        "frequency: 1150 MHz", "CPU%: 100.0", "core-busy%: 50.0"]


def test_counters_are_printed():
    dumped_rates({CYCLES: (3000,), REF_CYCLES: (2000,)}, "Xeon")
    assert re.search(r" cycles\S*=3000 ref-cycles\S*=2000$", c2c("script").stdout)


def test_dump_leaves_out_rates_that_the_recording_cannot_tell():
    assert dumped_rates({CYCLES: (3000, 4000), REF_CYCLES: (2000, 4000)}, "AMD EPYC 7763") == []
    assert dumped_rates({APERF: (300, 300), MPERF: (200, 200)}, "Xeon @ 2.00GHz") == [
        "frequency: 3000 MHz", "core-busy%: 150.0"]
