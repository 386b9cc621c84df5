"""What recording costs `pigz -p2`, in CPU time, beside a control of pigz against itself."""
import os
import random
import subprocess
import tempfile
from statistics import median

from harness import C2C

PAIRS = 11
PIGZ = ["pigz", "-p2", "-c", "input"]


def write_input():
    """About 60 MB of text that compresses as prose does."""
    rng = random.Random(1)
    letters = "etaoinshrdlucmfwyp"
    words = ["".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(5000)]
    with open("input", "w") as file:
        file.write(" ".join(rng.choices(words, k=1_000_000)) * 9)


def cpu_seconds(command):
    """The CPU time of the command with its children, and of its own process alone."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    with open(f"/proc/{child.pid}/schedstat") as file:
        own = int(file.read().split()[0]) / 1e9
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return usage.ru_utime + usage.ru_stime, own


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HOME"] = folder
        write_input()
        recorded, control, recorder = [], [], []
        for _ in range(PAIRS):
            plain, _ = cpu_seconds(PIGZ)
            total, own = cpu_seconds([C2C, "record", "-q", *PIGZ])
            recorded.append(total / plain)
            recorder.append(own / plain)
            control.append(cpu_seconds(PIGZ)[0] / plain)
    print(f"recording pigz -p2, median of {PAIRS} pairs: {median(recorded):.3f}x the CPU time "
          f"(target 1.03), of which the recorder's loop {median(recorder):.1%} (1%); "
          f"pigz against itself {median(control):.3f}x")


if __name__ == "__main__":
    main()
