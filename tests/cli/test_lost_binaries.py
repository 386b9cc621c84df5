"""Every kind of object in every view, when the binaries are no longer what was recorded."""
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import specimen
from harness import c2c, report, tool

KINDS = {"data": "global", "bss": "global", "deep bss": "global", "library data": "global",
         "deep library bss": "global", "heap": "heap", "stack": "stack", "tls": "tls",
         "anonymous map": "mapping", "shared map": "mapping", "file map": "mapping"}
# Only the binary tells these from anonymous memory.
NEED_THE_BINARY = ["bss", "deep bss", "deep library bss", "tls"]
VARIABLES = {"data": "data", "bss": "zeroed", "deep bss": "table", "library data": "library_data",
             "deep library bss": "library_table", "stack": "local", "tls": "per_thread"}
IDS = {"with an ID": "-Wl,--build-id", "without": "-Wl,--build-id=none"}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Each pair of a program and its library. An impostor differs in its names alone."""
    return {(prefix, ids): specimen.make(f"-DPREFIX={prefix}_", flag,
                                         folder=tmp_path_factory.mktemp(prefix))
            for prefix in ("original", "impostor") for ids, flag in IDS.items()}


def install(files):
    return [Path(shutil.copy(file, ".")).resolve() for file in files]


def every_view(engine):
    """What each view shows of perf.data."""
    commands = ["report --stdio --html page.html --pprof profile.gz", "report --json", "report -D",
                "script", "script --json", "mem report", "mem report -D",
                "diff perf.data perf.data", "diff --json perf.data perf.data"]
    if engine == "hardware":
        commands += ["report --stdio --show-all -NN -c pid,tid,iaddr,dso", "report --function"]
    shown = {command: c2c(*command.split()).stdout for command in commands}
    return shown | {"page": Path("page.html").read_text(),
                    "profile": gzip.decompress(Path("profile.gz").read_bytes()).decode("latin-1"),
                    "browser": tool("browse_all", "perf.data")}


def objects_by_place(addresses):
    """Checks that each object has a finding of its own."""
    findings = report()["findings"]
    assert [finding["verdict"] for finding in findings] == ["false-sharing"] * len(addresses)
    by_line = {int(line["address"], 16): finding["objects"][0]
               for finding in findings for line in finding["lines"]}
    return {place: by_line[address] for place, address in addresses.items()}


def kinds(objects):
    return {place: each["kind"] for place, each in objects.items()}


@pytest.mark.parametrize("engine", ["timer", "hardware"])
def test_the_recorded_binaries_name_everything(builds, engine):
    program, _ = install(builds["original", "with an ID"])
    objects = objects_by_place(specimen.synthesise(program, engine))
    assert kinds(objects) == KINDS
    for place, name in VARIABLES.items():
        assert objects[place]["name"] == f"original_{name}"
    assert [view for view, text in every_view(engine).items() if "original_" not in text] == [
        "report -D"]


@pytest.mark.parametrize("engine", ["timer", "hardware"])
@pytest.mark.parametrize("fate", ["missing", "stripped", "rebuilt"])
def test_lost_binaries_cost_only_names(builds, fate, engine):
    files = install(builds["original", "with an ID"])
    addresses = specimen.synthesise(files[0], engine)
    if fate == "stripped":
        subprocess.run(["strip", *files], check=True)
    elif fate == "rebuilt":
        install(builds["impostor", "with an ID"])
    else:
        for file in files:
            file.unlink()

    unknown = {} if fate == "stripped" else dict.fromkeys(NEED_THE_BINARY, "mapping")
    assert kinds(objects_by_place(addresses)) == KINDS | unknown
    for view, text in every_view(engine).items():
        assert text and "impostor_" not in text and "original_" not in text, view


@pytest.mark.parametrize("lost, kept", [(0, "library data"), (1, "data")],
                         ids=["program", "library"])
def test_one_lost_binary_leaves_the_others_names(builds, lost, kept):
    files = install(builds["original", "with an ID"])
    addresses = specimen.synthesise(files[0])
    files[lost].unlink()
    assert objects_by_place(addresses)[kept]["name"] == f"original_{VARIABLES[kept]}"
    assert f"original_{VARIABLES[kept]}" in every_view("timer")["browser"]


@pytest.mark.parametrize("copied_since", [False, True])
def test_a_rebuilt_binary_without_a_build_id_lends_no_name(builds, copied_since):
    """The hardest case: the same inode, the same layout, and no time that gives it away."""
    program, _ = install(builds["original", "without"])
    addresses = specimen.synthesise(program)
    assert objects_by_place(addresses)["data"]["name"] == "original_data"
    install(builds["impostor", "without"])
    recorded = program.stat().st_mtime + (5 if copied_since else -5)
    os.utime("perf.data", (recorded, recorded))
    for view, text in every_view("timer").items():
        assert "impostor_" not in text, view


def test_a_file_that_cannot_be_identified_is_judged_by_its_age(builds):
    """As in a recording by perf, which has no digests."""
    program, _ = install(builds["original", "without"])
    specimen.synthesise(program)
    Path("perf.data").write_bytes(Path("perf.data").read_bytes().replace(b"(digest)", b"(absent)"))
    assert "original_data" in str(report())
    install(builds["impostor", "without"])
    os.utime("perf.data", (program.stat().st_mtime - 5,) * 2)
    assert "impostor_" not in str(report())


def test_source_that_changed_after_the_recording_is_not_quoted():
    for name in "every_object.c", "every_object.h":
        shutil.copy(specimen.SOURCE.with_name(name), ".")
    source = Path("every_object.c").resolve()
    specimen.synthesise(specimen.make(source=source)[0])
    shown = every_view("timer")
    assert "WRITERS(ON_HEAP)" in shown["page"] and "WRITERS(ON_HEAP)" in shown["browser"]

    source.write_text(source.read_text().replace("\n", " /* edited */\n"))
    os.utime(source, (os.stat("perf.data").st_mtime + 5,) * 2)
    shown = every_view("timer")
    assert [view for view, text in shown.items() if "/* edited */" in text] == []
    for view in "page", "browser":
        assert "has changed since the recording" in " ".join(shown[view].split())


def test_the_fuzzers_inputs_reach_findings(builds):
    program, _ = install(builds["original", "with an ID"])
    assert int(tool("try_analysis", program, 60).split()[-1]) >= 30
