"""Watches a program whose contention starts and stops on request."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import C2C, ROOT, build, c2c
from screen import Screen

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


@pytest.fixture
def program(tmp_path):
    return build(ROOT / "tests" / "programs" / "switched_contention.c", tmp_path)


@needs_tmux
def test_the_browser_follows_the_program(program):
    with Screen(C2C, "top", "-d", "300ms", program) as screen:
        screen.wait_for("[live]", "false sharing", "tallies", without=["started"])
        screen.press("d")
        before = screen.wait_for("False sharing in tallies", "WWWWWWWW").splitlines()[0]
        screen.wait_until(lambda text: before not in text and "False sharing in tallies" in text)

        screen.press("p")
        screen.wait_for("[paused]")
        Path("calm").touch()
        screen.press("p")
        screen.wait_for("no longer among the findings")
        screen.press("q")
        screen.wait_for("No findings")
        screen.press("q")
        assert "started" in screen.wait_for_exit(0)


@needs_tmux
def test_the_last_report_outlasts_the_command():
    with Screen(C2C, "top", "sh", "-c", "echo complaint >&2; exit 7") as screen:
        screen.wait_for("[ended]", "No findings", without=["complaint\n"])
        screen.press("q")
        assert "complaint\n" in screen.wait_for_exit(7)


@needs_tmux
def test_ctrl_c_restores_the_terminal():
    with Screen(C2C, "top", "sleep", "100") as screen:
        screen.wait_for("[live]", "Waiting for samples")
        screen.press("C-c")
        screen.wait_for_exit(128 + signal.SIGINT)


def test_snapshots_of_a_running_process(program):
    with subprocess.Popen([program], stdout=subprocess.PIPE) as target:
        try:
            target.stdout.readline()
            text = c2c("top", "-d", "0.5", "--duration", "2.5", "-p", target.pid).stdout
            assert target.poll() is None
        finally:
            target.kill()
    assert text.count("timer sample") + text.count("hardware sample") >= 2
    assert "false sharing" in text and "tallies" in text
    assert not os.path.exists("perf.data")
