"""Two objects never have one identity, and an object keeps its own from build to build."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, build, c2c, report

PROGRAMS = ROOT / "tests" / "programs"

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")

IDENTITIES = {
    "call-1": "heap:two_calls:struct queue#1",
    "call-2": "heap:two_calls:struct queue#2",
    "call-wrapped": "heap:two_calls:struct queue/grab",
    "type-1": "heap:two_types:struct queue#1",
    "wrapper-1": "heap:one_line:struct queue/grab#1",
    "wrapper-2": "heap:one_line:struct queue/grab#2",
    "factory-1": "heap:new_queue:struct queue/grab@one_factory#1",
    "factory-2": "heap:new_queue:struct queue/grab@one_factory#2",
    "shard-1": "mapping:map_file@shard-1",
    "shard-2": "mapping:map_file@shard-2",
    "stack-1": "stack:two_scopes:outer#1",
    "stack-2": "stack:two_scopes:outer#2",
    "local-static-1": "global:kept@namesakes.c#1",
    "local-static-2": "global:kept@namesakes.c#2",
    "tls-1": "tls:own_one",
    "tls-2": "tls:own_two",
    "static-1": "global:counters@file_one.c",
    "static-2": "global:counters@file_two.c",
    "function-1": "heap:allocate:long int@file_one.c",
    "function-2": "heap:allocate:long int@file_two.c",
    "library-1": "global:counters@library_one.so",
    "library-2": "global:counters@library_two.so",
    "library-block-1": "heap:allocate:long int@library_one.so",
    "library-block-2": "heap:allocate:long int@library_two.so",
}


def build_namesakes(folder, *flags, compiler="cc"):
    parts = []
    for entry in "file_one", "file_two", "library_one", "library_two":
        source = shutil.copy(PROGRAMS / "namesake_part.c", folder / f"{entry}.c")
        shared = entry.startswith("library")
        parts.append(folder / (entry + (".so" if shared else ".o")))
        subprocess.run([compiler, "-O2", "-g", "-fPIC", *flags, f"-DENTRY={entry}",
                        "-shared" if shared else "-c", source, "-o", parts[-1]], check=True)
    return build(PROGRAMS / "namesakes.c", folder, compiler=compiler, flags=[*parts, *flags])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_namesakes(tmp_path_factory.mktemp("named"))


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    return build_namesakes(tmp_path_factory.mktemp("stripped"), "-s")


def identity(program, name, path="perf.data"):
    c2c("record", "-o", path, program, name)
    return report("-i", path)["findings"][0]["identity"]


def gate(line):
    Path("accepted").write_text(f"false-sharing {line}\n")
    return c2c("report", "--fail-on", "false-sharing", "--accept", "accepted", status=None)


def test_objects_that_are_alike_have_identities_of_their_own(program):
    assert {name: identity(program, name) for name in IDENTITIES} == IDENTITIES


def test_so_they_have_without_symbols(stripped):
    assert len({identity(stripped, name) for name in IDENTITIES}) == len(IDENTITIES)


def test_identities_survive_other_flags(tmp_path):
    rebuilt = build_namesakes(tmp_path, "-O0")
    for name in "wrapper-2", "factory-1", "local-static-1", "function-2":
        assert identity(rebuilt, name) == IDENTITIES[name]


@pytest.mark.parametrize("name, stem, suffices", [
    ("type-1", "heap:two_types:struct queue", True),
    ("call-2", "heap:two_calls:struct queue", False),
    ("static-2", "global:counters", False),
])
def test_a_stem_is_accepted_where_it_can_mean_only_one_object(program, name, stem, suffices):
    whole = identity(program, name)
    done = gate(stem)
    assert (done.returncode != 3) == suffices
    assert (f"it may mean: false-sharing {whole}" in done.stderr) != suffices


def test_an_accepted_block_of_a_stripped_program_covers_no_other(stripped):
    accepted = identity(stripped, "wrapper-1", "before.data")
    identity(stripped, "wrapper-1")
    assert gate(accepted).returncode != 3
    identity(stripped, "wrapper-2")
    assert gate(accepted).returncode == 3
    c2c("diff", "--fail-on", "false-sharing", "before.data", "perf.data", status=3)


def test_diff_follows_a_block_of_a_stripped_program_into_another_build(stripped, tmp_path):
    rebuilt = build_namesakes(tmp_path, "-s", "-O1")
    assert identity(stripped, "call-1") != identity(rebuilt, "call-1")
    [change] = json.loads(c2c("diff", "--json").stdout)["findings"]
    assert change["before"] and change["after"]
