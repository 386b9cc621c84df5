"""A recording keeps what it needs of a process's own perf map, and nothing of another's."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import c2c, script
from recorded import TIMER, of_event, program, recording, require_timer, ticks, wait_for

NOBODY = 65534
CODE = range(0x10000000, 0x10000040)
# Shell commands for before the exec, which keeps the PID. The pause outlasts coarse file times.
FRESH = "rm -f /tmp/perf-$$.map"
STALE = f"{FRESH}; echo '10000000 40 stale' >/tmp/perf-$$.map; sleep 0.3"
CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc"]


@pytest.fixture(autouse=True)
def runtime():
    require_timer()
    program("perf_map")


def jit_ticks(samples):
    return [tick for tick in ticks(samples) if int(tick["code"]["address"], 16) in CODE]


def has_jit_samples():
    return re.search(r'"0x100000[0-3]."', c2c("script", "--json", status=None).stdout)


def record(when, before=FRESH, meanwhile=lambda path: None, wrapper=()):
    """Returns the names of the generated code once the map has gone, and the recorder's notes."""
    shell = ["sh", "-c", f"{before}; echo $$; exec ./perf_map {when}"]
    with recording("-N", "--", *wrapper, *shell) as recorder:
        path = Path(f"/tmp/perf-{int(recorder.stdout.readline())}.map")
        try:
            wait_for(has_jit_samples)
            meanwhile(path)
            _, notes = recorder.communicate()
        finally:
            if not wrapper:
                path.unlink(missing_ok=True)
    assert recorder.returncode == 0, notes
    return {tick["code"]["symbol"] for tick in jit_ticks(script())}, notes


@pytest.mark.parametrize("when", ["early", "at-exit"])
def test_only_the_lines_that_samples_need_are_kept(when):
    names, _ = record(when)
    assert names == {"hot loop"}
    kept = [sample["fields"]["value"].split(maxsplit=1)[1:]
            for sample in of_event(script(), "c2c/info/") if sample["fields"]["key"] == "perf-map"]
    assert kept == [[], ["10000000 40 hot loop"]]


def test_a_map_that_is_removed_during_the_recording_still_gives_names():
    assert record("early", meanwhile=Path.unlink)[0] == {"hot loop"}


@pytest.mark.parametrize("when, name, note", [("never", None, "is older than its process"),
                                              ("early", "hot loop", "")])
def test_a_stale_map_counts_only_once_it_is_rewritten(when, name, note):
    names, notes = record(when, before=STALE)
    assert names == {name} and note in notes


def test_a_stale_map_that_is_appended_to_gives_no_names():
    if subprocess.check_output(["stat", "-c", "%W", "."], text=True).strip() in ("0", "-"):
        pytest.skip("the file system keeps no times of creation")
    names, notes = record("appending", before=STALE)
    assert names == {None} and "an earlier process" in notes


def test_a_later_process_with_the_same_pid_lends_no_names():
    done = c2c("record", *TIMER, "-N", "sh", "-c",
               f"{FRESH}; echo $$; exec ./perf_map never ./perf_map early", input="")
    Path(f"/tmp/perf-{int(done.stdout)}.map").unlink()
    assert jit_ticks(script())[0]["code"]["symbol"] is None


def test_another_users_map_gives_no_names():
    if os.geteuid():
        pytest.skip("only root can give a file away")

    def plant(path):
        draft = path.with_suffix(".draft")
        draft.write_text("10000000 40 planted\n")
        os.chown(draft, NOBODY, NOBODY)
        draft.rename(path)

    names, notes = record("never", meanwhile=plant)
    assert names == {None} and "belongs to another user" in notes


def test_a_link_gives_no_names():
    Path("other").write_text("10000000 40 linked\n")
    names, notes = record("never", meanwhile=lambda path: path.symlink_to(Path.cwd() / "other"))
    assert names == {None} and "is a link" in notes


def test_a_map_is_found_in_a_container_that_has_ended():
    private_tmp = "mount -t tmpfs none /tmp"
    if subprocess.run([*CONTAINER, *private_tmp.split()], capture_output=True).returncode:
        pytest.skip("namespaces cannot be made here")
    assert record("at-exit", before=private_tmp, wrapper=CONTAINER)[0] == {"hot loop"}


def test_nodes_functions_keep_their_names():
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    Path("spin.js").write_text("""
        function spin(cells) { for (let i = 0; i < 1e6; i++) cells[i & 7] += i; }
        const cells = new Int32Array(8);
        while (process.cpuUsage().user < 400e3) spin(cells);""")
    done = c2c("record", *TIMER, "-N", "sh", "-c",
               f"{FRESH}; echo $$; exec node --perf-basic-prof spin.js")
    Path(f"/tmp/perf-{int(done.stdout)}.map").unlink()
    assert any("spin " in (tick["code"]["symbol"] or "") for tick in ticks(script()))
