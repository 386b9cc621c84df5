"""The page and the profile are passed on, so they hold no word of the command."""
import gzip
import random
from pathlib import Path

import perfdata
import pytest
import specimen
from harness import c2c, report

F_COMMAND_LINE = 11


def shared_files(*flags):
    c2c("report", "--html", "page.html", "--pprof", "profile.gz", *flags)
    return [Path("page.html").read_bytes(), gzip.decompress(Path("profile.gz").read_bytes())]


@pytest.mark.parametrize("command", ["./every_object --password hunter2",
                                     "env KEY=hunter2 ./every_object",
                                     "sh -c ./every_object hunter2", "/hunter2/link", "pid 77"])
def test_only_the_program_is_named(command):
    program, _ = specimen.make()
    specimen.synthesise(program, command=command)
    page, profile = shared_files()
    assert b"<title>c2c: every_object: 2 threads" in page and b"\x0cevery_object" in profile
    assert b"hunter2" not in page + profile
    assert all(command.encode() in file for file in shared_files("--with-arguments"))
    assert report()["target"] == command


def test_perfs_command_line_stays_out_and_other_programs_are_counted():
    recording = perfdata.Recording()
    recording.features[F_COMMAND_LINE] = (recording.pack("I", 2) + recording.string("perf")
                                          + recording.string("hunter2"))
    cpus = perfdata.contended(recording, random.Random(1), 400)
    records = [recording.mmap("/bin/busy", 0x300000, 1, prot=5),
               recording.mmap("/bin/idle", 0x300000, 1, pid=99, prot=5),
               *(record for cpu in cpus for record in cpu),
               recording.sample(recording.events[0], 9000, pid=99, tid=99, addr=0x700000,
                                data_src=perfdata.L1_LOAD)]
    perfdata.save(recording.file(records))
    for file in shared_files():
        assert b"busy and 1 other program" in file and b"hunter2" not in file
