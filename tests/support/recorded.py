"""Helpers for the tests that make real recordings and look at their samples."""
import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import autogroup
import harness
import pytest

PROGRAMS = harness.ROOT / "tests" / "programs"
TIMER_EVENTS = ("timer/mem-loads/u", "timer/mem-stores/u", "timer/other/u")
TIMER = ("--engine", "timer")


def require_timer():
    """Skips the test where the kernel refuses perf_event_open."""
    done = harness.c2c("record", *TIMER, "-N", "-o", "/dev/null", "true", status=None)
    if done.returncode:
        assert "paranoid" in done.stderr or "seccomp" in done.stderr or "kernel" in done.stderr
        pytest.skip(done.stderr.strip())


def program(name, *flags):
    return harness.build(PROGRAMS / f"{name}.c", Path.cwd(), flags=flags)


def announced(output):
    """The `name address` lines that a test program printed."""
    pairs = (line.split() for line in output.splitlines())
    return {name: int(value.replace("(nil)", "0"), 16) for name, value in pairs}


def record(*words, **options):
    """Records with the timer. Returns what the program announced, and the samples."""
    done = harness.c2c("record", *TIMER, *words, **options)
    return announced(done.stdout), harness.script()


@contextmanager
def running(*words, **options):
    """A process that is gone when the block ends, with its children, which would hog the CPUs."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(list(map(str, words)), start_new_session=True, **options) as process:
        autogroup.favour(process.pid)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def recording(*words, **options):
    return running(harness.C2C, "record", *TIMER, *words, stderr=subprocess.PIPE, **options)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def wait_for_samples(count, path="perf.data"):
    """Waits until a recording that is being written holds that many ticks."""
    def enough():
        done = harness.c2c("script", "-i", path, status=None)
        return done.stdout.count("timer/") >= count
    wait_for(enough)


def of_event(samples, name):
    return [sample for sample in samples if sample["event"] == name]


def ticks(samples):
    return [sample for sample in samples if sample["event"] in TIMER_EVENTS and sample["period"]]


def address(sample):
    return int(sample["data"]["address"], 16) if sample["data"] else None


def accesses_to(samples, vaddr):
    return [s for s in samples if s["event"] in TIMER_EVENTS and address(s) == vaddr]


def most_common(samples, key):
    return Counter(sample[key] for sample in samples).most_common(1)[0][0]


def info(samples):
    return {s["fields"]["key"]: s["fields"]["value"] for s in of_event(samples, "c2c/info/")}
