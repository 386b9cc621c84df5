"""Sampling by signal, as an unprivileged user to whom perf_event_open is refused."""
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import BUILD, C2C, ROOT, WORKLOADS, build, c2c, header, report, script

NOBODY = 65534
MANNERS = ROOT / "tests" / "programs" / "signal_manners.c"


@pytest.fixture(scope="module")
def folder():
    """pytest's own folders, and perhaps the build, are closed to other users."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        shutil.copy(C2C, name)
        shutil.copy(BUILD / "tests" / "tools" / "deny_perf", name)
        yield Path(name)


@pytest.fixture(scope="module")
def manners(folder):
    return build(MANNERS, folder)


def record(folder, *words):
    """Returns the finished process, and the options that read its recording."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    data = folder / "perf.data"
    command = [folder / "deny_perf", folder / "c2c", "record", "-N", "-o", data, *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, **user)
    assert done.returncode == 0, done.stderr
    assert "by signal" in done.stderr
    return done, ["-f", "-i", data]


def accesses(source):
    return [sample for sample in script(*source) if sample["event"].startswith("timer/mem")]


@pytest.mark.parametrize("case", ["handlers", "masks", "alternate-stack", "small-stacks", "timers",
                                  "blocking-calls", "cancellation", "fork-and-exec"])
def test_the_program_behaves_as_before_and_is_sampled(folder, manners, case):
    subprocess.run([manners, case], check=True, capture_output=True)
    done, source = record(folder, "sh", "-c", f"{manners} {case} && echo passed")
    *worked_on, verdict = done.stdout.splitlines()
    assert verdict == "passed", done.stderr
    sampled = {f"{sample['pid']} {sample['data']['address']}" for sample in accesses(source)}
    assert worked_on and set(worked_on) <= sampled


def test_ticks_have_names_and_the_schedulers_period(folder, manners):
    _, source = record(folder, "-g", manners, "handlers")
    ticks = [sample for sample in accesses(source) if sample["data"]["symbol"] == "watched"]
    assert {(tick["thread"], tick["code"]["map"]) for tick in ticks} == {
        ("signal_manners", str(manners))}
    assert all(tick["call_chain"] for tick in ticks)
    coarse_clock = 6
    period = round(time.clock_getres(coarse_clock) * 1e9)
    assert {tick["period"] for tick in ticks} - {0} == {period}


def test_a_variable_keeps_its_name_where_mbind_splits_its_mapping(folder):
    cpus = sorted(os.sched_getaffinity(0))
    program = build(ROOT / "tests" / "programs" / "placed.c", folder)
    if subprocess.run([program, "0", str(cpus[0]), str(cpus[0]), "0"]).returncode:
        pytest.skip("mbind is refused here")
    _, source = record(folder, program, "0.3", str(cpus[0]), str(cpus[-1]), "0")
    assert "placed_page" in {sample["data"]["symbol"] for sample in accesses(source)}


def test_a_static_program_runs_unharmed_with_a_message(folder, tmp_path):
    program = shutil.copy(build(MANNERS, tmp_path, flags=["-static"]), folder / "static")
    done, _ = record(folder, program, "masks")
    assert done.stdout and f"warning: {program} will not be sampled" in done.stderr
    assert done.stderr.count("cannot load into a static program") == 1


@pytest.mark.parametrize("name", ["fs_global_struct.c", "fs_heap_array.c", "fs_dlopen_plugin.c",
                                  "fs_two_processes.c"])
def test_false_sharing_is_found_and_named_and_its_fix_is_clean(folder, name):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("contention needs two CPUs")
    workload = WORKLOADS / name
    _, source = record(folder, build(workload, folder))
    assert report(*source)["findings"][0]["verdict"] in ("false-sharing", "mixed")
    text = c2c("report", "--stdio", *source).stdout
    assert [word for word in header(workload)["names"] if word not in text] == []

    _, source = record(folder, build(workload, folder, fixed=True))
    assert all(found["verdict"] == "true-sharing" for found in report(*source)["findings"])
