"""A command that builds its program and then runs it is judged by the program."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import c2c, report, script
from recorded import PROGRAMS, TIMER, program, require_timer, ticks

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2,
                                reason="contention needs two CPUs")
GO_FLAG = "-ldflags=all=-linkmode=external"


@pytest.fixture
def go_module(monkeypatch):
    if not shutil.which("go"):
        pytest.skip("Go is not installed")
    monkeypatch.setenv("CGO_ENABLED", "1")
    os.mkdir("app")
    shutil.copy(PROGRAMS / "two_goroutines.go", "app")
    monkeypatch.chdir("app")
    Path("go.mod").write_text("module app\n")


def note_of_build(document):
    return next((note for note in document["notes"] if "--with-build" in note), None)


def names(document):
    return {thread["name"] for thread in document["threads"]}


def test_a_long_and_contended_build_takes_neither_shares_nor_ticks():
    require_timer()
    os.mkdir("bin")
    program("bumping").rename("bin/rustc")
    Path("Makefile").write_text("run:\n\tbin/rustc threads 2000\n\tcp bin/rustc app\n"
                                "\t./app tls 600\n")
    c2c("record", *TIMER, "make", "run")
    c2c("report", "--fail-on", "false-sharing")
    assert names(report()) == {"app"} and "above all in rustc" in note_of_build(report())
    assert "rustc" in names(report("--with-build"))
    # In bursts, or at the slow pace, it would have 120 at the most.
    assert sum(tick["thread"] == "app" for tick in ticks(script())) > 150


def test_a_users_program_is_no_tool_for_bearing_a_tools_name():
    require_timer()
    shutil.copy(program("bumping"), "cc")
    c2c("record", *TIMER, "sh", "-c", "./cc threads 500; ./bumping tls 300")
    c2c("report", "--fail-on", "false-sharing", status=3)


def test_an_unknown_compiler_is_known_by_the_program_that_it_writes():
    require_timer()
    program("bumping")
    Path("invented").write_text("#!/bin/sh\ni=0\nwhile [ $i -lt 200000 ]; do i=$((i + 1)); done\n"
                                "cp bumping app\n")
    Path("invented").chmod(0o755)
    c2c("record", *TIMER, "sh", "-c", "./invented && ./app threads 300")
    assert names(report()) - {"sh"} == {"app"} and "in invented" in note_of_build(report())


def test_a_compiler_can_be_recorded_for_its_own_sake():
    require_timer()
    Path("Makefile").write_text(f"all:\n\tcc -O2 -D_GNU_SOURCE -c {PROGRAMS}/bumping.c\n")
    c2c("record", *TIMER, "make")
    assert len(names(report()) - {"make"}) > 0 and not note_of_build(report())


def test_go_run_is_judged_by_its_program_and_gets_no_advice_on_linking(go_module):
    require_timer()
    said = c2c("record", *TIMER, "go", "run", ".").stderr
    document = report()
    assert "app" in names(document) and not names(document) & {"go", "compile", "link"}
    assert document["findings"][0]["verdict"] == "false-sharing" and note_of_build(document)
    assert "library" not in said + str(document["notes"])


@pytest.mark.parametrize("wrapper", [(), ("env",)])
def test_a_static_go_program_is_told_the_flag_only_where_it_helps(go_module, wrapper):
    require_timer()
    subprocess.run(["go", "build"], check=True)
    words = ("--duration", 0.3, *wrapper, "./app")
    assert "library" not in c2c("record", *TIMER, *words).stderr + str(report()["notes"])
    assert c2c("record", "--engine", "signal", *words).stderr.count(GO_FLAG) == 1


def test_with_that_flag_the_signal_sampler_finds_the_contention(go_module):
    assert GO_FLAG not in c2c("record", "--engine", "signal", "go", "run", GO_FLAG, ".").stderr
    assert report()["findings"][0]["verdict"] == "false-sharing"


def test_a_dynamic_go_program_without_cgo_survives_the_signal_sampler(go_module):
    subprocess.run(["go", "build", "-buildmode=pie"], check=True)
    c2c("record", "--engine", "signal", "./app")
    assert GO_FLAG in report()["why_thin"]["text"]
