"""What a real recording leaves in the build-ID cache, and in the files that are passed on."""
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import c2c
from recorded import TIMER, program, require_timer


@pytest.fixture
def app():
    require_timer()
    return program("two_counters", "-Wl,--build-id")


def copies_of(app, home="."):
    return list(Path(f"{home}/.debug{app}").glob("*/elf"))


def test_pruning_finds_a_recording_that_was_renamed_in_another_folder(app):
    os.mkdir("runs")
    c2c("record", *TIMER, "-o", "runs/perf.data", app)
    os.rename("runs/perf.data", "runs/baseline")
    c2c("cache", "prune", "--yes")
    assert copies_of(app)
    os.unlink("runs/baseline")
    c2c("cache", "prune", "--yes")
    assert not copies_of(app)


def test_a_large_cache_is_mentioned_when_it_grows(app):
    assert "c2c cache" not in c2c("record", *TIMER, app).stderr
    [copy] = copies_of(app)
    os.truncate(copy, 2 * 10**9)
    rebuilt = program("two_counters", "-Wl,--build-id=uuid")
    assert "grown to 2.0 GB; `c2c cache`" in c2c("record", *TIMER, rebuilt).stderr


@pytest.mark.parametrize("cached", [True, False])
def test_a_binary_without_a_build_id_is_known_by_its_contents(cached):
    require_timer()
    app = program("two_counters", "-Wl,--build-id=none")
    c2c("record", *TIMER, *["-N"] * (not cached), app)
    assert " counter (atomic_long, " in c2c("mem", "report", "-s", "object").stdout
    status = app.stat()
    app.write_bytes(app.read_bytes().replace(b"counter", b"retnuoc"))
    os.utime(app, ns=(status.st_atime_ns, status.st_mtime_ns))
    shown = c2c("mem", "report", "-s", "object").stdout
    assert "retnuoc" not in shown and (" counter (atomic_long, " in shown) == cached
    assert ("perf.data (the only copy)" in c2c("cache").stdout) == cached


def test_a_copy_that_perf_has_used_stays(app):
    c2c("record", *TIMER, app)
    if not shutil.which("perf") or subprocess.run(["perf", "record", "-e", "cpu-clock:u",
                                                   app]).returncode:
        pytest.skip("perf cannot record here")
    c2c("cache", "prune", "--all", "--yes")
    assert copies_of(app)


@pytest.fixture
def xfs():
    if not shutil.which("mkfs.xfs"):
        pytest.skip("mkfs.xfs is not installed")
    with open("image", "w") as image:
        image.truncate(320 << 20)
    subprocess.run(["mkfs.xfs", "-q", "-m", "reflink=1", "image"], check=True)
    os.mkdir("xfs")
    if subprocess.run(["mount", "-o", "loop", "image", "xfs"]).returncode:
        pytest.skip("this user cannot mount an XFS image here")
    yield Path("xfs").resolve()
    subprocess.run(["umount", "xfs"], check=True)


def test_a_copy_shares_storage_but_not_later_writes(app, xfs):
    app = Path(shutil.copy(app, xfs))
    recorded = app.read_bytes()
    c2c("record", *TIMER, app, env=os.environ | {"HOME": str(xfs)})
    [copy] = copies_of(app, xfs)
    # 0x2000 is FIEMAP_EXTENT_SHARED.
    extents = subprocess.check_output(["xfs_io", "-r", "-c", "fiemap -v", copy], text=True)
    assert int(extents.split()[-1], 16) & 0x2000
    with open(app, "r+b") as file:
        file.write(bytes(len(recorded)))
    assert copy.read_bytes() == recorded


def test_no_argument_of_a_failing_command_is_passed_on(app):
    c2c("run", *TIMER, "--html", "page.html", "--pprof", "profile.gz", "env", "KEY=hunter2", "sh",
        "-c", f"{app}; exit 1", "hunter2", status=None)
    for file in Path("page.html").read_bytes(), gzip.decompress(Path("profile.gz").read_bytes()):
        assert b"two_counters" in file and b"hunter2" not in file
