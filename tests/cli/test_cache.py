"""`c2c cache` removes only c2c's own copies, and says first what that costs."""
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import specimen
from harness import BUILD, C2C, c2c, report


def add_to_cache(program):
    """Returns the copy."""
    maps = f"1000-2000 r-xp 1000 00:00 0 {program}\n"
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    build_id = notes.split("Build ID: ")[1].split()[0]
    subprocess.run([BUILD / "tests/tools/resolve", "cache=1", f"id={build_id}"], input=maps,
                   text=True, check=True)
    return Path(f".debug/.build-id/{build_id[:2]}/{build_id[2:]}/elf").resolve()


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return [specimen.make(f"-DPREFIX={prefix}", "-Wl,--build-id",
                          folder=tmp_path_factory.mktemp(prefix)) for prefix in ("old_", "new_")]


@pytest.fixture
def copies(builds):
    """Of two builds under one path, recorded as old.data and new.data."""
    made = []
    for files, recording in zip(builds, ["old.data", "new.data"]):
        program, _ = [Path(shutil.copy(file, ".")).resolve() for file in files]
        specimen.synthesise(program, path=recording)
        made.append(add_to_cache(program))
    return made


def cache(*words, status=0):
    done = c2c("cache", *words, status=status)
    return " ".join((done.stdout + done.stderr).split())


def exist(files):
    return [file.exists() for file in files]


def test_the_list_says_which_recording_needs_which_copy(copies):
    here = Path.cwd()
    listed = cache()
    old, new = (f"{copy.parent.name[:12]} {here}/every_object needed by {here}" for copy in copies)
    assert f"{old}/old.data (the only copy)" in listed
    assert f"{new}/new.data" in listed and "new.data (the only" not in listed
    assert "keeps 2 builds" in listed and listed == cache("list")


def test_only_what_no_recording_needs_is_pruned_and_only_with_yes(copies):
    os.rename("old.data", "renamed")
    os.unlink("new.data")
    assert "Would remove 1 build" in cache("prune") and exist(copies) == [True, True]
    assert "Removed 1 build" in cache("prune", "--yes") and exist(copies) == [True, False]
    assert "old_data" in str(report("-i", "renamed"))


def test_pruning_all_names_the_recordings_that_lose_and_leaves_nothing(copies):
    for flags in [], ["--yes"]:
        said = cache("prune", "--all", *flags)
        assert "old.data loses these names" in said and "new.data keeps these names until" in said
        assert exist(copies) == [not flags] * 2
    assert "old_data" not in str(report("-i", "old.data"))
    assert "new_data" in str(report("-i", "new.data"))
    assert sorted(str(path) for path in Path(".debug").rglob("*")) == [
        ".debug/.build-id", ".debug/.c2c", ".debug/.c2c/copies", ".debug/.c2c/lock"]


@pytest.mark.parametrize("place", ["away", "away/old.data"])
def test_a_place_protects_its_recordings(copies, place):
    os.renames("old.data", "away/old.data")
    assert "cannot read awya" in cache("prune", "--yes", "awya", status=1)
    assert "Removed 0 builds" in cache("prune", "--yes", place) and all(exist(copies))


@pytest.mark.parametrize("deed", ["used", "replaced", "added", "linked"])
def test_what_is_perfs_is_never_removed(copies, deed):
    copy = copies[1]
    if deed == "used":
        copy.with_name("probes").touch()
    elif deed == "added":
        shutil.rmtree(".debug/.c2c")
    else:
        copy.unlink()
        (os.link if deed == "linked" else shutil.copy2)("every_object", copy)
    assert add_to_cache(Path("every_object").resolve()) == copy and copy.stat().st_nlink == 1
    cache("prune", "--all", "--yes")
    assert copy.exists() and "It leaves alone" in cache()


def test_a_link_out_of_the_cache_is_not_followed(copies):
    folder = copies[0].parent
    folder.rename("elsewhere")
    folder.symlink_to(Path("elsewhere").resolve())
    cache("prune", "--all", "--yes")
    assert Path("elsewhere/elf").exists()


def test_a_recording_that_cannot_be_read_stops_the_pruning(copies):
    os.truncate("old.data", 50)
    assert "old.data" in cache("prune", "--yes", status=1) and all(exist(copies))


def test_a_recording_that_may_not_be_read_stops_the_pruning(copies):
    os.chmod("old.data", 0)
    unprivileged = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] * (os.geteuid() == 0)
    done = subprocess.run([*unprivileged, C2C, "cache", "prune", "--yes"], text=True,
                          capture_output=True)
    assert done.returncode == 1 and "old.data" in done.stderr and all(exist(copies))


def test_nothing_is_pruned_during_a_recording(copies):
    with open(".debug/.c2c/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        assert "another c2c" in cache("prune", "--all", "--yes", status=1)
    assert all(exist(copies))


def test_a_copy_of_another_build_is_replaced(copies):
    shutil.copy(copies[0], copies[1])
    assert add_to_cache(Path("every_object").resolve()).read_bytes() == Path(
        "every_object").read_bytes()


def test_without_a_cache_there_is_nothing_to_do():
    assert "keeps 0 builds" in cache() and "Would remove 0 builds" in cache("prune")
    assert os.listdir() == []


@pytest.mark.parametrize("words, complaint", [("purge", "neither list nor prune"),
                                              ("list --yes", "are for `c2c cache prune`")])
def test_wrong_usage(words, complaint):
    assert complaint in cache(*words.split(), status=2)
