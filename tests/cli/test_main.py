import os

import pytest
from harness import c2c, simulate


def test_help_lists_the_commands():
    assert "record" in c2c("--help").stdout


def test_an_unknown_command_is_wrong_usage():
    assert "'recrod' is not a command" in c2c("recrod", status=2).stderr


def test_a_failed_write_is_reported():
    with open("/dev/full", "w") as full:
        c2c("--version", status=1, capture_output=False, stdout=full)


@pytest.mark.parametrize("command", ["report", "diff", "record", "mem", "mem report"])
def test_dash_h_is_help(command):
    assert c2c(*command.split(), "-h").stdout.startswith(f"Usage: c2c {command}")


@pytest.mark.parametrize("words, complaint", [
    ("-i perf.data report", "options go after the command"),
    ("report perf.data", "name a recording with -i"),
    ("script perf.data", "name a recording with -i"),
    ("mem report perf.data", "name a recording with -i"),
    ("report --html --stdio", "--html needs the name of a file"),
    ("report --pprof -", "--pprof needs the name of a file"),
    ("report --html out --pprof out", "a file each"),
])
def test_wrong_usage_is_explained_and_writes_nothing(words, complaint):
    simulate("false")
    assert complaint in c2c(*words.split(), status=2).stderr
    assert os.listdir() == ["perf.data"]
