"""Records with tracefs mounted, or unmounted, in a mount namespace of the test's own."""
import shutil
import subprocess

import pytest
from harness import C2C, ROOT, build, c2c, report

MOUNT = "umount -a -t tracefs; mount -t tracefs nodev /sys/kernel/tracing"
UNMOUNT = "umount -a -t tracefs"


def run_after(setup, *command):
    words = ["unshare", "-m", "sh", "-c", setup + ' && exec "$@"', "sh", *map(str, command)]
    return subprocess.run(words, capture_output=True, text=True, timeout=120)


def c2c_after(setup, *words):
    done = run_after(setup, C2C, *words)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def program(tmp_path):
    trial = run_after(MOUNT, "ls", "/sys/kernel/tracing/events/syscalls/sys_enter_futex")
    if trial.returncode:
        pytest.skip(f"cannot mount a tracefs with system calls: {trial.stderr.strip()}")
    return build(ROOT / "tests" / "programs" / "sleepy_mutex.c", tmp_path)


def test_a_sleep_on_a_mutex_is_reported(program):
    address = c2c_after(MOUNT, "record", program).stdout.strip()
    result = report()
    longest = result["lock_waits"][0]
    assert longest["address"] == address
    assert "gate" in longest["description"]
    assert 1 <= longest["calls"] <= 4
    assert 0 < longest["slept_ns"]
    assert result["migrations"] is not None
    assert "gate" in c2c("report", "--stdio").stdout
    assert " op=129 " not in c2c("script").stdout, "wakes are filtered out"


def test_perf_reads_the_tracepoints(program):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    address = c2c_after(MOUNT, "record", program).stdout.strip()
    assert f"uaddr: {address}" in subprocess.check_output(["perf", "script"], text=True)


def test_named_tracepoints_are_recorded(program):
    c2c_after(MOUNT, "record", "-e", "sched:sched_process_exit,kmem", program)
    text = c2c("script").stdout
    assert text.count("sched:sched_process_exit") >= 4
    assert "comm=sleepy_mutex" in text
    assert "bytes_alloc=" in text


def test_without_tracefs_the_rest_carries_on(program):
    c2c_after(UNMOUNT, "record", program)
    assert report()["lock_waits"] is None
    assert "mount -t tracefs" in c2c_after(UNMOUNT, "doctor").stdout
    assert "mount -t tracefs" not in c2c_after(MOUNT, "doctor").stdout
    refused = run_after(UNMOUNT, C2C, "record", "-e", "kmem", "true")
    assert refused.returncode == 1
    assert "mount -t tracefs" in refused.stderr
