"""Each way of installing gives a c2c that works with its sources gone, and without privilege."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, WORKLOADS, build

NOBODY = 65534


def make(folder, *words):
    # A clean environment, so that the variables of the make that runs the tests stay out.
    command = ["make", "-s", f"-j{os.cpu_count()}", "-C", folder, "CFLAGS=-O0", *words]
    subprocess.run(command, check=True, env={"PATH": os.environ["PATH"]})


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The source tarball, unpacked. The tests that use it share its build."""
    folder = tmp_path_factory.mktemp("tarball")
    make(ROOT, "dist", f"BUILD={folder}/dist")
    subprocess.run(["tar", "-xf", *folder.glob("dist/c2c-*.tar.gz"), "-C", folder], check=True)
    return next(folder.glob("c2c-*"))


@pytest.fixture
def public():
    """A folder that, unlike pytest's own, every user can reach."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


def check_installation(prefix, sources, public):
    for pattern in ["man/man1/c2c.1*", "man/man1/c2c-record.1*", "bash-completion/completions/c2c",
                    "zsh/*/_c2c", "c2c/report.schema.json", "doc/c2c/docs/engines.md",
                    "doc/c2c/docs/examples/logstats.c"]:
        assert list(prefix.glob("share/" + pattern)), pattern
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("contention needs two CPUs")
    program = build(WORKLOADS / "fs_heap_array.c", public)
    options = {"cwd": public, "env": {"HOME": str(public)}, "text": True, "timeout": 120}
    if os.geteuid() == 0:
        options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    hidden = sources.rename(sources.with_name("hidden"))
    try:
        subprocess.check_output([prefix / "bin/c2c", "record", program], **options)
        text = subprocess.check_output([prefix / "bin/c2c", "report", "--json"], **options)
    finally:
        hidden.rename(sources)
    finding = json.loads(text)["findings"][0]
    assert finding["verdict"] == "false-sharing"
    assert finding["objects"][0]["kind"] == "heap"
    assert "alloc_scan_states" in str(finding["objects"][0]["allocated_by"])
    assert "rows_seen" in str(finding["objects"][0]["fields"])


def test_from_the_tarball(unpacked, public):
    place = [f"DESTDIR={public}/st age", "PREFIX=/opt"]
    make(unpacked, "install", *place)
    check_installation(public / "st age/opt", unpacked, public)
    make(unpacked, "uninstall", *place)
    assert [path for path in (public / "st age").rglob("*") if not path.is_dir()] == []


def test_from_the_debian_package(unpacked, public):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    make(unpacked, "deb")
    package = next(unpacked.glob("build/c2c_*.deb"))
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    for library in ["libc6", "libdw1", "libelf1", "libnuma1", "libtraceevent1", "libzydis"]:
        assert library in depends
    subprocess.run(["dpkg-deb", "--extract", package, public / "root"], check=True)
    check_installation(public / "root/usr", unpacked, public)


def test_from_a_clone(tmp_path, public):
    if not (ROOT / ".git").exists():
        pytest.skip("these sources are not a git repository")
    (tmp_path / ".gitconfig").write_text("[safe]\n\tdirectory = *\n")
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), tmp_path / "clone"], check=True)
    make(tmp_path / "clone", "install", f"PREFIX={public}/local")
    check_installation(public / "local", tmp_path / "clone", public)
