import os
import re

import pytest
from harness import WORKLOADS, build, c2c, report

HARDWARE = ["pebs", "ibs", "spe", "power"]


def rows(*words):
    """The name, answer and explanation of each of the doctor's rows."""
    output = c2c("doctor", *words).stdout
    found = re.findall(r"^  (\S.{15})(\w+) +(.*(?:\n {20,}.*)*)", output, re.M)
    return {name.strip(): (answer, " ".join(text.split())) for name, answer, text in found}


@pytest.mark.parametrize("engine", HARDWARE + ["timer", "signal"])
def test_the_doctor_agrees_with_the_recorder(engine):
    answer, text = rows()[engine]
    done = c2c("record", "--engine", engine, "true", status=None)
    if answer in ("yes", "partly"):
        assert done.returncode == 0, done.stderr
    else:
        assert text[:40] in done.stderr
        assert done.returncode == 1


def test_the_self_test_passes_with_each_usable_engine(tmp_path, monkeypatch):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("contention needs two CPUs")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    usable = {name for name, (answer, _) in rows().items() if answer == "yes"}
    results = rows("--self-test")
    assert results["signal"][0] == "passed"
    for name, (answer, _) in results.items():
        assert answer == ("passed" if name in usable else "skipped")
    assert list(tmp_path.iterdir()) == []


def test_the_self_test_refuses_a_single_cpu():
    cpu = min(os.sched_getaffinity(0))
    done = c2c("doctor", "--self-test", status=1, preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert "two cores" in done.stderr


@pytest.mark.parametrize("engine", HARDWARE)
def test_hardware_finds_false_sharing_and_clears_its_fix(engine, tmp_path):
    answer, text = rows()[engine]
    if answer != "yes":
        pytest.skip(text)
    for fixed in (False, True):
        c2c("record", "--engine", engine, build(WORKLOADS / "fs_heap_array.c", tmp_path, fixed))
        result = report()
        assert result["engine"] == engine
        assert ("false-sharing" in [finding["verdict"] for finding in result["findings"]]) != fixed
