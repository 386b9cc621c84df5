"""What recording costs PostgreSQL under `pgbench -S`, in throughput over 30 s.

Three servers run side by side, on Unix sockets only: one recorded, one plain and one as a control.
They are loaded in turns, so that a change in the machine's speed touches all alike.
"""
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from signal import SIGCONT, SIGSTOP

from harness import C2C

SECONDS, TURN_SECONDS = 30, 0.1
PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
# PostgreSQL refuses to run as root.
USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def run(name, *words):
    return subprocess.run([PROGRAMS / name, *map(str, words)], check=True, capture_output=True,
                          text=True, **USER).stdout


@contextmanager
def server(name, *prefix):
    """Yields the folder of its socket."""
    folder = Path(name).resolve()
    run("initdb", "-D", folder, "-A", "trust", "--no-sync")
    command = [*prefix, PROGRAMS / "postgres", "-D", folder, "-k", folder, "-h", ""]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **USER) as process:
        try:
            while subprocess.run([PROGRAMS / "pg_isready", "-q", "-h", folder], **USER).returncode:
                if process.poll() is not None:
                    raise RuntimeError(f"the {name} server did not start")
                time.sleep(0.1)
            run("pgbench", "-h", folder, "-i", "-s", 5, "postgres")
            yield folder
        finally:
            process.terminate()


def transactions(folders, seconds):
    """Loads each server for that long in all. Only one client runs at a time."""
    total = seconds * len(folders)
    clients = [subprocess.Popen([PROGRAMS / "pgbench", "-h", folder, "-S", "-n", "-c4", "-j2",
                                 f"-T{total}", "postgres"], stdout=subprocess.PIPE, text=True,
                                **USER) for folder in folders]
    try:
        for turn in range(round(total / TURN_SECONDS)):
            for number, client in enumerate(clients):
                client.send_signal(SIGCONT if number == turn % len(clients) else SIGSTOP)
            time.sleep(TURN_SECONDS)
    finally:
        for client in clients:
            client.send_signal(SIGCONT)
    return [int(re.search(r"actually processed: (\d+)", client.communicate()[0])[1])
            for client in clients]


def main():
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        os.chmod(scratch, 0o777)
        os.chdir(scratch)
        os.environ["HOME"] = scratch
        recorder = [shutil.copy(C2C, scratch), "record", "-N"]
        folders = [stack.enter_context(server(*words))
                   for words in (["plain"], ["recorded", *recorder], ["control"])]
        plain, recorded, control = transactions(folders, SECONDS)
    print(f"recording PostgreSQL under pgbench -S for {SECONDS} s ({plain / SECONDS:,.0f} a "
          f"second): {2 * recorded / (plain + control):.3f}x the throughput (target 0.95); "
          f"one plain server against another {control / plain:.3f}x")


if __name__ == "__main__":
    main()
