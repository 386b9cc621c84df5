"""What the recorder's memory grows by for each busy CPU, beyond the rings."""
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import C2C, ROOT, build

SECONDS = 4


def peak_kib(program, cpus):
    """Each CPU runs a copy of the program. The rings and mapped binaries are not anonymous."""
    copies = " ".join(f"taskset -c {cpu} {program} locking {SECONDS * 1000} &" for cpu in cpus)
    command = [C2C, "record", "-qN", "-F", "1000", "sh", "-c", f"{copies} wait"]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as recorder:
        status = Path(f"/proc/{recorder.pid}/status")
        while found := re.search(r"RssAnon:\s*(\d+)", status.read_text()):
            peak = max(peak, int(found[1]))
            time.sleep(0.1)
    if recorder.returncode:
        raise subprocess.CalledProcessError(recorder.returncode, command)
    return peak


def main():
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        print("the recorder's memory for each CPU was not measured, which takes two CPUs")
        return
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        bumping = build(ROOT / "tests" / "programs" / "bumping.c", folder)
        one, every = peak_kib(bumping, cpus[:1]), peak_kib(bumping, cpus)
    print(f"the recorder's memory: {one:,} KiB with one busy CPU and {every:,} KiB with "
          f"{len(cpus)}, or {(every - one) // (len(cpus) - 1):,} KiB for each further CPU "
          "(target 1,024)")


if __name__ == "__main__":
    main()
