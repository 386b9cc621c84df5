"""An archive gives the same names anywhere, and a bad one gives an error and does no harm."""
import io
import os
import resource
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

import perfdata
import pytest
import specimen
from harness import DATA, c2c, script

ARCHIVE = "perf.data.tar.zst"
VIEWS = ["report --json -i {}", "script -i {}", "mem report -i {}", "diff --json {0} {0}"]
NOBODY = 65534
BLOCK = 128 * 1024
FORK, EXIT = 7, 4
KERNEL = 0xffffffff81000000


def run(*words):
    subprocess.run(words, check=True)


@pytest.fixture(autouse=True)
def temporary_folder(monkeypatch):
    folder = Path("temporary").resolve()
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert list(folder.iterdir()) == []


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return specimen.make("-DPREFIX=original_", folder=tmp_path_factory.mktemp("built"))


def install(files):
    Path("bin").mkdir()
    return [Path(shutil.copy(file, "bin")).resolve() for file in files]


def make(*flags):
    Path("bin").mkdir()
    return specimen.make("-DPREFIX=original_", *flags, folder="bin")


def views(path):
    return [c2c(*view.format(path).split()).stdout.replace(path, "FILE") for view in VIEWS]


def check_travels():
    """Packs perf.data, and compares its views with the archive's once the binaries have gone."""
    at_home = views("perf.data")
    assert "original_data" in at_home[0] and "every_object.c" in at_home[0]
    listing = c2c("archive").stdout
    shutil.rmtree("bin")
    Path("perf.data").unlink()
    assert views(ARCHIVE) == at_home
    assert c2c("archive", "--list").stdout == listing
    return listing


@pytest.mark.parametrize("engine", ["timer", "hardware"])
def test_every_command_gives_the_same_names(built, engine):
    program, library = install(built)
    specimen.synthesise(program, engine)
    listing = check_travels()
    assert f"binary      {program}\n" in listing and f"binary      {library}\n" in listing
    assert "no source files" in listing and "Not in the archive" not in listing


@pytest.mark.parametrize("has_digests", [True, False])
def test_binaries_without_a_build_id(has_digests):
    specimen.synthesise(make("-Wl,--build-id=none")[0])
    if not has_digests:
        data = Path("perf.data").read_bytes()
        Path("perf.data").write_bytes(data.replace(b"(digest)", b"(absent)"))
    check_travels()


def test_separate_debug_files_and_their_dwz_file():
    if not shutil.which("dwz"):
        pytest.skip("dwz is not installed")
    files = make("-gdwarf-4")
    shutil.copy(files[0], "bin/twin")
    run("dwz", "-m", "bin/common.debug", "-M", "common.debug", files[0], "bin/twin")
    for file in files:
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", file, f"{file}.dbg")
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={file}.dbg", file)
    specimen.synthesise(files[0])
    listing = check_travels()
    assert f"debug file  {files[0]}\n" in listing and "debug file  common.debug\n" in listing


def test_what_cannot_be_packed_is_listed():
    program, library = make("-gsplit-dwarf")
    specimen.synthesise(program)
    library.rename("elsewhere")
    lacking = c2c("archive").stdout.partition("Not in the archive")[2]
    assert f"{library} is missing" in lacking and f".dwo files of {program}" in lacking

    # The recorded path is another machine's, but --symfs can still supply the file.
    shutil.copy("elsewhere", library)
    done = c2c("report", "--json", "-i", ARCHIVE)
    assert "original_library_data" not in done.stdout
    assert f"{library} is not in the archive" in done.stderr
    c2c("archive", "-i", ARCHIVE, "-o", "whole", "--symfs", "/")
    shutil.rmtree("bin")
    assert "original_library_data" in c2c("report", "--json", "-i", "whole").stdout


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_through_pipes(version):
    recording = (DATA / f"format-{version}.data").read_bytes()
    packed = c2c("archive", "-i", "-", "-o", "-", input=recording, text=False).stdout
    assert (c2c("script", "-i", "-", input=packed, text=False).stdout ==
            c2c("script", "-i", "-", input=recording, text=False).stdout)


def test_a_directory_of_threads():
    recording = perfdata.Recording()
    event = recording.event("cpu/mem-loads/P")
    recording.directory("threads", [recording.comm(b"app", 1)],
                        [[recording.sample(event, 10 + number)] for number in range(3)])
    c2c("archive", "-i", "threads/")
    assert script("-i", "threads.tar.zst") == script("-i", "threads") != []


def test_tar_unpacks_it_and_the_archive_has_the_recordings_time():
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    shutil.copy(DATA / "format-2.data", "saved")
    os.utime("saved", (1e9, 1e9))
    c2c("archive", "-i", "saved", "-o", ARCHIVE)
    run("tar", "-xf", ARCHIVE)
    assert Path("perf.data").read_bytes() == Path("saved").read_bytes()
    assert os.stat(ARCHIVE).st_mtime == 1e9 and os.stat(ARCHIVE).st_mode & 0o077 == 0


@pytest.mark.parametrize("in_kernel", [True, False])
def test_kernel_symbols_are_packed_only_for_kernel_samples(in_kernel):
    recording = perfdata.Recording()
    event = recording.event("cpu/mem-loads/P")
    name = perfdata.padded(b"[kernel.kallsyms]_text\0")
    body = recording.pack("iiQQQ24xII", -1, 0, KERNEL, 0x1000, KERNEL, 5, 2) + name
    perfdata.save(recording.file([recording.sideband(perfdata.MMAP2, body, 1, misc=1),
                                  recording.sample(event, 2, ip=in_kernel * KERNEL + 0x110)]))
    Path("symbols").write_text(f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T schedule\n")
    assert ("kallsyms" in c2c("archive", "--kallsyms", "symbols").stdout) == in_kernel
    Path("symbols").unlink()
    assert symbols("-i", ARCHIVE) == ["schedule" if in_kernel else None]


def symbols(*words):
    return [sample["code"]["symbol"] for sample in script(*words)]


@pytest.fixture
def perf_map():
    """The map of a process that starts and ends within a recording by perf on this host."""
    pid = 2**22 + os.getpid()  # above any real one
    recording = perfdata.Recording()
    recording.features[perfdata.F_HOSTNAME] = recording.string(os.uname().nodename)
    recording.features[perfdata.F_HOSTNAME + 1] = recording.string(os.uname().release)
    event = recording.event("cpu/mem-loads/P")
    now = time.monotonic_ns()
    task = recording.pack("IIIIQ", pid, 1, pid, 1, now)
    perfdata.save(recording.file([
        recording.sideband(FORK, task, now, pid, pid),
        recording.mmap("//anon", 0x400000, now + 1, pid=pid, prot=7),
        recording.sample(event, now + 2, pid, pid, ip=0x401000),
        recording.sideband(EXIT, task, now + 3, pid, pid)]))
    path = Path(f"/tmp/perf-{pid}.map")
    path.write_text("401000 10 compiled\n")
    os.utime("perf.data", (path.stat().st_mtime,) * 2)
    yield path
    path.unlink(missing_ok=True)


def test_the_map_of_a_recording_by_perf_is_packed(perf_map):
    assert symbols() == ["compiled"]
    assert f"perf map    {perf_map}" in c2c("archive").stdout
    perf_map.write_text("401000 10 another machine's\n")
    assert symbols("-i", ARCHIVE) == ["compiled"]


@pytest.mark.parametrize("seconds, cause", [(-3600, "is older than its process"),
                                            (3600, "was written after its process had ended")])
def test_another_processs_map_is_neither_read_nor_packed(perf_map, seconds, cause):
    os.utime(perf_map, (time.time() + seconds,) * 2)
    assert symbols() == [None] and cause in c2c("script").stderr
    assert f"{perf_map} {cause}" in c2c("archive").stdout
    os.utime(perf_map)
    assert symbols("-i", ARCHIVE) == [None]


def test_another_users_map_takes_force(perf_map):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(perf_map, NOBODY, NOBODY)
    assert symbols() == [None] and symbols("-f") == ["compiled"]


def test_a_failed_run_leaves_the_output_and_the_recording():
    shutil.copy(DATA / "format-2.data", "perf.data")
    Path(ARCHIVE).write_text("earlier")
    before = sorted(os.listdir())

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert "File too large" in c2c("archive", status=1, preexec_fn=limit_files).stderr
    assert "the recording itself" in c2c("archive", "-o", "./perf.data", status=1).stderr
    assert "is a directory" in c2c("archive", "-o", "temporary", status=1).stderr
    assert "cannot create" in c2c("archive", "-o", "nowhere/file", status=1).stderr
    assert "not an archive" in c2c("archive", "--list", "perf.data", status=1).stderr
    assert Path(ARCHIVE).read_text() == "earlier" and sorted(os.listdir()) == before
    c2c("archive")
    c2c("archive", "--list")
    assert sorted(os.listdir()) == before


def refusal(data):
    Path("bad").write_bytes(data)
    message = c2c("report", "-i", "bad", status=1).stderr
    assert message.startswith("c2c: bad: ") and "; " in message and "\x1b" not in message
    return message


def test_cut_and_changed_archives_are_refused():
    c2c("archive", "-i", DATA / "format-2.data", "-o", ARCHIVE)
    whole = Path(ARCHIVE).read_bytes()
    for size in 4, 100, len(whole) // 2, len(whole) - 1:
        assert "cut short" in refusal(whole[:size])
    middle = len(whole) // 2
    assert "pack it again" in refusal(whole[:middle] + b"x" * 64 + whole[middle + 64:])
    assert "checksum" in refusal(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "damaged" in refusal(whole + b"trailing bytes")


def member(name, contents=b"", **fields):
    header = tarfile.TarInfo(name)
    header.size = len(contents)
    for key, value in fields.items():
        setattr(header, key, value)
    return header.tobuf(tarfile.GNU_FORMAT) + contents + bytes(-len(contents) % 512)


def frame(data, zero_blocks=0):
    """A zstd frame that stores `data`, and then that many blocks of zeroes."""
    stream = io.BytesIO(data)
    blocks = [perfdata.zstd_block(part) for part in iter(lambda: stream.read(BLOCK), b"")]
    blocks += [perfdata.zstd_block(b"\0", BLOCK)] * zero_blocks
    return perfdata.ZSTD_FRAME_HEADER + b"".join(blocks) + b"\x01\0\0"


def index(version=1, more=""):
    text = f"c2c archive {version}\nrecording\tperf.data\tperf.data\n{more}"
    return member("c2c-archive.txt", text.encode())


RECORDING = member("perf.data", (DATA / "format-1.data").read_bytes())
HOSTILE = {
    "parent": (index() + RECORDING + member("../escaped", b"x"), "leads out"),
    "absolute": (index() + RECORDING + member("/escaped\x1b", b"x"), "leads out"),
    "symlink": (index() + member("perf.data", type=tarfile.SYMTYPE, linkname="../x"), "a link"),
    "hard link": (index() + member("perf.data", type=tarfile.LNKTYPE, linkname="x"), "a link"),
    "fifo": (index() + member("perf.data", type=tarfile.FIFOTYPE), "special"),
    "twice": (index() + RECORDING + RECORDING, "there twice"),
    "unlisted": (index() + RECORDING + member("more"), "not in its index"),
    "absent": (index(), "'perf.data' is missing"),
    "no recording": (index() + member("perf.data", b"something else"), "not a perf.data"),
    "huge": (index() + member("perf.data", size=2**80), "limit of 64 GiB"),
    "huge index": (member("c2c-archive.txt", size=2**25), "limit of 16 MiB"),
    "many": (index(more="missing\t\tx\n" * 70000) + RECORDING, "limit of 65536"),
    "bad index": (index(more="nonsense\n") + RECORDING, "its index"),
    "newer": (index(version=2) + RECORDING, "upgrade c2c"),
    "foreign": (RECORDING, "does not start as an archive"),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_archives_are_refused(case):
    members, cause = HOSTILE[case]
    assert cause in refusal(frame(members + bytes(1024)))
    assert sorted(os.listdir()) == ["bad", "temporary"] and not Path("../escaped").exists()


def test_an_archive_that_would_fill_the_disk_is_refused():
    assert "1024 times" in refusal(frame(index() + member("perf.data", size=2**30), 2**13))


def test_names_in_an_index_stay_text():
    Path("odd").write_bytes(frame(index(more="missing\t\ta\x1b[2Jb\n") + RECORDING + bytes(1024)))
    assert "a?[2Jb" in c2c("archive", "--list", "odd").stdout
