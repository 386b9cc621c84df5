"""The recorder notes how a run ended and what it could not see."""
import os
import platform
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import c2c, report, script
from recorded import (TIMER, info, of_event, program, recording, require_timer, running, ticks,
                      wait_for, wait_for_samples)

GATE = ("--fail-on", "mixed")
NOBODY = 65534
COUNTDOWN_32 = """
.globl _start
_start: mov $50000000, %ecx
again:  lock incl counter
        loop again
        mov $1, %eax
        xor %ebx, %ebx
        int $0x80
.lcomm counter, 4
"""


@pytest.fixture
def bumping():
    require_timer()
    return program("bumping")


@pytest.fixture
def two_cpus():
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    return ("taskset", "-c", ",".join(map(str, cpus)))


def why_thin():
    return report()["why_thin"] or {"reason": None}


@pytest.mark.parametrize("command, how, code", [("kill -SEGV $$", "killed", signal.SIGSEGV),
                                                ("exit 7", "exited", 7)])
def test_a_failed_command_cannot_pass(command, how, code):
    c2c("run", *GATE, "sh", "-c", f"ulimit -c 0; {command}", status=1)
    c2c("report", *GATE, status=4)
    assert report()["ending"] == {"how": how, "code": code}
    assert why_thin()["reason"] == "program-failed"


@pytest.mark.parametrize("number, failed", [(signal.SIGKILL, True), (signal.SIGTERM, False)])
def test_an_attached_process_fails_unless_it_was_asked_to_stop(bumping, number, failed):
    with running(bumping, "tls", 100000) as target, recording("-p", target.pid) as recorder:
        wait_for_samples(20)
        target.send_signal(number)
        assert recorder.wait(timeout=60) == 0
    assert (why_thin()["reason"] == "program-failed") == failed


def test_a_server_that_is_stopped_has_not_failed(bumping, two_cpus):
    with recording(bumping, "tls", 100000) as recorder:
        wait_for_samples(1)
        wait_for(lambda: len(ticks(script())) > 150)
        recorder.send_signal(signal.SIGINT)
        recorder.wait(timeout=60)
    c2c("report", *GATE)
    assert report()["ending"]["how"] == "interrupted"
    c2c("run", *GATE, "-F", 2000, "--duration", 0.5, bumping, "tls", 100000)
    assert report()["ending"]["how"] == "duration"


def test_one_thread_passes_only_if_it_could_have_had_company(bumping, two_cpus):
    c2c("run", *GATE, *two_cpus, bumping, "tls", 300)
    c2c("run", *GATE, "taskset", "-c", min(os.sched_getaffinity(0)), bumping, "tls", 300, status=4)
    assert why_thin()["reason"] == "one-cpu"


def test_other_load_is_told_from_the_programs_own_threads(bumping, two_cpus):
    c2c("record", *TIMER, *two_cpus, "sh", "-c",
        f"for _ in 1 2 3 4 5 6; do {bumping} tls 300 & done; wait")
    assert why_thin()["reason"] is None
    with ExitStack() as hogs:
        for _ in range(6):
            hogs.enter_context(running(*two_cpus, "sh", "-c", "while :; do :; done"))
        c2c("record", *TIMER, "-F", 1000, *two_cpus, bumping, "threads", 200)
    assert why_thin()["reason"] == "cpus-taken"


def test_a_static_child_under_the_signal_sampler_is_named(two_cpus):
    static = Path(program("two_counters", "-static")).rename("static")
    c2c("record", "--engine", "signal", "sh", "-c", f"{program('bumping')} tls 500; ./{static}")
    assert why_thin()["reason"] == "unsampled" and "in static" in why_thin()["text"]


def test_every_unsampled_program_is_noted_and_the_longest_comes_last(two_cpus):
    shutil.copy(Path(program("bumping", "-static")).rename("long"), "brief")
    c2c("record", "--engine", "signal", "sh", "-c", "./long tls 900; ./brief tls 300")
    notes = [sample["fields"] for sample in of_event(script(), "c2c/info/")]
    names = [note["value"] for note in notes if note["key"] == "unsampled"]
    assert names == ["long", "brief", "long"]


def make_setuid(source, path):
    shutil.copy(source, path)
    os.chown(path, NOBODY, NOBODY)
    os.chmod(path, 0o4755)
    return path


def test_a_setuid_child_is_named(bumping, two_cpus):
    if os.getuid() or int(subprocess.check_output([make_setuid("/usr/bin/id", "./id"), "-u"])) == 0:
        pytest.skip("needs root, and a folder in which set-user-ID programs work")
    if int(Path("/proc/sys/fs/suid_dumpable").read_text()) == 1:
        pytest.skip("this kernel is set to keep sampling such programs")
    child = make_setuid(bumping, "./other-user")
    c2c("record", *TIMER, "sh", "-c", f"{bumping} tls 500; {child} tls 300")
    assert why_thin()["reason"] == "unsampled" and "in other-user" in why_thin()["text"]


def test_32_bit_code_counts_as_lost(two_cpus):
    require_timer()
    if platform.machine() != "x86_64":
        pytest.skip("the program is for x86")
    subprocess.run(["cc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", "old"],
                   input=COUNTDOWN_32, text=True, check=True)
    if subprocess.run(["sh", "-c", "./old"]).returncode:
        pytest.skip("this kernel does not run 32-bit programs")
    assert "32-bit" in c2c("run", *TIMER, *GATE, "./old", status=4).stdout


def test_a_recorder_that_is_held_up_between_bursts_knows_what_it_missed(bumping, two_cpus):
    steps = f"{bumping} tls 2000 >&2; echo; read go; {bumping} tls 800; read go; true"
    with recording("sh", "-c", steps) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        print(file=recorder.stdin, flush=True)
        assert any("finished" in line for line in recorder.stdout)
        recorder.stdin.close()
        recorder.send_signal(signal.SIGCONT)
        recorder.wait(timeout=60)
    facts = info(script())
    # One time in 16 it stops during a burst, and the clocks run on.
    saw_it_all = int(facts["ticked-ns"]) > 0.85 * int(facts["user-ns"])
    assert saw_it_all or why_thin()["reason"] in ("unsampled", "samples-lost")


def test_the_stream_of_a_killed_recorder_is_cut_short(bumping):
    with open("perf.data", "wb") as stream:
        with recording("-o", "-", bumping, "tls", 100000, stdout=stream) as recorder:
            wait_for(lambda: os.path.getsize("perf.data") > 50000)
            recorder.kill()
    assert why_thin()["reason"] == "cut-short"
