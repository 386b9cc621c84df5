"""The time and memory of `c2c report` and `c2c mem report`, beside perf's on the same file."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import C2C, simulate, tool

MILLION = 1_000_000
SHAPE_SAMPLES = 200_000
LIBRARIES = Path("/usr/lib") / f"{os.uname().machine}-linux-gnu"


def large_binary():
    """A C++ library with source lines: gcc's own libtsan, unless the environment names another."""
    return os.environ.get("BENCH_BINARY") or next(LIBRARIES.glob("libtsan.so.*")).resolve()


SHAPES = {
    "call chains 16 deep": ["--callchain-depth", 16],
    "100,000 hot lines": ["--hot-lines", 100_000],
    "10M cold lines": ["--cold-lines", 10 * MILLION],
    "512 CPUs on 8 nodes": ["--cpus", 512, "--nodes", 8],
    "256 processes": ["--processes", 256],
    "zstd": ["--zstd", 1],
    "large C++ binary": ["--binary", large_binary()],
}


def measure(command, runs):
    """The median seconds and the peak resident megabytes."""
    seconds, peak = [], 0
    for _ in range(runs):
        start = time.perf_counter()
        # perf 6.1 dies of SIGPIPE when a recorded binary is missing, so that stays ignored.
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                 restore_signals=False)
        _, status, usage = os.wait4(child.pid, 0)
        seconds.append(time.perf_counter() - start)
        child.returncode = status
        if status:
            sys.exit(f"{command} failed with wait status {status}")
        peak = max(peak, usage.ru_maxrss / 1024)
    return statistics.median(seconds), peak


def generate(samples, *options):
    Path("perf.data").unlink(missing_ok=True)
    tool("synth", "--samples", samples, "--output", "perf.data", *options)


def ours(*command, runs=5):
    return measure([C2C, *command, "report", "--stdio"], runs)


def theirs(command):
    return measure(["perf", command, "report", "--stdio"], 1)


def bench_sizes():
    generate(MILLION)
    (perf_s, perf_mb), (our_s, our_mb) = theirs("c2c"), ours()
    print(f"1M samples: perf {perf_s:.2f} s {perf_mb:.0f} MB, c2c {our_s:.3f} s {our_mb:.0f} MB: "
          f"{perf_s / our_s:.0f}x the speed (target 100) in {our_mb / perf_mb:.1%} (5%)")
    mem_perf_s, mem_s = theirs("mem")[0], ours("mem")[0]
    print(f"mem report, 1M samples: perf {mem_perf_s:.2f} s, c2c {mem_s:.3f} s: "
          f"{mem_perf_s / mem_s:.0f}x the speed (50)")
    generate(10 * MILLION)
    large_s, large_mb = ours(runs=3)
    print(f"10M samples: {large_s:.2f} s {large_mb:.0f} MB: {large_s / our_s:.1f}x the time of 1M "
          f"(12) in {large_mb / perf_mb:.1%} of perf's memory for 1M (10%)")
    simulate("server", ticks=MILLION, threads=64)
    timer_s, timer_mb = ours()
    print(f"1M timer ticks: {timer_s:.3f} s {timer_mb:.0f} MB: "
          f"{timer_s / our_s:.1f}x the time of 1M samples (3)")


def bench_shape(name, options):
    generate(SHAPE_SAMPLES, *options)
    perf_s, (base_s, base_mb) = theirs("c2c")[0], ours()
    growth = []
    for factor in (10, 100):
        generate(SHAPE_SAMPLES * factor, *options)
        seconds, megabytes = ours(runs=1)
        growth.append(f"{factor}x the samples: {seconds / base_s:.1f}x the time, "
                      f"{megabytes / base_mb:.1f}x the memory")
    print(f"{name}: perf {perf_s:.2f} s, c2c {base_s:.3f} s {base_mb:.0f} MB: "
          f"{perf_s / base_s:.0f}x the speed (50); {'; '.join(growth)}")


def main():
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        bench_sizes()
        for name, options in SHAPES.items():
            bench_shape(name, options)


if __name__ == "__main__":
    main()
