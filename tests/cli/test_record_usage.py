"""What `c2c record` makes of its flags, before it samples anything."""
from pathlib import Path

import pytest
from harness import c2c


@pytest.mark.parametrize("words, complaint", [
    ("", "name a command"),
    ("-F 0 true", "-F takes a number"),
    ("-F 100 -c 100 true", "give one of them"),
    ("-u -k true", "exclude each other"),
    ("-m 0 true", "-m takes pages"),
    ("-m 4X true", "-m takes pages"),
    ("-m 2G true", "up to 1G"),
    ("-p x", "-p:"),
    ("-p 1 -C 0", "cannot be combined"),
    ("--estimate -t 1", "needs a command or -p"),
    ("--duration soon true", "takes a time"),
    ("--duration 0 true", "more than 0"),
    ("-D -1 true", "takes a time"),
    ("--compression-level=99 true", "-z takes a number"),
    ("--call-graph dwarf,65536 true", "from 1 to 65528"),
    ("-m 4,0 true", "-m takes pages"),
    ("-m 4,4,4 true", "-m takes pages"),
    ("-m , true", "-m takes pages"),
    ("-b true", "-b (--branch-any) is not supported"),
    ("--switch-output=1G true", "--switch-output is not supported"),
    ("--uid 0 true", "--uid is not supported"),
])
def test_wrong_usage_is_refused_by_name(words, complaint):
    assert complaint in c2c("record", *words.split(), status=2).stderr
    assert not Path("perf.data").exists()


def test_flags_that_restate_a_default_are_accepted():
    assert c2c("record", "-d", "-W", "--sample-cpu", "--phys-data", "-e", "list").stdout
