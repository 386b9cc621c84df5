"""Findings are told in the program's own names, and their advice works as it is printed."""
import csv
import os
import random
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from harness import ROOT, build, c2c, report
from rivals import FLAGS, PAIR_PROGRAM, shell, write

PROGRAMS = ROOT / "tests" / "programs"
C, CXX, RUST = "layouts.c", "classes.cpp", "owners.rs"

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")

# The source, the layout, how the description of an object starts, and its fields.
NAMES = [
    (C, "nested_global", "traffic (struct traffic, layouts.c:", {"in.packets", "out.packets"}),
    (C, "two_variables", "misses (atomic_long, layouts.c:", {""}),
    (C, "heap_array", "heap struct slot[2], from heap_array (", {"[0].done", "[1].done"}),
    (C, "stack_array", "on_stack (struct slot[2], layouts.c:", {"[0].done", "[1].done"}),
    (C, "heap_struct", "heap struct queue, from heap_struct (", {"head", "tail"}),
    (C, "wrapped", "heap struct queue, from wrapped (", {"head", "tail"}),
    (C, "small_blocks", "heap struct slot, from new_slot (", {"done"}),
    (C, "arena", "struct slot at offset 0x", {"done"}),
    (C, "shared_memory", "struct slot[512] in shared memory", {"[1].done", "[2].done"}),
    (C, "lock_in_libc", "heap struct journal, from lock_in_libc (", {"lock", "readers"}),
    (C, "flexible_array", "heap struct table, from flexible_array (", {"cells[0]", "cells[1]"}),
    (C, "thread_locals", "thread-local own_queue (struct queue", {"head", "tail"}),
    (C, "tail_call", "heap struct slot[2], from make_slots (", {"[0].done", "[1].done"}),
    (C, "dynamic_array", "sized_late (struct slot[], layouts.c:", {"[0].done", "[1].done"}),
    (C, "opaque_handle", "heap struct queue, from open_queue (", {"head", "tail"}),
    (C, "local_static", "kept (struct slot[2], layouts.c:", {"[0].done", "[1].done"}),
    (CXX, "virtual_base", "heap app::Stream, from app::virtual_base (", {"left", "right"}),
    (CXX, "map_of_variants", "heap std::variant<app::Pair<int>, ...> in a tree node",
     {"second.left", "second.right"}),
    (CXX, "vector_of_structs", "heap app::Worker[2], from app::Pool", {"[0].tasks", "[1].tasks"}),
    (CXX, "derived", "heap app::Pipe, from app::derived (", {"reads", "writes"}),
    (CXX, "shared_value", "heap app::Pair<int> with its reference counts", {"left", "right"}),
    (CXX, "mutex_and_array", "app::mutex_and_array()::shard (app::Shard", {"guard", "counts[1]"}),
    (CXX, "new_array", "heap std::atomic<int>[4], from app::new_array (", {"[0]", "[1]"}),
    (CXX, "after_tail_call", "heap app::Point[64], from app::after_tail_call (", {"[*].hits"}),
]
RUST_NAMES = [
    ("vector", "heap [Worker; 2], from owners::vector (", {"[0].tasks", "[1].tasks"}),
    ("slice", "heap [Worker] with its reference counts", {"[0].tasks", "[1].tasks"}),
    ("optional", "heap Option<[Worker; 2]>, from owners::optional (", {"[0].tasks", "[1].tasks"}),
    ("global", "owners::global::COUNTS ([AtomicU32; 2], owners.rs:", {"[0]", "[1]"}),
]
BUILDS = {
    "gcc-O2": ("gcc", "g++", ["-O2"]),
    "gcc-O0-dwarf4": ("gcc", "g++", ["-O0", "-gdwarf-4"]),
    "clang-O3": ("clang", "clang++", ["-O3"]),
}


def require(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return compiler


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    programs = {}

    def program(source, compiler, flags=()):
        key = (source, require(compiler), *flags)
        if key not in programs:
            folder = tmp_path_factory.mktemp("build")
            programs[key] = build(PROGRAMS / source, folder, compiler=compiler, flags=flags)
        return programs[key]

    return program


def false_sharing(document):
    return [f for f in document["findings"] if f["verdict"] in ("false-sharing", "mixed")]


def record_finding(program, layout):
    c2c("record", "-N", program, layout)
    found = false_sharing(report())
    assert found, c2c("report").stdout
    return found[0]


def assert_named(finding, description, paths):
    named = {o["description"]: {f["path"] for f in o["fields"]} for o in finding["objects"]}
    matching = [found for text, found in named.items() if text.startswith(description)]
    assert matching == [paths], named


@pytest.mark.parametrize("source, layout, description, paths", NAMES, ids=[n[1] for n in NAMES])
@pytest.mark.parametrize("variant", BUILDS)
def test_object_and_fields_are_named(compiled, variant, source, layout, description, paths):
    cc, cxx, flags = BUILDS[variant]
    program = compiled(source, cc if source == C else cxx, flags)
    assert_named(record_finding(program, layout), description, paths)


@pytest.mark.parametrize("layout, description, paths", RUST_NAMES, ids=[n[0] for n in RUST_NAMES])
def test_rust_is_named(compiled, layout, description, paths):
    assert_named(record_finding(compiled(RUST, "rustc"), layout), description, paths)


@pytest.mark.parametrize("layout", ["local_static", "wrapped"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_mem_report_gives_the_same_name(compiled, compiler, layout):
    finding = record_finding(compiled(C, compiler, ["-O2"]), layout)
    description = finding["objects"][0]["description"]
    rows = csv.DictReader(c2c("mem", "report", "-x,", "-s", "object").stdout.splitlines())
    assert description.replace("heap struct queue", "heap block") in {row["Data"] for row in rows}


def test_locks_in_the_c_library_are_members_of_an_array(compiled):
    block = record_finding(compiled(CXX, "g++", ["-O2"]), "array_of_locks")["objects"][0]
    assert block["description"].startswith("heap app::Gate[8], from app::array_of_locks (")
    assert all(field["path"].endswith("].guard") for field in block["fields"])


def test_library_calls_go_by_the_names_that_the_program_used(compiled):
    record_finding(compiled(C, "gcc", ["-O2"]), "lock_in_libc")
    called = set(re.findall(r'"through": ?"([^"]*)"', c2c("report", "--json").stdout))
    assert called == {"pthread_mutex_lock", "pthread_mutex_unlock"}


def copy_source(name):
    shutil.copy(PROGRAMS / "pin.h", ".")
    return Path(shutil.copy(PROGRAMS / name, ".")).resolve()


def apply_edits(finding):
    edits = [edit for advice in finding["advice"] for edit in advice["edits"]]
    for edit in sorted(edits, key=lambda edit: edit["line"], reverse=True):
        assert edit["note"] is None, edit
        lines = Path(edit["file"]).read_text().split("\n")
        lines[edit["line"] - 1] = edit["code"]
        Path(edit["file"]).write_text("\n".join(lines))


@pytest.mark.parametrize("name, layout, kind", [
    (C, "nested_global", "align-field"),
    (C, "two_variables", "align-variable"),
    (C, "heap_array", "pad-element"),
    (C, "stack_array", "pad-element"),
    (C, "local_static", "pad-element"),
    (C, "heap_struct", "align-field"),
    (C, "small_blocks", "align-allocation"),
    (CXX, "vector_of_structs", "pad-element"),
    (CXX, "derived", "align-field"),
    (RUST, "shared", "align-field"),
])
def test_printed_advice_ends_the_false_sharing(name, layout, kind):
    if name == RUST:
        require("rustc")
    source = copy_source(name)
    finding = record_finding(build(source, source.parent), layout)
    assert finding["advice"][0]["kind"] == kind
    text = c2c("report", "--stdio").stdout
    code = "\n".join(edit["code"] for edit in finding["advice"][0]["edits"])
    assert [line for line in code.splitlines() if line.strip() not in text] == []

    apply_edits(finding)
    program = build(source, source.parent)
    c2c("record", "-N", "-F", 1000, program, layout)
    document = report()
    assert not false_sharing(document)
    assert not document["thin"], document["no_findings"]


def test_identity_survives_a_rebuild_that_moves_lines():
    source = copy_source(C)
    before = record_finding(build(source, source.parent), "heap_array")["identity"]
    first, rest = source.read_text().split("\n", 1)
    source.write_text(first + "\n" * 9 + rest)
    after = record_finding(build(source, source.parent, flags=["-O1"]), "heap_array")["identity"]
    assert before == after == "heap:heap_array:struct slot"


def test_without_debug_information_there_are_offsets_and_a_remedy(compiled):
    finding = record_finding(compiled(C, "gcc", ["-g0"]), "heap_struct")
    block = finding["objects"][0]
    assert block["description"] == "heap block of 16 bytes, from heap_struct"
    assert [(f["path"], f["offset"]) for f in block["fields"]] == [(None, 0), (None, 8)]
    assert any("with -g" in note for note in finding["notes"])


def test_damaged_debug_information_costs_only_names():
    require("objcopy")
    program = build(PROGRAMS / CXX, Path.cwd())
    record_finding(program, "shared_value")
    subprocess.run(["objcopy", "--dump-section", ".debug_info=info", program], check=True)
    whole, info = program.read_bytes(), Path("info").read_bytes()
    start = whole.index(info)
    for seed in range(20):
        chance = random.Random(seed)
        damaged = bytearray(whole)
        for _ in range(1 + 5 * seed):
            damaged[start + chance.randrange(len(info))] = chance.randrange(256)
        program.write_bytes(damaged)
        assert false_sharing(report())


def test_a_language_without_rules_gets_offsets_and_no_other_languages_syntax():
    write("a.c", PAIR_PROGRAM)
    shell(f"gcc {FLAGS} -S -dA a.c")
    ada = re.sub(r"0x\w+(\s+(#|//) DW_AT_language)", r"0xd\1", Path("a.s").read_text())
    write("a.s", ada)
    shell("gcc -pthread a.s -o app")
    c2c("record", "-N", "./app")
    finding = report()["findings"][0]
    found = finding["objects"][0]
    assert (found["name"], found["type"]) == ("pair", None)
    assert [(field["path"], field["offset"]) for field in found["fields"]] == [(None, 0), (None, 8)]
    assert "lignas" not in c2c("report", "--stdio").stdout


def test_a_program_that_a_linker_mapped_before_writing_it_keeps_its_names():
    write("a.c", PAIR_PROGRAM)
    shell(f"gcc {FLAGS} -Wl,--build-id=none a.c -o linked")
    write("link.py", textwrap.dedent("""
        import mmap, os, subprocess, time
        content = open("linked", "rb").read()
        with open("app", "w+b") as file:
            file.truncate(len(content))
            with mmap.mmap(file.fileno(), 0) as output:
                end = time.time() + 0.3
                while time.time() < end:
                    output.find(b"sampled")
                output[:] = content
        os.chmod("app", 0o755)
        subprocess.run("./app")
        os.unlink("app")
        """))
    c2c("record", sys.executable, "link.py")
    assert report()["findings"][0]["objects"][0]["name"] == "pair"
    shutil.rmtree(".debug")
    assert c2c("report", "--stdio").stderr.count("/app is missing") == 1
