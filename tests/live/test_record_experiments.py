"""Watchpoint bursts, the frames of a stack's owner, and the serial control."""
import os
import platform
import subprocess

import pytest
from harness import C2C, c2c, script
from recorded import TIMER, address, info, of_event, program, record, require_timer

LINE = 64


@pytest.fixture(autouse=True)
def timer(scratch):
    require_timer()


def watch(*words):
    where, samples = record(program("hidden_writer"), *words)
    if "no-watchpoints" in info(samples):
        pytest.skip(info(samples)["no-watchpoints"])
    return where, of_event(samples, "c2c/watch-hit/"), of_event(samples, "c2c/watch-burst/")


@pytest.mark.parametrize("way", ["threads", "processes"])
def test_a_writer_that_mostly_sleeps_is_found_to_the_byte(way):
    where, hits, bursts = watch(way)
    assert hits and bursts
    assert {(address(s), s["fields"]["size"]) for s in hits} == {(where["written"], 2)}
    assert {s["code"]["symbol"] for s in hits} == {"write_seldom"}
    assert {s["tid"] for s in hits}.isdisjoint(s["tid"] for s in bursts)
    if platform.machine() == "x86_64":
        assert all(int(s["fields"]["ip"], 16) < int(s["code"]["address"], 16) for s in hits)


def test_a_few_lines_of_a_spread_hot_spot_are_watched():
    where, hits, _ = watch("spread")
    written = {address(s) for s in hits if s["code"]["symbol"] == "write_seldom"}
    assert len(written) >= 2
    assert all((vaddr - where["written"]) % LINE == 0 for vaddr in written)


def test_a_line_that_nobody_writes_is_watched_ever_less_often():
    where, hits, bursts = watch("nobody")
    assert not hits
    assert {address(s) // LINE for s in bursts} == {where["written"] // LINE}
    starts = [s["fields"]["start_ns"] for s in bursts]
    assert starts[-1] - starts[0] >= 50e6 * (2 ** (len(starts) - 1) - 1)


def test_watchpoints_fit_when_no_memory_may_be_locked():
    watch()
    drop = ["setpriv", "--bounding-set", "-ipc_lock"] if os.getuid() == 0 else []
    subprocess.run([*drop, "prlimit", "--memlock=0", C2C, "record", *TIMER, "./hidden_writer"],
                   check=True)
    assert of_event(script(), "c2c/watch-hit/")


def test_no_watch_arms_nothing_and_says_so():
    _, samples = record("--no-watch", program("hidden_writer"))
    assert not of_event(samples, "c2c/watch-burst/")
    assert "--no-watch" in info(samples)["no-watchpoints"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("way", ["join", "poll", "thread", "spin"])
def test_the_owner_of_a_hot_stack_line_is_unwound_undisturbed(way, level):
    where, samples = record(program("stack_owner", level), way)
    note = of_event(samples, "c2c/stack-frames/")[0]
    assert note["tid"] == where["tid"]
    holders = [frame for frame in note["fields"]["frames"]
               if int(frame["sp"], 16) <= where["counter"] < int(frame["cfa"], 16)]
    assert len(holders) == 1 and 0 < int(holders[0]["ip"], 16) - where["owner"] < 400


@pytest.fixture
def nr_cpus():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    return len(os.sched_getaffinity(0))


def test_a_serial_window_holds_every_thread_to_one_cpu(nr_cpus):
    _, samples = record("--estimate", program("bumping"), "threads", 500)
    windows = [s["fields"] for s in of_event(samples, "c2c/serial-window/")]
    inside = [s for s in samples if s["event"].startswith("timer/")
              and any(w["start_ns"] < s["time_ns"] < w["end_ns"] for w in windows)]
    assert len(windows) >= 2 and len({s["cpu"] for s in inside}) == 1


@pytest.mark.parametrize("words, status", [((), 0), (("kill",), -9)])
def test_affinity_is_restored_even_for_those_born_in_a_window(nr_cpus, words, status):
    done = c2c("record", *TIMER, "--estimate", program("held_family"), *words, status=status)
    counts = dict(line.split() for line in done.stdout.splitlines())
    assert counts.pop("held") == "1"
    assert counts == dict.fromkeys(["main", "thread", "child", "grandchild"], str(nr_cpus))
    assert info(script())["engine"] == "timer"
