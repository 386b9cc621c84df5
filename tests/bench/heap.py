"""What the heap tracker costs: the time of a recording over that of one with --no-heap."""
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from harness import C2C, ROOT, build

RUNS = 9
PYTHON_WORK = """
import ast, inspect, json, argparse
for _ in range(30):
    json.loads(json.dumps(ast.dump(ast.parse(inspect.getsource(argparse))).split()))
"""


def recorder(flags):
    return [C2C, "record", "-N", *flags, "--"]


def seconds_of(*command):
    start = time.monotonic()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.monotonic() - start


def whole_run(*command):
    return lambda flags: seconds_of(*recorder(flags), *command)


def redis(flags):
    """Only the server is recorded. It listens on a Unix socket alone."""
    command = [*recorder(flags), "./redis-server", "--port", "0", "--unixsocket", "socket",
               "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not os.path.exists("socket"):
                if server.poll() is not None:
                    raise RuntimeError("Redis did not start")
                time.sleep(0.01)
            return seconds_of("redis-benchmark", "-s", "socket", "-t", "set,get,lpush,hset",
                              "-n", 200000, "-r", 100000, "-P", 16)
        finally:
            server.terminate()


def compare(title, target, measure):
    """In turns, so that all three meet the same noise."""
    runs = [(measure(["--no-heap"]), measure([]), measure(["--no-heap"])) for _ in range(RUNS)]
    tracked = statistics.median(2 * with_it / (before + after) for before, with_it, after in runs)
    control = statistics.median(after / before for before, _, after in runs)
    print(f"heap tracker, {title}: {tracked:.2f}x (target {target}); "
          f"--no-heap against itself {control:.2f}x", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        pairs = build(ROOT / "tests" / "programs" / "heap_pairs.cpp", folder)
        leveldb = build(ROOT / "tests" / "bench" / "leveldb_reads.c", folder)
        seconds_of(leveldb, "database", "fill")
        # The server and the checker are one program, and this package starts no service.
        os.symlink(shutil.which("redis-check-rdb"), "redis-server")
        python = [sys.executable, "-c", PYTHON_WORK]
        for title, target, measure in [
            ("two threads of malloc and free", 1.3, whole_run(pairs, 400000)),
            ("two threads of new and delete", 1.3, whole_run(pairs, 400000, "new")),
            ("LevelDB", 1.05, whole_run(leveldb, "database")),
            ("Redis", 1.05, redis),
            ("Python", 1.05, whole_run(*python)),
            ("Python with every object from malloc", 1.05,
             whole_run("env", "PYTHONMALLOC=malloc", *python)),
        ]:
            compare(title, target, measure)


if __name__ == "__main__":
    main()
