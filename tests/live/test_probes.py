"""Probes see a line move wherever c2c records, and the rate of the ticks follows what they see."""
import os
import platform
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, C2C, c2c, report, script
from recorded import (TIMER, address, announced, info, of_event, program, record, require_timer,
                      running, ticks)

NOBODY = 65534
pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2,
                                reason="contention needs two CPUs")


@pytest.fixture
def probed():
    require_timer()
    return program("probed")


def probes_of(samples, line):
    return [s["fields"] for s in of_event(samples, "c2c/probe/") if address(s) == line]


def assert_race_was_seen(samples, line):
    changed = [probe for probe in probes_of(samples, line) if probe["changes"]]
    assert len(changed) >= 10
    for probe in changed:
        assert max(probe["changed"]) < 16 and not set(probe["changed"]) & set(probe["needed"])
        assert probe["own_changes"] == 0
    assert report("-f")["findings"][0]["verdict"] == "false-sharing"


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-static", "-s")], ids=str)
def test_a_probe_sees_the_rivals_bytes_change_and_never_the_victims(probed, flags):
    where, samples = record(program("probed", *flags), "race", 300)
    assert_race_was_seen(samples, where["line"])


def test_the_signal_sampler_probes_on_each_cpu_in_turn(probed):
    done = c2c("record", "--engine", "signal", probed, "race", 600)
    samples = script()
    assert_race_was_seen(samples, announced(done.stdout)["line"])
    by_cpu = Counter(s["cpu"] for s in of_event(samples, "c2c/probe/")).most_common(2)
    assert len(by_cpu) == 2 and by_cpu[1][1] > by_cpu[0][1] / 2


def test_an_attached_process_is_probed(probed):
    with running(probed, "race", 100000) as target:
        where = announced(target.stdout.readline())
        c2c("record", *TIMER, "-p", target.pid, "--duration", 0.5)
    assert_race_was_seen(script(), where["line"])


def test_threads_that_share_one_cpu_change_nothing_during_a_probe(probed):
    cpu = min(os.sched_getaffinity(0))
    where, samples = record("taskset", "-c", cpu, probed, "race", 200)
    probes = probes_of(samples, where["line"])
    assert len(probes) > 20 and not any(probe["changes"] for probe in probes)
    assert report()["findings"] == []


def test_stores_of_an_unchanged_value_are_found(probed):
    record(probed, "same", 700)
    assert report()["findings"][0]["verdict"] == "false-sharing"


@pytest.mark.parametrize("engine", ["timer", "signal"])
def test_a_line_is_not_blamed_for_writes_to_the_next(probed, engine):
    done = c2c("record", "--engine", engine, probed, "adjacent-rows", 700)
    probes = probes_of(script(), announced(done.stdout)["row"])
    assert len(probes) > 20
    assert sum(probe["slow_reads"] > 0 for probe in probes) < len(probes) / 4


def test_the_file_holds_none_of_a_probed_lines_contents(probed):
    where, samples = record(probed, "race", 100)
    assert probes_of(samples, where["line"])
    assert struct.pack("=Q", 0x7465726365736568) not in Path("perf.data").read_bytes()


@pytest.mark.parametrize("engine", ["timer", "signal"])
def test_memory_that_comes_and_goes_is_unharmed(probed, engine):
    c2c("record", "--engine", engine, probed, "unmap", 400)
    document = report()
    assert document["totals"]["probes"] > 0 and document["findings"] == []


@pytest.mark.parametrize("engine, most", [("timer", 0), ("signal", 10)])
def test_a_forked_process_keeps_sharing_the_pages_that_it_reads(probed, engine, most):
    """The signal sampler learns of such pages a few ticks late."""
    done = c2c("record", "--engine", engine, program("forked_reader"))
    assert int(done.stdout) <= most
    assert engine == "signal" or report()["totals"]["probes"] > 100


def test_the_signal_sampler_does_not_probe_under_a_filter_that_it_did_not_see():
    """The recorder has a filter already, as in a container."""
    subprocess.run([BUILD / "tests" / "tools" / "deny_perf", C2C, "record", program("sandboxed")],
                   check=True)
    samples = script()
    assert ticks(samples) and "seccomp" in info(samples)["no-probes"]


def test_no_probe_leaves_the_ticks_and_says_so(probed):
    _, samples = record("--no-probe", probed, "race", 300)
    assert ticks(samples) and not of_event(samples, "c2c/probe/")
    assert info(samples)["no-probes"] == "they were turned off"


@pytest.fixture
def open_folder(monkeypatch):
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        monkeypatch.chdir(name)
        yield


def test_memory_that_cannot_be_read_leaves_the_ticks_and_says_so(open_folder, probed):
    shutil.copy(C2C, "c2c")
    user = {"user": NOBODY, "group": NOBODY} if os.getuid() == 0 else {}
    done = subprocess.run(["./c2c", "record", "-N", "./probed", "undumpable", "700"],
                          capture_output=True, text=True, check=True, **user)
    if "by signal" in done.stderr:
        pytest.skip("this user may only sample by signal, which reads its own process")
    assert "may not read the memory" in done.stderr
    document = report("-f")
    assert any("Probes are missing" in note for note in document["notes"])
    assert document["findings"][0]["verdict"] == "false-sharing"


def test_a_loop_whose_addresses_are_lost_makes_the_recording_thin(probed):
    record(probed, "chase", 500)
    document = report()
    assert document["thin"] and document["no_findings"]["reason"] == "addresses-lost"


def test_threads_shorter_than_a_period_are_sampled(probed):
    record(probed, "brief", 300)
    document = report()
    assert document["totals"]["ticks"] > 100
    assert document["findings"][0]["verdict"] == "false-sharing"


def test_the_bursts_of_a_long_run_stand_for_all_of_its_time(probed):
    _, samples = record(probed, "chase", 5000)
    assert rates(ticks(samples)[-10:]) == {100}
    assert sum(tick["period"] for tick in ticks(samples)) == pytest.approx(2 * 5000e6, rel=0.25)
    timeline = report()["timeline"]
    half = len(timeline) // 2
    assert sum(timeline[half:]) == pytest.approx(sum(timeline[:half]), rel=0.4)


def rates(samples):
    return {round(1e9 / tick["period"], -2) for tick in ticks(samples)}


def test_the_rate_falls_in_a_quiet_run_unless_it_was_given(probed):
    _, samples = record(probed, "chase", 600)
    assert rates(samples) == {1000, 200} and rates(ticks(samples)[-10:]) == {200}
    _, samples = record("-F", 1000, probed, "chase", 600)
    assert rates(samples) == {1000}


def test_threads_that_wait_at_a_barrier_for_each_probe_still_share_falsely():
    require_timer()
    c2c("record", "-N", "-F", "1000", program("short_phases"))
    document = report()
    found = max(document["findings"] + document["suspects"], key=lambda each: each["share"])
    assert (found["verdict"], found["objects"][0]["name"]) == ("false-sharing", "bins")
    assert found in document["findings"] or document["thin"]


SLOW_START = """
.globl slow_start
slow_start: mov $20000000, %ecx
again:      loop again
            jmp _start
.section .note.GNU-stack, "", @progbits
"""


def test_a_thread_that_is_sampled_before_it_has_its_own_storage_is_probed_there_later():
    require_timer()
    if platform.machine() != "x86_64":
        pytest.skip("the program is for x86")
    Path("start.s").write_text(SLOW_START)
    late = program("bumping", "-static", "start.s", "-Wl,-e,slow_start")
    c2c("record", *TIMER, "-F", 1000, late, "tls", 500)
    totals = report()["totals"]
    assert totals["probes"] > totals["ticks"] / 3
