"""Recorders that share a folder, as under `make -j`, or run in a shell's loop."""
import json
import os
import shlex
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import C2C, c2c, report
from recorded import program, recording, require_timer, running, wait_for_samples

WAITING = ("sh", "-c", "echo ready >&2; read go", "first")


def wait_until_ready(process):
    assert any(line == "ready\n" for line in process.stderr)


def announced_file(said):
    words = shlex.split(said.split("`")[-2])
    return words[-1] if "-i" in words else "perf.data"


@pytest.mark.parametrize("nr_others", [1, 2])
def test_run_judges_its_own_recording(nr_others):
    with running(C2C, "run", "--json", *WAITING, stderr=subprocess.PIPE) as run:
        wait_until_ready(run)
        for _ in range(nr_others):
            c2c("record", "false", status=1)
        document = json.loads(run.communicate("\n", timeout=60)[0])
    assert document["target"].startswith("sh") and document["ending"]["code"] == 0


@pytest.mark.parametrize("nr_others", [1, 2])
def test_a_recorder_says_where_its_displaced_file_is(nr_others):
    with running(C2C, "record", *WAITING, stderr=subprocess.PIPE) as recorder:
        wait_until_ready(recorder)
        for _ in range(nr_others):
            c2c("record", "true")
        said = recorder.communicate("\n", timeout=60)[1]
    assert recorder.returncode == 0 and "its own -o" in said
    document = report("-i", announced_file(said))
    assert document["target"].startswith("sh") and document["ending"]["code"] == 0
    assert report()["target"] == "true"


def test_a_file_that_cannot_be_saved_is_not_announced():
    os.mkdir("folder")
    said = c2c("record", "-o", "folder/perf.data", "rm", "-r", "folder", status=1).stderr
    assert "was removed" in said and "wrote" not in said


def test_recorders_that_start_together_all_succeed():
    with ExitStack() as stack:
        runs = [stack.enter_context(running(C2C, "run", "--json", "true")) for _ in range(8)]
        for run in runs:
            assert json.loads(run.communicate(timeout=60)[0])["target"] == "true"
    assert not list(Path().glob(".c2c-*"))


def interrupt_loop(subcommand, command):
    """Returns bash's status, and what it printed after Ctrl-C."""
    loop = f'for _ in 1; do "$0" {subcommand} sh -c "$1"; echo went on; done'
    with running("bash", "-c", loop, C2C, command, stderr=subprocess.PIPE) as shell:
        wait_until_ready(shell)
        os.killpg(shell.pid, signal.SIGINT)
        printed = shell.communicate(timeout=60)[0]
    assert report()["ending"]["how"] == "interrupted"
    return shell.returncode, printed


@pytest.mark.parametrize("subcommand", ["record", "run", "mem record"])
def test_ctrl_c_ends_a_loop(subcommand):
    status, printed = interrupt_loop(subcommand, "echo ready >&2; read go")
    assert status == -signal.SIGINT and "went on" not in printed


def test_a_loop_goes_on_if_the_command_answers_ctrl_c():
    status, printed = interrupt_loop("record", "trap 'exit 0' INT; echo ready >&2; read go")
    assert status == 0 and "went on" in printed


@pytest.mark.parametrize("flags, status", [([], 0), (["--duration", 100], -signal.SIGINT)])
def test_ctrl_c_is_the_ordinary_end_of_an_attachment_without_a_duration(flags, status):
    require_timer()
    with running(program("bumping"), "tls", 100000) as target:
        with recording("-p", target.pid, *flags) as recorder:
            wait_for_samples(20)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(timeout=60) == status
    assert report()["ending"]["how"] == "interrupted"
