"""`c2c fix --build` measures a patch in copies of the project, and only --apply changes the source.

The programs print a score that depends on their layout alone, so no outcome here rests on a time.
"""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import C2C, c2c
from rivals import (APART, BY_SCORE, FLAGS, ON_ONE_LINE, PAIR, PAIR_PROGRAM, PAIR_STEP, build_line,
                    c_text, fix, needs_two_cpus, rust_text, score, shell, snapshot, write)

pytestmark = needs_two_cpus

BUILD = build_line("a.c")
MEASURE = ["--build", BUILD, *BY_SCORE]
FOUR_TIMES = {"median": 4, "low": 4, "high": 4}
WITH_HEADER = c_text(f'#include "pair.h"\nstruct pair pair {ON_ONE_LINE};', PAIR_STEP)


@pytest.fixture(autouse=True)
def project(scratch, tmp_path, monkeypatch):
    for name in ("project", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path / "project")
    write("a.c", PAIR_PROGRAM)


def fix_leaving_no_trace(*words, **options):
    before = snapshot()
    result = fix(*words, **options)
    assert snapshot() == before
    assert os.listdir(os.environ["TMPDIR"]) == []
    return result


def test_a_bare_compiler_line_is_measured_by_time():
    result = fix_leaving_no_trace("--build", BUILD, "--budget", "1", "--", "./app")
    assert "+\t_Alignas(128) long right;" in result["patch"]
    assert result["measured_by"] == "rebuild" and result["pairs"] >= 6
    for key in ("speedup", "cpu_speedup"):
        assert 0 < result[key]["low"] <= result[key]["median"] <= result[key]["high"]
    assert result["behaves_differently"] and "prints something else" in result["warnings"][0]


def test_make_rebuilds_what_includes_a_patched_header():
    write("a.c", WITH_HEADER)
    write("pair.h", PAIR)
    write("Makefile", f"app: a.c\n\t{BUILD}\n")
    shell("make")
    result = fix_leaving_no_trace("--build", "make -j", *BY_SCORE, "--", Path("app").resolve())
    assert (result["outcome"], result["speedup"]) == ("faster", FOUR_TIMES)
    assert result["patch"].startswith("--- a/pair.h\n")


def test_cmake_from_its_configured_build_folder():
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(app C)\n"
          f'set(CMAKE_C_FLAGS "{FLAGS}")\nadd_executable(app a.c)\n')
    shell("cmake -B build && cmake --build build")
    result = fix_leaving_no_trace("--build", "cmake --build .", *BY_SCORE, "./app", cwd="build")
    assert (result["outcome"], result["speedup"]) == ("faster", FOUR_TIMES)
    assert result["patch"].startswith("--- a/a.c\n")


def test_cargo():
    write("Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
          "[profile.release]\ndebug = true\n")
    write("src/main.rs", rust_text("""
        static SUMS: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(0)];

        fn main() {
            race(&|who| bump(&SUMS[who]));
        }"""))
    build = "cargo build --release --offline"
    shell(build)
    result = fix_leaving_no_trace("--build", build, *BY_SCORE, "target/release/app")
    assert (result["outcome"], result["speedup"]) == ("faster", FOUR_TIMES)


def test_apply_changes_the_source_and_keeps_its_mode():
    os.chmod("a.c", 0o640)
    printed = c2c("fix", "--apply", *MEASURE, "./app")
    assert "4.00x (4.00 to 4.00)" in printed.stdout and "pair 6" in printed.stderr
    assert os.listdir() == ["a.c"] and os.stat("a.c").st_mode & 0o777 == 0o640
    shell(BUILD)
    assert score() == APART


def test_a_slower_patch_is_said_to_be_so_and_is_not_applied():
    result = fix_leaving_no_trace("--apply", "--build", BUILD, "--metric", "score (.*)", "./app")
    assert (result["outcome"], result["speedup"]["median"]) == ("slower", 0.25)
    assert result["patch"] and not result["applied"]


def test_a_patch_without_gain_is_not_applied():
    result = fix_leaving_no_trace("--apply", "--build", BUILD, "--metric", "[0-9,]+ ops",
                                  "sh", "-c", "./app; echo 1,250,000 ops")
    assert (result["outcome"], result["before"], result["applied"]) == ("no-change", 1250000, False)


def test_a_patch_that_changes_the_status_is_warned_of_and_is_not_applied():
    write("a.c", PAIR_PROGRAM.replace("race(step);\n\treturn 0;", "return race(step);"))
    result = fix_leaving_no_trace("--apply", *MEASURE, "./app")
    assert "ended with status 1" in result["warnings"][0] and not result["applied"]
    assert (result["outcome"], result["speedup"]) == ("unmeasured", None)


def test_a_result_that_changes_is_noticed_among_lines_that_always_do():
    write("a.c", c_text(f"{PAIR}struct pair pair {ON_ONE_LINE};", PAIR_STEP,
                        'printf("at %p\\nsize %zu\\n", (void *)&pair, sizeof(pair));'))
    result = fix_leaving_no_trace("--apply", *MEASURE, "./app")
    assert 'always prints "size 16", on line 2' in result["warnings"][0]
    assert result["output_compared"] and not result["applied"]


def test_a_command_that_works_only_once_gets_no_figure():
    result = fix_leaving_no_trace(*MEASURE, "sh", "-c", "mkdir out && ./app")
    assert (result["outcome"], result["speedup"]) == ("unmeasured", None)
    assert "again and again" in result["warnings"][0]


def test_the_original_is_built_with_the_same_flags_as_the_patch():
    write("Makefile", f"app: a.c\n\t{BUILD} $(MORE)\n")
    slow_if_old = '#ifdef OLD\n\tputs("score 1");\n#endif\n\treturn 0;'
    write("a.c", PAIR_PROGRAM.replace("\treturn 0;", slow_if_old))
    shell("make MORE=-DOLD")
    assert fix_leaving_no_trace("--build", "make", *BY_SCORE, "./app")["speedup"] == FOUR_TIMES


def test_what_a_run_leaves_running_is_ended_before_the_next():
    lock = Path("../lock").resolve()
    script = f"exec 9> {lock}; flock -w 20 9 || exit; sleep 100 & ./app"
    assert fix_leaving_no_trace(*MEASURE, "sh", "-c", script)["speedup"] == FOUR_TIMES
    shell(f"flock -w 20 {lock} true")


def test_input_from_a_pipe_is_said_to_be_lost():
    assert "ran without input" in fix("true", input="some data")["warnings"][0]


def test_apply_does_not_overwrite_a_file_that_changed_meanwhile():
    # c2c redirects the project's path wherever it sees it, so a script outside holds it.
    write("../meddle", f"echo '/* mine */' >> {Path('a.c').resolve()}")
    command = f"./app; [ -n \"$C2C_PRELOAD_CHANNEL\" ] || sh {Path('../meddle').resolve()}"
    done = c2c("fix", "--apply", *MEASURE, "sh", "-c", command, status=1)
    assert "has changed since" in done.stderr
    assert Path("a.c").read_text().replace("/* mine */\n", "") == PAIR_PROGRAM
    assert os.listdir() == ["a.c"]


def test_an_edit_that_does_not_pay_is_dropped():
    write("a.c", c_text(f"""{PAIR}
struct pair pair __attribute__((aligned(256)));
struct other {{
\tlong near;
\tlong far;
}} other __attribute__((aligned(256)));

static void *step_aside(int who)
{{
\treturn bump(who ? &other.near : &other.far);
}}""", PAIR_STEP, "race(step_aside);"))
    result = fix_leaving_no_trace(*MEASURE, "./app")
    fates = {change["identity"]: change["fate"] for change in result["changes"]}
    assert fates == {"global:pair": "patched", "global:other": "dropped"}
    assert "_Alignas(128) long far" not in result["patch"] and result["speedup"] == FOUR_TIMES


def test_contention_that_is_left_gets_another_round():
    write("a.c", PAIR_PROGRAM.replace("\trace(step);", "\tif (race(step))\n\t\trace(step_aside);")
          .replace("int main", "struct other {\n\tlong near;\n\tlong far;\n"
                   f"}} other {ON_ONE_LINE};\n\nstatic void *step_aside(int who)\n"
                   "{\n\treturn bump(who ? &other.near : &other.far);\n}\n\nint main"))
    result = fix_leaving_no_trace(*MEASURE, "./app")
    assert [(change["round"], change["fate"]) for change in result["changes"]] == [
        (1, "patched"), (2, "patched")]
    assert result["speedup"] == FOUR_TIMES


def test_a_build_that_ignores_the_patch_is_noticed():
    shell(BUILD)
    result = fix_leaving_no_trace("--apply", "--build", "true", *BY_SCORE, "./app")
    assert (result["outcome"], result["speedup"]) == ("unmeasured", None)
    assert "did not pick the patch up" in result["warnings"][0]


@pytest.mark.parametrize("build, message", [
    (f"echo 'int broken = ;' >> a.c; {BUILD}", "before any change"),
    (f"{BUILD} -Wlarger-than=200", "does not build with c2c's patch"),
])
def test_a_failed_build_gives_the_compilers_message(build, message):
    before = snapshot()
    done = c2c("fix", "--build", build, "./app", status=1)
    assert "error:" in done.stderr and message in done.stderr
    assert snapshot() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_during_the_patched_build_leaves_the_files_alone(number):
    mark = Path("../building").resolve()
    before = snapshot()
    build = f"grep -q _Alignas a.c && flock {mark}.lock sh -c 'touch {mark}; sleep 100'; {BUILD}"
    with subprocess.Popen([C2C, "fix", "--apply", "--build", build, "./app"]) as running:
        while not mark.exists() and running.poll() is None:
            time.sleep(0.01)
        running.send_signal(number)
    assert running.returncode == -number and snapshot() == before
    shell(f"flock -w 20 {mark}.lock true")
    if number == signal.SIGKILL:
        c2c("fix", "true")
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_heap_blocks_are_set_apart_without_the_source():
    write("a.c", c_text("""
        static long *slots[2];

        static void allocate(void)
        {
        \tlong *blocks[8];
        \tfor (int i = 0; i < 8; i++)
        \t\tblocks[i] = calloc(1, sizeof(long));
        \tfor (int i = 0; i < 7; i++) {
        \t\tif (i == 0 || (uintptr_t)blocks[i] / 64 == (uintptr_t)blocks[i + 1] / 64)
        \t\t\tslots[0] = blocks[i], slots[1] = blocks[i + 1];
        \t}
        }""", "bump(slots[who])", "allocate();"))
    shell(BUILD + " -g0 -fno-unroll-loops && rm a.c")
    result = fix_leaving_no_trace(*BY_SCORE, "./app")
    assert (result["outcome"], result["measured_by"]) == ("faster", "allocator")
    assert (result["patch"], result["speedup"]) == (None, FOUR_TIMES)


def test_true_sharing_has_no_fix():
    write("a.c", c_text("long total;", "((void)who, bump(&total))"))
    result = fix_leaving_no_trace(*MEASURE, "./app")
    assert (result["outcome"], result["patch"], result["speedup"]) == ("no-fix", None, None)
    assert result["changes"][0]["kind"] == "shard-counter"


@pytest.mark.parametrize("words, outcome", [
    (MEASURE, "faster"), (MEASURE[:-1], "no-fix"), (["--build", "true"], "no-fix")])
def test_true_sharing_gets_a_new_layout_only_if_that_is_seen_to_pay(words, outcome):
    write("a.c", c_text("""
        struct pair {
            long left;
            long right;
            long total;
        } pair __attribute__((aligned(32)));

        static void add_up(void)
        {
            for (int i = 0; i < 32; i++)
                bump(&pair.total);
        }""", f"(add_up(), {PAIR_STEP})"))
    shell(BUILD)
    result = fix_leaving_no_trace(*words, "./app")
    assert result["changes"][0]["verdict"] == "true-sharing"
    assert (result["outcome"], bool(result["patch"])) == (outcome, outcome == "faster")


def test_a_metric_that_matches_nothing_is_an_error():
    done = c2c("fix", "--build", BUILD, "--metric", "([0-9]+) ops", "./app", status=1)
    assert "no number above zero that --metric matches" in done.stderr
