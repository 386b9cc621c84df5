"""Attaching covers a server's processes and threads, however many, and counts each once."""
import os
import resource
import shutil
import subprocess
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import C2C, c2c, report, script
from recorded import (TIMER, accesses_to, announced, info, program, recording, require_timer,
                      running, ticks, wait_for, wait_for_samples)

NOBODY = 65534
two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="contention needs two CPUs")


@pytest.fixture(autouse=True)
def timer(scratch):
    require_timer()


@pytest.fixture
def ordinary_user():
    """The options that run a program without privileges, with ./c2c where it can reach it."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("only root may sample here")
    shutil.copy(C2C, "c2c")
    os.chmod(".", 0o777)
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}


@contextmanager
def server(kind, **options):
    """Yields the process, and the address of its two counters."""
    with running(f"./{program('server').name}", kind, **options) as process:
        where = announced(process.stdout.readline() + process.stdout.readline())
        yield process, where["counters"]


@two_cpus
def test_existing_descendants_are_covered_and_counted():
    with server("prefork") as (parent, counters):
        said = c2c("record", *TIMER, "-p", parent.pid, "--duration", 1).stderr
    assert "attached to 5 threads in 3 processes" in said
    samples = script()
    assert info(samples)["processes"] == "3"
    child, grandchild = ({s["pid"] for s in accesses_to(samples, counters + at)} for at in (0, 8))
    assert len(child) == len(grandchild) == 1 and len(child | grandchild | {parent.pid}) == 3
    assert report()["findings"][0]["verdict"] == "false-sharing"


@two_cpus
def test_top_and_mem_cover_them_too():
    with server("prefork") as (parent, _):
        shown = c2c("top", *TIMER, "--stdio", "-p", parent.pid, "--duration", 1)
        profiled = c2c("mem", "record", *TIMER, "--pid", parent.pid, "--duration", 0.5)
    assert "in 3 processes" in shown.stderr and "false sharing" in shown.stdout
    assert "in 3 processes" in profiled.stderr and ticks(script())


def test_the_recording_outlasts_a_parent_and_ends_with_its_last_descendant():
    with server("prefork") as (parent, _), recording("-p", parent.pid) as recorder:
        wait_for_samples(1)
        parent.terminate()
        parent.wait()
        wait_for_samples(len(script()) + 100)
        parent.stdin.close()
        assert recorder.wait(timeout=60) == 0


def test_children_that_are_born_during_the_attach_tick_once():
    with server("storm") as (parent, _), recording("-F", 1000, "-p", parent.pid) as recorder:
        assert any("attached to" in line for line in recorder.stderr)
        parent.stdin.close()
        assert recorder.wait(timeout=60) == 0
    times = defaultdict(list)
    for tick in ticks(script()):
        times[tick["tid"]].append(tick["time_ns"])
    assert len(times) > 50
    for own in times.values():
        # Two clocks would make every other gap a short one. One late tick makes one.
        short = sum(later - earlier < 400_000 for earlier, later in zip(own, own[1:]))
        assert short <= 2 + len(own) // 4


def test_the_recorder_leaves_itself_out_when_it_attaches_to_its_parent():
    steps = f"{program('bumping')} tls 100000 & {C2C} record --engine timer -p $$ sleep 0.5; echo"
    with running("sh", "-c", f"{steps} done; wait") as shell:
        assert any("done" in line for line in shell.stdout)
    samples = script()
    assert info(samples)["processes"] == "2"
    assert {tick["thread"] for tick in ticks(samples)} - {"sh"} == {"bumping"}


@two_cpus
def test_a_child_that_may_not_be_sampled_is_named_and_fails_the_gate(ordinary_user):
    with server("secretive", **ordinary_user) as (parent, _):
        said = subprocess.run(["./c2c", "record", *TIMER, "-N", "-p", str(parent.pid), "--duration",
                               "0.5"], capture_output=True, text=True, check=True,
                              **ordinary_user).stderr
    assert "in 1 process\n" in said and "may not sample PID" in said
    assert "(server)" in c2c("report", "-f", "--fail-on", "mixed", status=4).stdout


@two_cpus
@pytest.mark.skipif(os.cpu_count() > 64, reason="so many events take long to open")
def test_thousands_of_threads_need_only_a_few_descriptors(ordinary_user):
    limit = 200 + 8 * os.cpu_count()
    words = ["./c2c", "record", *TIMER, "-N", "-p"]
    with server("crowd", **ordinary_user) as (target, counters), running(
            *words, target.pid, stderr=subprocess.PIPE, **ordinary_user,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    ) as recorder:
        assert any("attached to 2002 threads" in line for line in recorder.stderr)
        print(file=target.stdin, flush=True)
        wait_for(lambda: c2c("script", "-f", status=None).stdout.count("c2c/probe/") > 300)
        target.stdin.close()
        assert recorder.wait(timeout=60) == 0
    samples = script("-f")
    old, new = (accesses_to(samples, counters + at) for at in (0, 8))
    assert old and new and new[0]["thread"] == "server"
    document = report("-f")
    assert document["findings"][0]["verdict"] == "false-sharing"
    assert any("kept to one rate" in note for note in document["notes"])
