"""The heap tracker: the right block for each sample, and no change to the program."""
import ctypes.util
import os
import re
import shutil
import subprocess

import pytest
from harness import C2C, ROOT, build, c2c, report, script
from heap_sites import check_sites, functions_of
from recorded import require_timer, ticks

PROGRAMS = ROOT / "tests" / "programs"
ALLOCATORS = ["glibc", "jemalloc", "tcmalloc_minimal", "mimalloc"]
# At its default rate the timer leaves gaps in a long run, and a block's whole use may fall in one.
# On a busy machine any run can be long, so a test that needs a sample of each block sets the rate.
WITHOUT_GAPS = ["-F", "250"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heap")
    sources = ["heap_offsets.cpp", "heap_sites.cpp", "heap_strain.c", "busy_site.c"]
    return {name.split(".")[0]: build(PROGRAMS / name, folder) for name in sources}


def environment_with(allocator):
    if allocator == "glibc":
        return dict(os.environ)
    library = ctypes.util.find_library(allocator)
    if not library:
        pytest.skip(f"lib{allocator} is not installed")
    return os.environ | {"LD_PRELOAD": library}


def record(*command, flags=(), **options):
    if "timer" in flags:
        require_timer()
    return c2c("record", "-N", *flags, "--", *command, **options)


@pytest.mark.parametrize("engine", ["timer", "signal"])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_blocks_keep_their_size_and_place_in_the_line(programs, allocator, engine):
    env = environment_with(allocator)
    alone = subprocess.check_output([programs["heap_offsets"]], env=env, text=True)
    tracked = record(programs["heap_offsets"], flags=["--engine", engine], env=env)
    assert len(alone.split()) == 240
    assert tracked.stdout == alone
    assert "library" not in tracked.stderr


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_each_sample_maps_to_the_block_of_its_moment(programs, allocator):
    words = [] if allocator == "glibc" else ["no-exception"]
    done = record(programs["heap_sites"], *words, flags=["--engine", "timer", *WITHOUT_GAPS],
                  env=environment_with(allocator))
    blocks = check_sites(programs["heap_sites"], done.stdout, script(), at_end=True)
    assert [(block["call"], block["alignment"] or 0) for block in blocks[:8]] == [
        ("malloc", 0), ("calloc", 0), ("realloc", 0), ("aligned", 64), ("new", 0), ("new[]", 0),
        ("new", 256), ("mmap", 0)]
    assert functions_of(programs["heap_sites"], blocks[10])[:3] == ["wrapper", "first_twin", "main"]


@pytest.mark.parametrize("in_allocator", [True, False])
def test_a_sized_free_ends_the_block_whether_or_not_the_allocator_has_it(tmp_path, in_allocator):
    source = PROGRAMS / "sized_free.c"
    env = dict(os.environ)
    if in_allocator:
        env["LD_PRELOAD"] = str(tmp_path / "allocator.so")
        subprocess.run(["cc", "-DALLOCATOR", "-shared", "-fPIC", source, "-o", env["LD_PRELOAD"]],
                       check=True)
    program = build(source, tmp_path)
    done = record(program, flags=["--engine", "timer", *WITHOUT_GAPS], env=env)
    assert len(check_sites(program, done.stdout, script())) == 2


def test_only_blocks_that_were_hit_reach_the_file_after_a_storm(programs):
    done = record(programs["heap_strain"], "storm", flags=WITHOUT_GAPS)
    check_sites(programs["heap_strain"], done.stdout, script())
    samples = script()
    nr_blocks = sum(sample["event"] == "c2c/heap-block/" for sample in samples)
    assert nr_blocks <= sum(sample["event"].startswith("timer/mem") for sample in samples)
    assert "error" not in done.stderr.lower()


def test_a_c_program_loads_cxx_plugins_at_one_address_in_turn(programs, tmp_path):
    plugins = []
    for size in (256, 512):
        folder = tmp_path / str(size)
        folder.mkdir()
        plugins.append(build(PROGRAMS / "heap_plugin.cpp", folder, flags=[f"-DFRAME_SIZE={size}"]))
    done = record(programs["heap_strain"], "plugins", *plugins, flags=WITHOUT_GAPS)
    assert len(check_sites(programs["heap_strain"], done.stdout, script())) == 2


def test_closed_descriptors_exec_and_a_path_with_spaces(programs, tmp_path):
    folder = tmp_path / "a b:c"
    folder.mkdir()
    program = shutil.copy(programs["heap_strain"], folder)
    done = record(program, "close", program, flags=WITHOUT_GAPS,
                  env=os.environ | {"TMPDIR": "/nonexistent"})
    check_sites(program, done.stdout, script())


def test_dropped_reports_never_give_a_wrong_name(programs):
    done = record(programs["heap_strain"], "stop-recorder", flags=["--engine", "signal"])
    assert "some heap blocks have no name" in done.stderr
    check_sites(programs["heap_strain"], done.stdout, script())


@pytest.mark.parametrize("engine", ["timer", "signal"])
def test_the_program_and_its_children_outlive_the_recorder_in_silence(programs, engine):
    done = record(programs["heap_strain"], "kill-recorder", flags=["--engine", engine], status=-9)
    assert done.stdout == "survived\n"
    assert all(line.startswith("c2c: ") for line in done.stderr.splitlines())


def test_a_child_of_another_user_is_tracked():
    if os.getuid():
        pytest.skip("only root can change its user")
    done = record("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "echo", "ran")
    assert done.stdout == "ran\n"
    assert "ld.so" not in done.stderr and "library" not in done.stderr


def test_a_static_program_runs_and_the_reason_is_given_once(tmp_path):
    program = build(PROGRAMS / "signal_manners.c", tmp_path, flags=["-static"])
    done = record(program, "handlers")
    assert done.stdout and done.stderr.count("static program; link it dynamically") == 1


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitized_program_is_tracked(tmp_path, sanitizer):
    program = build(PROGRAMS / "heap_offsets.cpp", tmp_path, flags=[f"-fsanitize={sanitizer}"])
    env = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    alone = subprocess.run([program], env=env, capture_output=True, text=True)
    if alone.returncode:
        pytest.skip(f"the {sanitizer} sanitizer does not work on this kernel")
    done = record(program, env=env)
    assert done.stdout == alone.stdout
    assert "library" not in done.stderr


def test_no_heap_leaves_the_environment_alone():
    assert "C2C_PRELOAD" in record("env").stdout
    assert "C2C_PRELOAD" not in record("env", flags=["--no-heap", "--engine", "timer"]).stdout


def test_the_trackers_own_time_is_left_out(tmp_path):
    record(build(PROGRAMS / "heap_pairs.cpp", tmp_path), 30000, flags=["-F", "4000"])
    maps = {sample["code"]["map"] for sample in ticks(script())}
    assert any("libc.so" in path for path in maps)
    assert not any("c2c-preload" in path for path in maps)


@pytest.mark.parametrize("engine", ["timer", "signal"])
@pytest.mark.parametrize("when", ["late", "amid", "brief"])
def test_a_contended_block_from_a_busy_site_keeps_its_name(programs, when, engine):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("contention needs two CPUs")
    record(programs["busy_site"], when, flags=["--engine", engine])
    finding = report()["findings"][0]
    assert finding["verdict"] == "false-sharing"
    assert "new_scores" in finding["identity"] and "struct scores" in finding["title"]
    assert {"home", "away"} <= {field["path"] for field in finding["objects"][0]["fields"]}
    assert "side by side" not in str(finding["advice"])


def test_an_untracked_block_does_not_take_the_type_that_the_allocator_gives_it(programs):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("contention needs two CPUs")
    record(programs["busy_site"], "brief", flags=["--engine", "timer", "--no-heap"])
    objects = report()["findings"][0]["objects"]
    assert objects[0]["type"] == "struct scores"
    assert {field["path"] for field in objects[0]["fields"]} == {"home", "away"}


def test_a_child_without_the_environment_is_mentioned():
    done = record("env", "-i", "/bin/echo", "ran")
    assert done.stdout == "ran\n"
    assert "could not load into a program that the command ran" in done.stderr


def test_a_daemon_that_starts_as_the_recorder_ends_gets_no_loader_error():
    for _ in range(20):
        done = record("sh", "-c", "(for i in 1 2 3 4 5 6 7 8; do env true; done) &")
        assert "ld.so" not in done.stderr


def test_a_program_with_another_loader_runs_without_the_library(tmp_path):
    headers = subprocess.check_output(["readelf", "-l", "/bin/sh"], text=True)
    loader = shutil.copy(re.search(r"interpreter: (.*)]", headers)[1], tmp_path)
    program = build(PROGRAMS / "confined.c", tmp_path,
                    flags=[f"-Wl,--dynamic-linker={loader}"])
    script_path = tmp_path / "script"
    script_path.write_text(f"#! {program} preload\n")
    script_path.chmod(0o755)
    for command in ([program, "preload"], [script_path], ["env", script_path]):
        done = record(*command)
        assert done.stdout == "preload: \n"
        assert done.stderr.count("not load into") == 1


def test_a_recorder_inside_a_recording_preloads_only_its_own_library():
    done = record(C2C, "record", "-N", "-o", "inner", "printenv", "LD_PRELOAD")
    assert done.stdout.count(".so") + done.stdout.count("/proc/") == 1


def test_no_command_misses_the_library_after_the_recording(tmp_path):
    record(build(PROGRAMS / "heap_pairs.cpp", tmp_path), 30000, flags=["-g"])
    for words in (["report", "--stdio"], ["mem", "report"], ["script"]):
        assert "c2c-preload" not in c2c(*words).stderr
