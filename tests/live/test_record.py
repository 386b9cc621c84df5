"""The timer engine follows a program wherever it goes, and writes what the file format promises."""
import os
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest
from harness import C2C, c2c, script
from recorded import (PROGRAMS, TIMER, accesses_to, address, announced, info, most_common,
                      of_event, program, record, recording, require_timer, running, ticks,
                      wait_for_samples)

ENOUGH = 20
NOBODY = 65534


@pytest.fixture
def bumping():
    require_timer()
    return program("bumping")


def test_each_thread_is_seen_writing_its_own_counter(bumping):
    where, samples = record(bumping, "threads", 150)
    first, second = (accesses_to(samples, where["counters"] + at) for at in (0, 8))
    assert len(first) > ENOUGH and len(second) > ENOUGH
    assert len({s["tid"] for s in first}) == len({s["tid"] for s in second}) == 1
    assert first[0]["tid"] != second[0]["tid"]
    store = next(s for s in first if s["event"] == "timer/mem-stores/u")
    assert store["fields"]["size"] == 8
    assert store["data_source"]["op"] == "store" and store["data_source"]["level"] is None
    assert store["latency"] is None
    assert info(samples).items() >= {"format": "2", "engine": "timer", "sampler": "cpu-clock",
                                     "target": f"{bumping} threads 150"}.items()


def test_every_tick_is_charged_exactly_once(bumping):
    _, samples = record(bumping, "threads", 100)
    moments = {(s["tid"], s["time_ns"]) for s in samples if s["event"].startswith("timer/")}
    assert sorted(moments) == sorted((s["tid"], s["time_ns"]) for s in ticks(samples))


@pytest.mark.parametrize("flags, period", [(("-F", 1000), 10**6), (("-F", 4000), 250000),
                                           (("-c", 500000), 500000)])
def test_the_rate_sets_the_period(bumping, flags, period):
    _, samples = record(*flags, bumping, "threads", 50)
    assert ticks(samples)
    assert all(period <= s["period"] <= 1.05 * period for s in ticks(samples))


def test_a_forked_child_is_followed(bumping):
    where, samples = record(bumping, "forks", 100)
    parent, child = (accesses_to(samples, where["counters"] + at) for at in (0, 8))
    assert len(child) > ENOUGH
    assert most_common(parent, "pid") != most_common(child, "pid")
    assert child[0]["data"]["symbol"] == "counters"


def test_an_exec_is_followed(bumping):
    where, samples = record("sh", "-c", f"exec env {bumping} threads 100")
    hits = accesses_to(samples, where["counters"])
    assert len(hits) > ENOUGH and most_common(hits, "thread") == "bumping"


def test_a_library_that_replaces_another_keeps_its_own_name(bumping):
    for name in ("first.so", "second.so"):
        subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", PROGRAMS / "bumping.c",
                        "-o", name], check=True)
    where, samples = record(bumping, "plugins", 100)
    for at, name in ((0, "first.so"), (8, "second.so")):
        hits = accesses_to(samples, where["counters"] + at)
        assert len(hits) > ENOUGH
        assert name in {Path(s["code"]["map"]).name for s in hits} - {"bumping"}
        assert len({s["code"]["map"] for s in hits if s["code"]["map"].endswith(".so")}) == 1


def test_generated_code_is_decoded(bumping):
    where, samples = record(bumping, "jit", 200)
    hits = accesses_to(samples, where["counters"])
    assert len(hits) > ENOUGH
    assert all(0 <= int(s["fields"]["ip"], 16) - where["code"] < 64 for s in hits)


@pytest.mark.parametrize("flags", [("-s",), ("-s", "-static")])
def test_a_stripped_program_gives_addresses(bumping, flags):
    where, samples = record(program("bumping", *flags), "threads", 100)
    assert len(accesses_to(samples, where["counters"])) > ENOUGH


@pytest.mark.parametrize("flags", [(), ("--no-heap",)])
def test_thread_locals_have_addresses(bumping, flags):
    where, samples = record(*flags, bumping, "tls", 200)
    assert len(accesses_to(samples, where["own"])) > ENOUGH


def test_a_pointer_in_the_red_zone_is_recovered(bumping):
    where, samples = record(program("bumping", "-O0"), "leaf", 400)
    assert len(accesses_to(samples, where["counters"])) > ENOUGH


def test_an_access_inside_libc_names_its_caller(bumping):
    where, samples = record(bumping, "locking", 150)
    inside = [s for at in range(0, 20, 4) for s in accesses_to(samples, where["lock"] + at)]
    named = [s for s in inside
             if any(0 < int(ip, 16) - where["locking"] < 512 for ip in s["fields"]["callers"])]
    assert len(named) > max(ENOUGH, 0.9 * len(inside))


def test_call_chains_come_with_g(bumping):
    where, samples = record("-g", program("bumping", "-O0"), "threads", 100)
    chains = [str(s["call_chain"]) for s in accesses_to(samples, where["counters"])]
    assert sum("'main'" in chain for chain in chains) > ENOUGH


@pytest.mark.parametrize("engine, method, is_whole", [
    ("timer", "dwarf", True), ("signal", "dwarf", True), ("timer", "dwarf,1024", False)])
def test_dwarf_chains_need_no_frame_pointers(bumping, engine, method, is_whole):
    done = c2c("record", "--engine", engine, "--call-graph", method, program("deep_calls"))
    samples = accesses_to(script(), announced(done.stdout)["counter"])
    chains = [str(sample["call_chain"]) for sample in samples]
    assert len(chains) > ENOUGH
    for chain in chains:
        assert chain.count("'descend") >= 4
        assert (chain.count("'descend") == 10 and "'main'" in chain) == is_whole


def test_flags_may_follow_two_dashes_as_in_perf(bumping):
    where, samples = record("--", "-g", "-F", 500, "--", program("bumping", "-O0"), "threads", 200)
    chains = [str(s["call_chain"]) for s in accesses_to(samples, where["counters"])]
    assert sum("'main'" in chain for chain in chains) > ENOUGH


def test_the_node_of_a_page_precedes_its_samples(bumping):
    where, samples = record(bumping, "threads", 300)
    page = where["counters"] & -os.sysconf("SC_PAGE_SIZE")
    notes = [s for s in of_event(samples, "c2c/page-node/") if address(s) == page]
    assert Path(f"/sys/devices/system/node/node{notes[0]['fields']['node']}").is_dir()
    assert samples.index(notes[0]) < samples.index(accesses_to(samples, where["counters"])[0])


@pytest.mark.parametrize("flags", [(), ("--call-graph", "dwarf")])
def test_the_file_is_private_and_holds_no_registers_or_stack(bumping, flags):
    record(*flags, bumping, "secret", 100)
    assert struct.pack("=Q", 0x7465726365736568) not in Path("perf.data").read_bytes()
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600


@pytest.mark.parametrize("flags, symbol", [((), "counters"), (("-N",), None)])
def test_the_cache_keeps_names_after_the_binary_is_gone(bumping, flags, symbol):
    where, _ = record(*flags, bumping, "threads", 50)
    bumping.unlink()
    assert accesses_to(script(), where["counters"])[0]["data"]["symbol"] == symbol


def test_a_delay_skips_the_start(bumping):
    _, samples = record("-D", 60000, bumping, "threads", 50)
    assert not ticks(samples)
    where, samples = record("-D", 100, bumping, "threads", 300)
    assert ticks(samples)[0]["time_ns"] - samples[0]["time_ns"] >= 100e6
    assert accesses_to(samples, where["counters"])[0]["data"]["symbol"] == "counters"


def test_a_duration_ends_the_command_with_success(bumping):
    where, samples = record("--duration", 0.5, bumping, "threads", 100000)
    assert ticks(samples) and "finished" not in where


def test_attaching_covers_old_and_new_threads_and_leaves_the_target(bumping):
    with running(bumping, "serve", 100000) as target:
        where = announced(target.stdout.readline() + target.stdout.readline())
        with recording("-p", target.pid) as recorder:
            wait_for_samples(ENOUGH)
            print(file=target.stdin, flush=True)
            wait_for_samples(len(script()) + 400)
            recorder.terminate()
            assert recorder.wait() == 0
        assert target.poll() is None
    old, new = (accesses_to(script(), where["counters"] + at) for at in (0, 8))
    assert len(old) > ENOUGH and len(new) > ENOUGH
    assert old[0]["data"]["symbol"] == "counters" and old[0]["thread"] == "bumping"


def test_attaching_to_a_thread_samples_only_that_thread(bumping):
    with running(bumping, "threads", 100000) as target:
        target.stdout.readline()
        c2c("record", *TIMER, "-t", target.pid, "--duration", 0.5)
    assert {s["tid"] for s in ticks(script())} == {target.pid}


def test_the_recording_ends_with_the_attached_target(bumping):
    with running(bumping, "serve", 100000) as target, recording("-p", target.pid) as recorder:
        wait_for_samples(1)
        target.stdin.close()
        assert recorder.wait(timeout=60) == 0


def test_a_target_in_other_namespaces_keeps_its_names(bumping):
    unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--kill-child"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this user cannot make namespaces")
    os.mkdir("hidden")
    inside = "mount -t tmpfs none hidden && cp bumping hidden && exec hidden/bumping serve 100000"
    with running(*unshare, "sh", "-c", inside) as outer:
        where = announced(outer.stdout.readline())
        pid = subprocess.check_output(["pgrep", "-P", str(outer.pid)], text=True).strip()
        c2c("record", *TIMER, "-p", pid, "--duration", 0.5)
    hits = accesses_to(script(), where["counters"])
    assert hits[0]["pid"] == int(pid) and hits[0]["data"]["symbol"] == "counters"


def test_an_unprivileged_user_can_record(bumping):
    if os.getuid() != 0 or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("needs root, to become another user, and a paranoid level of at most 2")
    shutil.copy(C2C, "c2c")
    os.chmod(".", 0o777)
    done = subprocess.run(["./c2c", "record", *TIMER, "-N", "./bumping", "threads", "100"],
                          user=NOBODY, group=NOBODY, capture_output=True, text=True, check=True)
    assert len(accesses_to(script("-f"), announced(done.stdout)["counters"])) > ENOUGH


@pytest.mark.parametrize("flags", [(), ("-g",), ("--call-graph", "dwarf"), ("-z",)])
def test_perf_opens_the_recording(bumping, flags):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    _, samples = record(*flags, bumping, "threads", 100)
    printed = subprocess.check_output(["perf", "script", "-F", "event"], text=True)
    assert printed.count("timer/mem-stores/u") == len(of_event(samples, "timer/mem-stores/u"))
    assert printed.count("c2c/probe/") == len(of_event(samples, "c2c/probe/")) > 0
    report = subprocess.check_output(["perf", "report", "--stdio"], text=True)
    assert "timer/mem-stores/u" in report and "bump" in report
