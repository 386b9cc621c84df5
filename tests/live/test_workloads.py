"""Every workload with a known answer, recorded for real, and the loop of fixing one."""
import os
import shutil

import pytest
import scoring
from harness import WORKLOADS, build, c2c, header, report

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2,
                                reason="contention needs two CPUs")


# `make accuracy` has all the realistic programs, among them some that are found only most times.
SOURCES = scoring.workloads() + [scoring.REALISTIC / name for name in [
    "fs_pool_constant_beside_atomic.c", "fs_short_tasks.c", "fs_straddling_tickets.cpp",
    "ok_buffer_handoff.cpp", "ok_rare_stamp.c", "ts_scattered_reader.c"]]


def findings_of(*command):
    c2c("record", *command)
    return report()["findings"]


def built(source, fixed=False):
    compiler = header(source)["build"][0]
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return build(source, os.getcwd(), fixed)


def is_clean(source):
    return header(source)["expect"] == ["clean"]


@pytest.mark.parametrize("source", [s for s in SOURCES if not is_clean(s)],
                         ids=lambda source: source.stem)
def test_contention_is_found_and_named(source):
    findings = findings_of(built(source))
    assert not scoring.missed(source, findings), c2c("report").stdout
    assert not scoring.false_alarm(source, False, findings)
    assert not scoring.misnamed(source, findings, c2c("report").stdout)


@pytest.mark.parametrize("source",
                         [s for s in SOURCES if is_clean(s) or scoring.has_twin(s)],
                         ids=lambda source: source.stem)
def test_no_alarm_without_false_sharing(source):
    fixed = not is_clean(source)
    findings = findings_of(built(source, fixed))
    assert not scoring.false_alarm(source, fixed, findings), c2c("report").stdout


# Without a percentile there is no latency histogram, whose counters are truly shared.
SYSBENCH_MEMORY = ["sysbench", "memory", "--threads=2", "--time=1", "--memory-total-size=0",
                   "--memory-block-size=16K", "--memory-scope=global", "--percentile=0"]


@pytest.mark.parametrize("command, verdicts", [
    ("stress-ng --cacheline 2 --cacheline-method atomicinc -t 1".split(),
     {"false-sharing", "mixed"}),
    ("sysbench mutex --threads=2 --mutex-num=1 --mutex-loops=0 --mutex-locks=20000000 run".split(),
     {"true-sharing"}),
    ([*SYSBENCH_MEMORY, "--memory-oper=write", "run"], {"true-sharing"}),
    ([*SYSBENCH_MEMORY, "--memory-oper=read", "run"], {None}),
    ("sysbench cpu --threads=2 --time=1 run".split(), {None}),
], ids=["stress-ng", "mutex", "memory write", "memory read", "cpu"])
def test_stripped_programs_from_the_distribution(command, verdicts):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    findings = findings_of(*command)
    assert (findings[0]["verdict"] if findings else None) in verdicts, c2c("report").stdout


def test_diff_names_the_old_run_after_a_rebuild_in_place():
    source = WORKLOADS / "fs_heap_array.c"
    program = built(source)
    c2c("record", "-o", "before.data", program)
    os.replace(built(source, fixed=True), program)
    c2c("record", "-o", "after.data", program)

    rows = [row.split() for row in c2c("diff", "before.data", "after.data").stdout.splitlines()]
    assert ["gone", "false", "sharing"] in [row[:3] for row in rows]
    assert "scan_state" in c2c("diff", "--json", "before.data", "after.data").stdout


def test_run_keeps_json_apart_from_the_program_and_fails_with_it():
    done = c2c("run", "--json", "sh", "-c", "echo hello; exit 7", status=1)
    assert done.stdout.lstrip().startswith("{") and "hello" in done.stderr
    assert "failed with status 7" in done.stderr
    assert "no-such-program" in c2c("run", "no-such-program", status=1).stderr
