"""The recorded command runs as it would have alone."""
import os
import pty
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import C2C, c2c, script
from recorded import TIMER, program, recording, require_timer, running, ticks, wait_for_samples


@pytest.fixture(autouse=True)
def timer(scratch):
    require_timer()


def test_streams_and_status_pass_through():
    done = c2c("record", "-q", "sh", "-c", "cat; echo oops >&2; exit 7", input="hello", status=7)
    assert (done.stdout, done.stderr) == ("hello", "oops\n")


def test_death_by_a_signal_is_128_plus_its_number():
    done = c2c("record", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)
    assert f"sh was killed by signal {signal.SIGUSR1:d} (" in done.stderr


def test_a_process_that_is_left_running_is_named():
    done = c2c("record", "sh", "-c", "sleep 60 >&- 2>&- & echo $!")
    os.kill(int(done.stdout), signal.SIGKILL)
    assert f"left PID {int(done.stdout)} running" in done.stderr
    assert "left PID" not in c2c("record", "sh", "-c", "true | cat").stderr


def test_waiting_for_the_reader_of_a_fifo_can_be_interrupted():
    os.mkfifo("fifo")
    with recording("-o", "fifo", "touch", "ran") as recorder:
        # Too short a wait can only make this pass.
        time.sleep(0.3)
        recorder.terminate()
        assert recorder.wait(timeout=60) == -signal.SIGTERM
    assert not Path("ran").exists()


def test_one_line_names_the_engine_and_one_the_file():
    lines = c2c("record", *TIMER, "-o", "it's $x", "true").stderr.splitlines()
    assert len(lines) == 2 and "timer" in lines[0]
    assert shlex.split(lines[1].split("`")[1]) == ["c2c", "report", "-i", "it's $x"]


@pytest.mark.parametrize("command, status", [("./missing", 127), ("not-on-the-path", 127),
                                             ("./plain", 126), ("./bad-interpreter", 127)])
def test_a_command_that_cannot_run_leaves_the_previous_recording(command, status):
    Path("perf.data").write_text("previous")
    Path("plain").touch()
    Path("bad-interpreter").write_text("#!/missing\n")
    os.chmod("bad-interpreter", 0o755)
    assert f"cannot run {command}" in c2c("record", command, status=status).stderr
    assert Path("perf.data").read_text() == "previous"


def test_an_unwritable_output_stops_the_command_from_running():
    done = c2c("record", "-o", "missing/perf.data", "touch", "ran", status=1)
    assert "missing/perf.data" in done.stderr and not Path("ran").exists()


@pytest.mark.parametrize("probe", [["ls", "/proc/self/fd"], ["cat", "/proc/self/limits"],
                                   ["grep", "^Sig[BI]", "/proc/self/status"]])
def test_no_descriptor_limit_or_signal_state_leaks(probe):
    def unusual():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
    alone = subprocess.check_output(probe, text=True, preexec_fn=unusual)
    assert c2c("record", *TIMER, "--estimate", *probe, preexec_fn=unusual).stdout == alone


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_the_command_and_leaves_a_whole_file(number):
    with recording(program("bumping"), "threads", 100000) as recorder:
        wait_for_samples(20)
        recorder.send_signal(number)
        assert recorder.wait(timeout=60) == (-number if number == signal.SIGINT else 128 + number)
    assert c2c("script").stderr == "" and ticks(script())


def test_ctrl_c_reaches_the_command_once():
    child = ("import signal, sys; signal.pthread_sigmask(0, [2]); print('ready', flush=True); "
             "signal.sigwait([2]); sys.exit(9 if signal.sigtimedwait([2], 0.3) else 5)")
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(C2C, ["c2c", "record", "-q", "/usr/bin/python3", "-c", child])
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 5
    os.close(terminal)
    assert c2c("script").stderr == ""


def test_run_reports_after_an_interrupt_and_says_so():
    with running(C2C, "run", program("bumping"), "threads", 100000, stderr=subprocess.PIPE) as run:
        wait_for_samples(20)
        run.send_signal(signal.SIGINT)
        printed, said = run.communicate(timeout=60)
    assert "timer samples" in printed and "was interrupted" in said
    assert run.returncode == -signal.SIGINT


def test_a_second_signal_ends_a_command_that_ignores_the_first():
    with recording("sh", "-c", "trap '' INT; echo ready; exec sleep 100") as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGINT)
        assert any("waiting for sh" in line for line in recorder.stderr)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(timeout=60) == 128 + signal.SIGTERM


def test_a_recording_on_standard_output_is_kept_apart_from_the_command():
    done = c2c("record", *TIMER, "-o", "-", program("bumping"), "threads", 50, text=False)
    assert b"finished" in done.stderr
    Path("perf.data").write_bytes(done.stdout)
    assert ticks(script())
