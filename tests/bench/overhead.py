"""What recording costs `pigz -p2`, in CPU time, beside a control of pigz against itself."""
import os
import random
import subprocess
import tempfile
from statistics import median

from harness import C2C

ROUNDS = 15
PIGZ = ["pigz", "-p2", "-c", "input"]


def write_input():
    """About 60 MB of text that compresses as prose does."""
    rng = random.Random(1)
    letters = "etaoinshrdlucmfwyp"
    words = ["".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(5000)]
    with open("input", "w") as file:
        file.write(" ".join(rng.choices(words, k=1_000_000)) * 9)


def cpu_seconds(command):
    """The CPU time of the command and all that it starts."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return usage.ru_utime + usage.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HOME"] = folder
        write_input()
        recorded, control = [], []
        before = cpu_seconds(PIGZ)
        for _ in range(ROUNDS):
            total = cpu_seconds([C2C, "record", "-q", *PIGZ])
            middle, again, after = (cpu_seconds(PIGZ) for _ in range(3))
            recorded.append(2 * total / (before + middle))
            control.append(2 * again / (middle + after))
            before = after
    print(f"recording pigz -p2 ({before:.1f} s of CPU time), median of {ROUNDS} rounds: "
          f"{median(recorded):.3f}x the CPU time (target 1.02); "
          f"pigz against itself {median(control):.3f}x")


if __name__ == "__main__":
    main()
