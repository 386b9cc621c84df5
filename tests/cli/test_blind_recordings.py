"""Status 0 means that c2c looked, could have seen, and found nothing."""
import random
from pathlib import Path

import perfdata as pd
import pytest
from harness import c2c, report, simulate
from schema import validate_report
from ticking import MS, Run

GATE = ("--fail-on", "false-sharing")
NO_SOURCE = 0x5080021
LOAD_WITHOUT_LEVEL = 0x5080022


def clean():
    return Run().phase(600)


def totals(run, sampler, user_ms):
    return run.info("sampler", sampler).info("user-ns", user_ms * MS).info("ticked-ns", 1200 * MS)


GOOD = {
    "clean": lambda: clean().end(),
    "ended by Ctrl-C": lambda: clean().end("interrupted", None),
    "ended by its duration": lambda: clean().end("duration", None),
    "serial start-up": lambda: Run().phase(1000, busy=1).phase(600).end(),
    "pinned serial start-up": lambda: Run().phase(1000, busy=1, cpus=1).phase(600).end(),
    "start-up that chases pointers": lambda: Run().phase(300, 1, sight="lost").phase(600).end(),
    "more threads than CPUs": lambda: Run().phase(600, threads=8, waiting=6).end(),
    "one thread": lambda: Run().phase(600, busy=1).end(),
    "a moment of other load": lambda: clean().phase(50, 1, 2, waiting=1).phase(600).end(),
    "a few lost samples": lambda: clean().lose(20).end(),
    "a timer that lags": lambda: totals(clean(), "cpu-clock", 2000).end(),
    "ticks that lag in sampled threads":
        lambda: totals(clean(), "signal", 2000).info("followed-ns", 1900 * MS).end(),
}

BLIND = {
    "crash": (lambda: clean().end("killed", 11), "program-failed", "killed by signal 11"),
    "failure": (lambda: clean().end("exited", 7), "program-failed", "failed with status 7"),
    "no end": (clean, "cut-short", "only a part of the run"),
    "one thread on one CPU": (lambda: Run().phase(600, 1, cpus=1).end(), "one-cpu", "taskset"),
    "a confined child": (lambda: clean().phase(200, 1, cpus=1, pid=20).end(), "one-cpu", "taskset"),
    "late load": (lambda: clean().phase(200, 1, 2, waiting=1).end(), "cpus-taken", "For 25% of"),
    "lost samples": (lambda: clean().lose(300).end(), "samples-lost", "20% of the samples"),
    "a static child": (lambda: clean().phase(150, 0, unsampled=2).info("unsampled", "kid").end(),
                       "unsampled", "20% of the CPU time was not sampled, above all in kid"),
    "brief static children": (lambda: totals(clean(), "signal", 2000).end(), "unsampled", "static"),
    "32-bit code": (lambda: Run().phase(600, 1, sight="32-bit").end(), "addresses-lost", "32-bit"),
    "a phase that chases pointers": (lambda: clean().phase(150, sight="lost").end(),
                                     "addresses-lost", "Pointer-chasing"),
}


@pytest.mark.parametrize("name", GOOD)
def test_a_good_recording_passes(name):
    GOOD[name]().save()
    c2c("report", *GATE)
    assert validate_report(report())["why_thin"] is None


@pytest.mark.parametrize("name", BLIND)
def test_a_blind_recording_cannot_pass_and_says_why(name):
    make, reason, advice = BLIND[name]
    make().save()
    done = c2c("report", *GATE, "--html", "page.html", status=4)
    for text in done.stdout, done.stderr, Path("page.html").read_text():
        assert advice in " ".join(text.split())
    document = validate_report(report())
    assert document["thin"]
    assert document["why_thin"]["reason"] == document["no_findings"]["reason"] == reason


def test_the_report_says_how_the_recording_ended():
    clean().end("killed", 6).save()
    assert report()["ending"] == {"how": "killed", "code": 6}
    clean().end("interrupted", None).save()
    assert report()["ending"] == {"how": "interrupted", "code": None}
    assert "ended by a signal" in c2c("report").stdout


def test_a_blind_phase_outside_the_chosen_time_does_not_count():
    BLIND["late load"][0]().save()
    c2c("report", *GATE, "--time", "1,1.59")


def test_diff_says_which_recording_is_blind():
    clean().end().save("good.data")
    clean().end("killed", 11).save("bad.data")
    said = c2c("diff", *GATE, "good.data", "bad.data", status=4).stderr
    assert "the later recording is too thin" in said and "signal 11" in said
    assert "the earlier recording" in c2c("diff", *GATE, "bad.data", "good.data", status=4).stderr


def test_a_cut_file_is_thin_even_with_findings():
    whole = Path(simulate("true", ticks=4000)).read_bytes()
    c2c("report", *GATE)
    pd.save(whole[:len(whole) // 2])
    assert "Thin: there may be more" in c2c("report", *GATE, status=4).stdout
    document = report()
    assert document["findings"] and document["why_thin"]["reason"] == "cut-short"


def perf_file(source, address=0x700000, name="cpu/mem-loads/P", count=400, cpus=2):
    recording = pd.Recording()
    event = recording.event(name)
    pd.save(recording.file([
        recording.sample(event, 1000 * n, tid=10 + n % 2, cpu=n % cpus, addr=address,
                         data_src=source) for n in range(1, count + 1)]))


@pytest.mark.parametrize("samples", [
    {"name": "cpu-clock:u", "source": NO_SOURCE, "address": 0},
    {"name": "page-faults", "source": NO_SOURCE},
    {"name": "cycles:pp", "source": 0},
    {"source": pd.L1_LOAD, "address": 0},
    {"source": pd.L1_LOAD, "count": 0},
], ids=str)
def test_a_perf_file_without_memory_samples_is_refused(samples):
    perf_file(**samples)
    assert "no memory events" in c2c("report", status=1).stderr
    c2c("diff", "perf.data", "perf.data", status=1)
    c2c("mem", "report", status=1)


def test_plain_samples_beside_memory_samples_are_not_counted():
    recording = pd.Recording()
    records = sum(pd.contended(recording, random.Random(1), 50), [])
    clock = recording.event("cpu-clock")
    records += [recording.sample(clock, 5000 + n, data_src=NO_SOURCE) for n in range(500)]
    pd.save(recording.file(records))
    assert report()["totals"]["samples"] == 50


@pytest.mark.parametrize("samples, reason", [
    ({"source": pd.L1_LOAD}, "no-contention"),
    ({"source": pd.L1_LOAD, "cpus": 1}, "never-concurrent"),
    ({"source": pd.L1_STORE}, "no-data-sources"),
    ({"source": LOAD_WITHOUT_LEVEL}, "no-data-sources"),
])
def test_hardware_must_have_been_able_to_see_a_transfer(samples, reason):
    perf_file(**samples)
    assert report()["no_findings"]["reason"] == reason
    c2c("report", *GATE, status=0 if reason == "no-contention" else 4)
