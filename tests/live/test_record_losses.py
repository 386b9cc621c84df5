"""Whatever befalls the recorder, the file stays readable and the workload unharmed."""
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import C2C, c2c, script
from recorded import (TIMER, accesses_to, announced, program, record, recording, require_timer,
                      running, ticks, wait_for, wait_for_samples)

CAP_IPC_LOCK = 14


@pytest.fixture
def bumping():
    require_timer()
    return program("bumping")


def test_a_killed_recorder_leaves_names_and_a_running_workload(bumping):
    with recording(bumping, "serve", 100000) as recorder:
        wait_for_samples(100)
        recorder.kill()
        recorder.wait()
        recorder.stdin.close()
        where = announced(recorder.stdout.read())
    assert "finished" in where
    hits = accesses_to(script(), where["counters"])
    assert len(hits) > 20 and hits[0]["data"]["symbol"] == "counters"


def test_a_file_size_limit_ends_only_the_recording(bumping):
    limit = 64 * 1024
    Path("perf.data").write_text("previous")
    done = c2c("record", *TIMER, "-N", "-F", 4000, bumping, "threads", 300, status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "finished" in done.stdout and "File too large" in done.stderr
    assert ticks(script())
    assert Path("perf.data.old").read_text() == "previous"


def test_a_full_disk_ends_only_the_recording(bumping):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this user cannot make a mount namespace")
    os.mkdir("small")
    done = subprocess.run(
        [*unshare, "sh", "-c", 'mount -t tmpfs -o size=64k none small && "$@"; cp small/data .',
         "sh", C2C, "record", *TIMER, "-F", "4000", "-o", "small/data", bumping, "threads", "300"],
        capture_output=True, text=True)
    assert "finished" in done.stdout and "No space left" in done.stderr
    assert ticks(script("-i", "data"))


def test_a_closed_pipe_ends_only_the_recording(bumping):
    with recording("-o", "-", bumping, "threads", 500, text=False) as recorder:
        Path("perf.data").write_bytes(recorder.stdout.read(30000))
        recorder.stdout.close()
        said = recorder.stderr.read()
        assert recorder.wait() == 1
    assert b"finished" in said and b"Broken pipe" in said
    assert ticks(script())


def test_lost_samples_are_counted_with_the_flag_that_avoids_them(bumping):
    steps = f"echo; read go; {bumping} threads 100; read go"
    with recording("-m", 4, "sh", "-c", steps) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        print(file=recorder.stdin, flush=True)
        assert any("finished" in line for line in recorder.stdout)
        recorder.send_signal(signal.SIGCONT)
        said = recorder.communicate("\n")[1]
    lost = re.search(r"lost (\d+) records .* -m 16", said)
    assert int(lost[1]) > 100


def test_a_thousand_threads_lose_nothing(bumping):
    done = c2c("record", *TIMER, bumping, "crowd", 2)
    assert "lost" not in done.stderr
    assert len({s["tid"] for s in ticks(script())}) > 700


def test_a_starved_recorder_is_not_told_to_use_larger_buffers(bumping):
    cpu = min(os.sched_getaffinity(0))
    drop = ["setpriv", "--bounding-set", "-sys_nice"] if os.getuid() == 0 else []
    done = subprocess.run([*drop, "prlimit", "--nice=0", "taskset", "-c", str(cpu), C2C, "record",
                           *TIMER, "-N", "-m", "4", bumping, "crowd", "3"],
                          capture_output=True, text=True, check=True)
    assert re.search(r"lost \d+ records while c2c waited for a CPU.*nice -n 19", done.stderr)


def test_the_buffers_of_root_grow_with_the_rate(bumping):
    capabilities = re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[1]
    if not int(capabilities, 16) >> CAP_IPC_LOCK & 1 or os.cpu_count() > 64:
        pytest.skip("needs CAP_IPC_LOCK, and few enough CPUs to leave room to grow")

    def pages(rate):
        said = c2c("record", *TIMER, "-v", "-F", rate, "true").stderr
        return int(re.search(r"(\d+) pages for each CPU", said)[1])
    assert pages(10000) > pages(1000)


def resident_kb(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_memory_does_not_grow_at_10_khz_among_short_lived_tasks(bumping):
    with recording("-F", 10000, "-o", "/dev/null", bumping, "churn", 30) as recorder:
        def churn(rounds):
            for _ in range(rounds):
                recorder.stdin.write("x")
                recorder.stdin.flush()
                assert any("done" in line for line in recorder.stdout)
            return resident_kb(recorder.pid)
        # The decoder's caches take a while to fill. The margin is 75 bytes for each task.
        settled = churn(6)
        assert churn(10) < settled + 1500


def test_a_descriptor_limit_is_named_with_its_remedy(bumping):
    with running(bumping, "crowd", 100000) as target:
        wait_for(lambda: len(os.listdir(f"/proc/{target.pid}/task")) > 50)
        target.send_signal(signal.SIGSTOP)
        done = c2c("record", *TIMER, "-p", target.pid, status=1,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (8, 8)))
    assert "ulimit -n" in done.stderr and not Path("perf.data").exists()


def test_a_locked_memory_limit_is_named_with_its_remedy(bumping):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 0:
        pytest.skip("at this paranoid level the kernel does not limit locked memory")
    drop = ["setpriv", "--bounding-set", "-ipc_lock"] if os.getuid() == 0 else []
    done = subprocess.run([*drop, "prlimit", "--memlock=0", C2C, "record", *TIMER, "-m", "256M",
                           "true"], capture_output=True, text=True)
    assert done.returncode == 1 and "ulimit -l" in done.stderr


def test_odd_paths_are_kept(bumping):
    os.mkdir("a földer $(x)")
    odd = shutil.copy(bumping, "a földer $(x)/prög \x1b[1m")
    where, samples = record(odd, "threads", 50, env=os.environ | {"LC_ALL": "C"})
    hit = accesses_to(samples, where["counters"])[0]
    assert hit["data"]["symbol"] == "counters" and "a földer $(x)" in hit["code"]["map"]
