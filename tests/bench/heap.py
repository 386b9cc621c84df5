"""What the heap tracker costs: for each allocation and release, and on a real program."""
import os
import sys
import tempfile
import time

from harness import ROOT, build, c2c

RUNS = 5
PATTERNS = [
    ("malloc and free at once, 4 frames", ["0", "1"]),
    ("malloc and free at once, 16 frames", ["30", "1"]),
    ("malloc and free 100 at a time, 4 frames", ["0", "100"]),
    ("malloc and free 100 at a time, 16 frames", ["30", "100"]),
    ("new and delete at once, 4 frames", ["0", "1", "new"]),
]
# With PYTHONMALLOC=malloc, each of its objects is a call of malloc().
PYTHON_WORK = """
import ast, inspect, json, argparse
for _ in range(15):
    json.loads(json.dumps(ast.dump(ast.parse(inspect.getsource(argparse))).split()))
"""


def record(folder, flags, *command, **options):
    return c2c("record", "-o", f"{folder}/perf.data", "-N", *flags, "--", *command, **options)


def best_of(measure):
    """Without and with the tracker, in turns so that both meet the same noise."""
    runs = [(measure(["--no-heap"]), measure([])) for _ in range(RUNS)]
    return [min(column) for column in zip(*runs)]


def python_seconds(folder, flags):
    start = time.monotonic()
    record(folder, flags, sys.executable, "-c", PYTHON_WORK,
           env=os.environ | {"PYTHONMALLOC": "malloc"})
    return time.monotonic() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        pairs = build(ROOT / "tests" / "programs" / "heap_pairs.cpp", folder)
        for title, words in PATTERNS:
            plain, tracked = best_of(
                lambda flags: float(record(folder, flags, pairs, *words).stdout))
            print(f"heap tracker, {title}: {tracked - plain:.0f} ns a pair "
                  f"({plain:.0f} ns without, {tracked:.0f} ns with)")
        plain, tracked = best_of(lambda flags: python_seconds(folder, flags))
        print(f"heap tracker, Python parsing source with every object from malloc: "
              f"{tracked / plain:.2f}x ({plain:.2f} s without, {tracked:.2f} s with)")


if __name__ == "__main__":
    main()
