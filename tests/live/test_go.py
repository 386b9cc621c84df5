"""Go programs are reported in their own names, and patched as gofmt would leave them."""
import random
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
import toolchains
from harness import c2c, report
from rivals import APART, TOGETHER, fix, needs_two_cpus, score, shell, write

pytestmark = [needs_two_cpus, pytest.mark.usefixtures("go_cache")]

RACE = """package main

import (
\t"fmt"
\t"os"
\t"reflect"
\t"runtime"
\t"sync/atomic"
\t"time"
)

func bump(counter *uint32) *uint32 {
\tatomic.AddUint32(counter, 1)
\treturn counter
}

// The goroutines yield now and then, and so change threads.
func race(step func(who int) *uint32) {
\tlines := make(chan uintptr)
\trecorded := os.Getenv("RECORDED") != ""
\tfor who := 0; who < 2; who++ {
\t\tgo func(who int) {
\t\t\tstart := time.Now()
\t\t\tfor recorded && time.Since(start) < 400*time.Millisecond {
\t\t\t\tfor i := 0; i < 100000; i++ {
\t\t\t\t\tstep(who)
\t\t\t\t}
\t\t\t\truntime.Gosched()
\t\t\t}
\t\t\tlines <- reflect.ValueOf(step(who)).Pointer() / 64
\t\t}(who)
\t}
\tif <-lines == <-lines {
\t\tfmt.Println("score 100")
\t} else {
\t\tfmt.Println("score 400")
\t}
}
"""
EITHER = "if who == 0 {{\nreturn bump(&{})\n}}\nreturn bump(&{})"
PAIR = "type pair struct {\nleft, right uint32\ntotal uint64\n}\nvar p pair"
PAIR_STEP = EITHER.format("p.left", "p.right")

# The declarations, the start of main, the step, and what the patch must add.
PATCHED = {
    "two names in a row": (PAIR, "", PAIR_STEP, ["\t_     [128]byte\n\tright uint32\n"]),
    "tags and comments": ("""
        type pair struct {
            total uint64 `json:"total"` // of both
            left uint32 // größer
            // The other side.
            right uint32 `json:"right"`
            fmt.Stringer // embedded
            inner struct {
                a, b int
            } // several lines
            z byte
        }
        var p = &pair{}
        var _ fmt.Stringer""", "", PAIR_STEP, ["[128]byte\n"]),
    "values by position": (
        "type slot struct{ done, more uint32 }\nvar slots = []slot{{1, 2}, {3, 4}}", "",
        "return bump(&slots[who].done)", ["{done: 1, more: 2}", "\t_          [128]byte\n"]),
    "generic type": (
        "type ring[T any] struct {\nhead uint32\ntail uint32\nitems []T\n}\n"
        "//go:noinline\nfunc (r *ring[T]) step(who int) *uint32 {\n"
        + EITHER.format("r.head", "r.tail") + "\n}", "r := new(ring[string])",
        "return r.step(who)", ["[128]byte"]),
    "array of numbers": ("var sums [2]uint32\nvar _ [0]uint64", "defer func() {\n"
                         "for _, sum := range sums {\nprintln(sum + 1)\n}\n}()",
                         "return bump(&sums[who])", ["[2][32]uint32", "sum[0] + 1"]),
    "literals without their type": (
        PAIR + "\ntype pairs []pair\nvar all = pairs{{1, 2, 3}}\n"
        "var grid = [1][1]pair{{{4, 5, 6}}}\nfunc feed() chan pair { return nil }", "", PAIR_STEP,
        ["pairs{{left: 1, right: 2, total: 3}}", "{{{left: 4,", "{ return nil }"]),
    "variables of two types, and a method": (
        'import "sync/atomic"\nvar left uint32\nvar right atomic.Uint32\ntype api struct{}\n'
        "func (api) left() uint32 { return left }\n\n"
        "func (api) right() uint32 { return right.Load() }\nvar calls uint32", "bump(&calls)",
        "if who == 0 {\nreturn bump(&left)\n}\nreturn bump((*uint32)(unsafe.Pointer(&right)))",
        ["(api) left() uint32", "(api) right() uint32", "Uint32 struct {"]),
    "slice of numbers": ("type table struct {\nsums []uint32 // by worker\nn int // of them\n}\n"
                         "var t table", "t = table{sums: make([]uint32, 8)}\nt.n = len(t.sums)",
                         "return bump(&t.sums[who])", ["make([][32]uint32, 8)", "t.sums[who][0]"]),
}


def write_program(declarations, setup, step, go):
    imports = "".join(f'import "{name}"\n' for name in ("fmt", "unsafe")
                      if f"{name}." in declarations + step)
    write("race.go", RACE)
    write("a.go", f"package main\n{imports}{textwrap.dedent(declarations)}\n"
          f"func main() {{\n{setup}\nrace(func(who int) *uint32 {{\n{step}\n}})\n}}\n")
    subprocess.run([go.with_name("gofmt"), "-w", "a.go"], check=True)


def build(go, *flags):
    subprocess.run([go, "build", *flags, "-o", "app", "a.go", "race.go"], check=True)


def record(*command):
    """The linker may put a library's variable on the same line, which then comes second."""
    assert c2c("record", "env", "RECORDED=1", *command or ["./app"]).stdout == TOGETHER
    return report()["findings"][0]


@pytest.fixture(params=[0, 24], ids=["default", "recent"])
def go(request):
    return toolchains.go(request.param)


@pytest.mark.parametrize("case", PATCHED)
def test_the_patch_parts_the_goroutines_and_keeps_the_format(case, go):
    *program, additions = PATCHED[case]
    write_program(*program, go)
    build(go)
    if "variables" in case and score() == APART:
        pytest.skip("this linker happened to put the variables on different lines")
    record()
    result = fix()
    assert result["patch"], result
    shell("patch -p1", input=result["patch"], text=True)
    assert [part for part in additions if part not in Path("a.go").read_text()] == []
    assert subprocess.check_output([go.with_name("gofmt"), "-d", "a.go"], text=True) == ""
    build(go)
    assert score() == APART


def test_a_global_has_its_declared_type_and_goroutines_are_the_parties(go):
    write_program(PAIR, "", PAIR_STEP, go)
    build(go)
    finding = record()
    found = finding["objects"][0]
    assert (found["name"], found["type"]) == ("main.p", "main.pair")
    assert [field["path"] for field in found["fields"]] == ["left", "right"]
    conflict = finding["conflicts"][0]
    [writer], [victim] = conflict["writer"]["goroutines"], conflict["victim"]["goroutines"]
    assert writer != victim and f"goroutine {writer}" in c2c("report", "--stdio").stdout


def test_a_lock_is_one_field_and_is_taken_at_the_users_line(go):
    write_program('import "sync"\ntype shard struct {\nmu sync.Mutex\nhits uint32\n}\n'
                  "var shards = make([]shard, 16)", "",
                  "s := &shards[who]\ns.mu.Lock()\ns.hits++\ns.mu.Unlock()\nreturn &s.hits", go)
    build(go)
    found = record()["objects"][0]
    assert (found["name"], found["type"]) == ("main.shards", "[]main.shard")
    lock = found["fields"][0]
    assert lock["path"] == "[0].mu"
    assert {Path(access["code"]["file"]).name for access in lock["accesses"]} == {"a.go"}


SUMS_STEP = "return bump(&sums[who])"

# The declarations, the start of main, the step, and the reason.
REFUSED = {
    "a slice that is passed on": (
        "var sums = make([]uint32, 8)\nfunc first(all []uint32) uint32 { return all[0] }",
        "first(sums)", SUMS_STEP, "more than one element"),
    "a parameter of the same name": (
        "var sums [2]uint32\nfunc first(sums *[2]uint32) uint32 { return sums[0] }", "",
        SUMS_STEP, "this name too"),
    "an element that is declared again": (
        "var sums [2]uint32", "for _, sum := range sums {\nsum := sum\nprintln(sum)\n}",
        SUMS_STEP, "the loop's element"),
    "a slice that is given by position": (
        "type pool struct {\nsums []uint32\nn int\n}\nvar p *pool",
        "p = &pool{make([]uint32, 8), 8}", "return bump(&p.sums[who])", "their position"),
    "an array that is encoded": (
        'var p struct {\nSums [2]uint32 `json:"sums"`\n}', "", "return bump(&p.Sums[who])",
        "part of a format"),
    "a struct that is converted": (
        PAIR + "\ntype twin struct {\nleft, right uint32\ntotal uint64\n}",
        "println(twin(p).left)", PAIR_STEP, "converted"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_change_that_could_break_the_program_is_given_in_words(case):
    *program, reason = REFUSED[case]
    go = toolchains.go()
    write_program(*program, go)
    build(go)
    advice = record()["advice"][0]
    edit = advice["edits"][0]
    assert advice["replacements"] == [] and edit["code"] is None and reason in edit["note"]


@pytest.mark.parametrize("flags", [["-ldflags=-s -w"], ["-ldflags=-s -w", "-buildmode=pie"]])
def test_a_stripped_program_keeps_its_lines_and_inlined_calls(go, flags):
    write_program(PAIR, "", PAIR_STEP, go)
    build(go, *flags)
    finding = record()
    bump, caller = finding["objects"][0]["fields"][0]["accesses"][0]["stack"][:2]
    assert (bump["function"], Path(bump["file"]).name, bump["line"]) == ("main.bump", "race.go", 13)
    assert caller["function"] == "main.main.func1" and "-w=false" in finding["notes"][-1]


def test_a_damaged_function_table_costs_only_names():
    go = toolchains.go()
    write_program(PAIR, "", PAIR_STEP, go)
    build(go, "-ldflags=-s -w")
    c2c("record", "-N", "env", "RECORDED=1", "./app")
    whole = Path("app").read_bytes()
    section = re.search(r"gopclntab +PROGBITS +\w+ (\w+) (\w+)",
                        subprocess.check_output(["readelf", "-SW", "app"], text=True))
    start, size = (int(number, 16) for number in section.groups())
    chance = random.Random(1)
    texts = set()
    for reach, count in [(72, 1)] * 20 + [(size, size // 20)] * 20:
        damaged = bytearray(whole)
        for _ in range(count):
            damaged[start + chance.randrange(reach)] = chance.randrange(256)
        Path("app").write_bytes(damaged)
        finding = report()["findings"][0]
        assert finding["verdict"] == "false-sharing"
        texts.add(str(finding["objects"]))
    assert len(texts) > 1, "the damaged file was not read"


def test_go_run_and_a_rebuild_keep_their_names(go):
    write_program(PAIR, "", PAIR_STEP, go)
    assert record(go, "run", "-ldflags=-s=false -w=false", "a.go", "race.go")["identity"] == (
        "global:main.p")
    build(go)
    record()
    shutil.copy("/bin/true", "app")
    assert report()["findings"][0]["identity"] == "global:main.p"


def test_a_function_is_a_field_like_any_other(go):
    write_program("var p struct {\nnext func(*uint32) *uint32\nleft, right uint32\n}",
                  "p.next = bump", "return p.next([]*uint32{&p.left, &p.right}[who])", go)
    build(go)
    assert "next" in [field["path"] for field in record()["objects"][0]["fields"]]


def test_a_nil_check_is_false_sharing_and_the_patch_moves_it(go):
    write_program("type slot struct{ hits uint32 }\ntype table struct{ slots [4]slot }\n"
                  "//go:noinline\nfunc (t *table) at(who int) *uint32 {\n"
                  "return &t.slots[who].hits\n}\nvar t = &table{}", "t = new(table)",
                  "return bump(t.at(who))", go)
    build(go)
    finding = record()
    assert finding["verdict"] == "false-sharing"
    assert "(nil check)" in [field["path"] for field in finding["objects"][0]["fields"]]
    shell("patch -p1", input=fix()["patch"], text=True)
    build(go)
    c2c("run", "--fail-on", "false-sharing", "env", "RECORDED=1", "./app")


BENCHMARK = """package main

import "testing"

func BenchmarkPair(b *testing.B) {
\tdone := make(chan bool)
\tfor _, counter := range []*uint32{&p.left, &p.right} {
\t\tgo func(counter *uint32) {
\t\t\tfor i := 0; i < b.N; i++ {
\t\t\t\tbump(counter)
\t\t\t}
\t\t\tdone <- true
\t\t}(counter)
\t}
\t<-done
\t<-done
}
"""


def test_a_benchmark_fails_the_gate_until_it_is_patched():
    go = toolchains.go()
    write_program(PAIR, "", PAIR_STEP, go)
    write("a_test.go", BENCHMARK)
    gate = ("run", "--fail-on", "false-sharing", "-o", "perf.data", go, "test",
            "-ldflags=-s=false -w=false", "-bench", ".", "a.go", "race.go", "a_test.go")
    c2c(*gate, status=3)
    shell("patch -p1", input=fix()["patch"], text=True)
    c2c(*gate)
