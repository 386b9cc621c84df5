"""A recorded program behaves as it does alone, and keeps what is its own to itself."""
import os
import platform
import subprocess

import pytest
from harness import C2C, build, c2c, report, script
from recorded import PROGRAMS, accesses_to, announced, program, require_timer, ticks

ENGINES = ["timer", "signal"]


def record(engine, *command, **options):
    if engine == "timer":
        require_timer()
    return c2c("record", "-N", "--engine", engine, "--", *command, **options)


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    return build(PROGRAMS / "confined.c", tmp_path_factory.mktemp("confined"))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("way, reason", [
    ("filter", "seccomp"), ("filter-all-threads", "seccomp"), ("filter-announced", "seccomp"),
    ("counter", "time-stamp counter"), ("address-space", "ulimit -v"),
    ("large-address-space", "ulimit -v"), ("data", "ulimit -v"), ("lock", "ulimit -l")])
def test_the_library_stands_aside_and_the_recording_says_so(confined, way, reason, engine):
    command = [confined, way]
    if way == "counter" and platform.machine() != "x86_64":
        pytest.skip("only x86 can disable its counter")
    if way == "lock":
        command = ["prlimit", f"--memlock={8 << 20}", *command]
        if os.getuid() == 0:
            command = ["setpriv", "--bounding-set", "-ipc_lock", *command]
        if subprocess.run(command).returncode:
            pytest.skip("this user's limits do not allow it even without c2c")
    assert reason in record(engine, *command).stderr
    assert any(reason in note for note in report()["notes"])


def test_the_tracker_makes_no_system_call_under_a_filter_that_it_did_not_see(confined):
    assert "library" not in record("timer", confined, "filter-unseen").stderr


@pytest.mark.parametrize("engine", ENGINES)
def test_a_privileged_program_locks_none_of_the_librarys_memory(confined, engine):
    if os.getuid():
        pytest.skip("only root can lock that much")
    assert "library" not in record(engine, confined, "lock").stderr


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_that_starts_under_a_filter_of_its_launcher_is_left_alone(engine):
    done = record(engine, program("sandboxed"), "/bin/echo", "ran")
    assert done.stdout == "ran\n"


@pytest.mark.parametrize("engine", ENGINES)
def test_each_plugin_keeps_its_own_operator_new(tmp_path, engine):
    (tmp_path / "own").mkdir()
    own = build(PROGRAMS / "own_new.cpp", tmp_path / "own", flags=["-DOWN_NEW"])
    plain = build(PROGRAMS / "own_new.cpp", tmp_path)
    assert record(engine, program("heap_strain"), "two-plugins", own, plain).stdout == "survived\n"


def test_a_program_with_its_own_operator_new_gets_it_for_every_form(tmp_path):
    """The runtime's new[] and sized delete call the program's new and delete."""
    source = tmp_path / "main.cpp"
    source.write_text("int main() { delete[] new int[4]; int *one = new int; delete one; }")
    subprocess.run(["c++", "-DOWN_NEW", source, PROGRAMS / "own_new.cpp", "-o", "main"], check=True)
    record("signal", "./main")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_signal_sampler_works_beside_thread_sanitizer(tmp_path, compiler):
    sanitized = build(PROGRAMS / "busy_site.c", tmp_path, compiler=compiler,
                      flags=["-fsanitize=thread", "-DNR_BLOCKS=1000", "-DWORK_MS=100"])
    if subprocess.run([sanitized, "late"], capture_output=True).returncode:
        pytest.skip("ThreadSanitizer does not work on this kernel")
    record("signal", sanitized, "late")
    assert len({sample["tid"] for sample in ticks(script())}) == 2


@pytest.mark.parametrize("home", [True, False], ids=["cached", "in-memory"])
def test_a_static_daemons_later_children_get_no_loader_error(tmp_path, home):
    """The pipes stay open until the daemon's child has ended."""
    recorder = [C2C, "record", "-N", "--engine", "signal", program("launcher"), "/bin/echo", "ran"]
    if not home and os.getuid() == 0:
        read_only = 'mount -t tmpfs -o ro none /var/cache && exec "$@"'
        recorder = ["unshare", "--mount", "sh", "-c", read_only, "sh", *recorder]
        if subprocess.run(["unshare", "--mount", "true"]).returncode:
            pytest.skip("root cannot make a mount namespace here")
    env = os.environ | {"HOME": str(tmp_path) if home else "/nonexistent"}
    with subprocess.Popen(recorder, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        assert process.wait() == 0
        printed, errors = process.communicate()
    assert printed == "ran\n" and "ld.so" not in errors


def test_a_child_can_neither_read_nor_spoil_its_parents_reports():
    places = announced(record("signal", program("nosy_child")).stdout)
    samples = script()
    assert accesses_to(samples, places["before"]) and accesses_to(samples, places["after"])
