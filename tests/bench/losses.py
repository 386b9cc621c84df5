"""Whether the recorder keeps up, and in steady memory: with 1,000 threads, and at 10 kHz."""
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import C2C, ROOT, build

WITHOUT_PRIORITY = ["setpriv", "--bounding-set", "-sys_nice"]


def own_memory_mb(pid):
    """Leaves out mapped binaries and the rings. None once the process has exited."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return found and int(found[1]) / 1000


def measure(title, *words, prefix=()):
    start = time.monotonic()
    recorder = subprocess.Popen([*prefix, C2C, "record", "-N", *map(str, words)], text=True,
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    sizes = []
    while (size := own_memory_mb(recorder.pid)) is not None:
        sizes.append(size)
        time.sleep(0.25)
    said = recorder.communicate()[1]
    if recorder.returncode:
        raise RuntimeError(said)
    lost = re.search(r"lost (\d+)", said)
    written = re.search(r"wrote (\d+)", said)
    half = len(sizes) // 2
    print(f"recording {title} for {time.monotonic() - start:.0f} s: {int(written[1]):,} samples, "
          f"{int(lost[1]) if lost else 0:,} lost (target 0); the recorder's memory peaked at "
          f"{max(sizes[:half]):.1f} MB in the first half and {max(sizes[half:]):.1f} MB in the "
          "second", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        bumping = build(ROOT / "tests" / "programs" / "bumping.c", folder)
        # Each thread's work in milliseconds, which makes ten seconds in all.
        crowd = [bumping, "crowd", 10 * len(os.sched_getaffinity(0))]
        if os.getuid() == 0:
            measure("1,000 busy threads as root", *crowd)
        ordinary = WITHOUT_PRIORITY if os.getuid() == 0 else []
        measure("1,000 busy threads at ordinary priority", *crowd, prefix=ordinary)
        measure("the same under `nice -n 19`", "nice", "-n", 19, *crowd, prefix=ordinary)
        measure("two threads at 10 kHz", "-F", 10000, bumping, "threads", 60000)


if __name__ == "__main__":
    main()
