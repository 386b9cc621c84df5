"""What the recorder reads from running JVMs and Go programs, as `c2c script` shows it."""
import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import inf

import pytest
import toolchains
from harness import BUILD, C2C, c2c, script
from recorded import PROGRAMS, TIMER, address, of_event, require_timer, running

SOURCES = PROGRAMS / "runtimes"
SHOP = SOURCES / "shop" / "Shop.java"
ACCESS_EVENTS = ("timer/mem-loads/u", "timer/mem-stores/u", "c2c/watch-hit/")
CONSUMER = "a consumer whose name is long: caf\u00e9 \u03bb \U0001f600"
# The method that writes to each, and so the only name that its writes to the heap may have.
WRITES = {
    "advanceHead": "shop.Shop$Queue.head",
    "advanceTail": "shop.Shop$Queue.tail",
    "produce": "shop.Shop$Totals.produced",
    "consume": "shop.Shop$Totals.consumed",
    "fillSlot": "long[].2500",
    "sell": "java.util.concurrent.atomic.AtomicLong.value",
}
# Each of those keeps a frame of its own, and so does the JDK's method that `sell` calls.
NO_INLINING = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,shop.Shop::*",
               "-XX:CompileCommand=dontinline,*.AtomicLong::incrementAndGet"]


@dataclass
class Block:
    start: int
    size: int
    layout: int
    born: int
    died: float = inf


class Recording:
    """Names each access from the events alone."""

    def __init__(self):
        self.samples = script()
        self.layouts = {s["fields"]["id"]: s["fields"] for s in self.of("layout")}
        self.blocks = {}
        self.accesses = []
        code = {}
        for sample in self.samples:
            event, fields = sample["event"], sample["fields"]
            if event == "c2c/jit-code/":
                code[address(sample)] = fields["frames"]
            elif event == "c2c/heap-block/" and fields["call"] in ("jvm", "go"):
                assert not fields["frames"]
                block = Block(address(sample), fields["size"], fields.get("layout", 0),
                              fields["allocated_ns"])
                self.blocks[block.start, block.born] = block
            elif event == "c2c/heap-free/" and (address(sample), fields["start_ns"]) in self.blocks:
                self.blocks[address(sample), fields["start_ns"]].died = fields["end_ns"]
            elif event in ACCESS_EVENTS and address(sample):
                places = [int(fields["ip"], 16), *(int(ip, 16) - 1 for ip in fields["callers"])]
                sample["frames"] = [frame for ip in places for frame in code.get(ip, [])]
                self.accesses.append(sample)

    def of(self, name):
        return of_event(self.samples, f"c2c/{name}/")

    def block_of(self, access):
        found = [block for block in self.blocks.values()
                 if 0 <= address(access) - block.start < block.size
                 and block.born <= access["time_ns"] <= block.died]
        assert len(found) <= 1
        return found[0] if found else None

    def name_of(self, access):
        block = self.block_of(access)
        if not block:
            return None
        layout, offset = self.layouts[block.layout], address(access) - block.start
        field = [field for field in layout["fields"] if field["offset"] <= offset][-1]
        index = (offset - field["offset"]) // field["size"]
        # The two threads take neighbouring elements.
        return f"{layout['name']}.{index & ~1 if field['element'] else field['name']}"

    def writes_by_method(self):
        """The writes of compiled code to memory that is not addressed from its stack or thread."""
        writes = defaultdict(list)
        for access in self.accesses:
            fields, frames = access["fields"], access["frames"]
            own = [frame["function"] for frame in frames if not frame["library"]]
            if fields["write"] and own and not fields["address_lost"] and frames[0]["file"]:
                writes[own[0].removeprefix("shop.Shop.")].append(access)
        return writes

    def layout(self, name):
        return next(layout for layout in self.layouts.values() if layout["name"] == name)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    javac = toolchains.java().with_name("javac")
    subprocess.run([javac, "--release", "17", "-d", folder, SHOP], check=True)
    return folder


def shop(classes, *words, version=None, mode="", millis=700):
    flags = ["-Xmx128m", "-Xmn4m" if mode == "churn" else "-Xmn32m", "-XX:-UsePerfData", *words]
    return [toolchains.java(version), *flags, "-cp", classes, "shop.Shop", millis, mode]


def record(*command):
    require_timer()
    c2c("record", *TIMER, "-N", "--", *command)
    return Recording()


def check_objects(recording, least_share=0.7):
    """No write has a wrong name, and most of the slow ones have the right one."""
    writes = recording.writes_by_method()
    nr_named = nr_writes = 0
    for method, expected in WRITES.items():
        names = Counter(map(recording.name_of, writes[method]))
        assert set(names) - {None} == {expected}, (method, names)
        hot = {address(access) for access in writes[method] if recording.name_of(access)}
        nr_named += names[expected]
        nr_writes += sum(address(access) in hot for access in writes[method])
    assert nr_named >= least_share * nr_writes


def line_of(method):
    """Each method's body is the one line after its heading."""
    lines = SHOP.read_text().splitlines()
    return next(i + 2 for i, line in enumerate(lines) if f"static void {method}(" in line)


def check_code(recording):
    writes = recording.writes_by_method()
    for method, expected in WRITES.items():
        named = [access for access in writes[method] if recording.name_of(access) == expected]
        frames = [next(f for f in access["frames"] if not f["library"]) for access in named]
        assert {frame["file"] for frame in frames} == {"shop/Shop.java"}
        lines = Counter(frame["line"] for frame in frames)
        assert line_of(method) in lines and set(lines) <= {0, line_of(method), line_of(method) + 1}
    stacks = {tuple(frame["function"] for frame in access["frames"]) for access in writes["sell"]}
    wanted = ("java.util.concurrent.atomic.AtomicLong.incrementAndGet", "shop.Shop.sell",
              "shop.Shop.work")
    assert any(stack[:3] == wanted for stack in stacks), stacks


def thread_names(recording):
    return {sample["fields"]["name"] for sample in recording.of("thread-name")}


def shape(layout):
    return {(f["name"], f["type"], f["size"], f["volatile"], f["reference"])
            for f in layout["fields"] if not f["header"]}


@pytest.mark.parametrize("version", [17, 21, 25])
def test_java_objects_code_and_threads_have_their_names(classes, version):
    recording = record(*shop(classes, "-XX:+UseG1GC", *NO_INLINING, version=version))
    check_objects(recording)
    check_code(recording)
    assert {"main", CONSUMER} <= thread_names(recording)

    queue, totals, slots = map(recording.layout, ["shop.Shop$Queue", "shop.Shop$Totals", "long[]"])
    assert (queue["file"], queue["library"], queue["statics"]) == ("Shop.java", False, False)
    assert shape(queue) == {
        ("serial", "long", 8, False, False), ("head", "int", 4, True, False),
        ("tail", "int", 4, True, False), ("names", "java.util.List", 4, False, True),
        ("pages", "byte[][]", 4, False, True), ("mark", "char", 2, False, False)}
    assert totals["statics"] and {f[0] for f in shape(totals)} == {"produced", "consumed", "UNIT"}
    assert [(f["name"], f["offset"], f["header"], f["element"]) for f in slots["fields"]] == [
        ("(header)", 0, True, False), ("(class)", 8, True, False), ("length", 12, True, False),
        ("", 16, False, True)]
    assert {b.size for b in recording.blocks.values() if b.layout == slots["id"]} >= {16 + 8 * 3000}
    assert recording.layout("java.util.concurrent.atomic.AtomicLong")["library"]


@pytest.mark.parametrize("version, flags", [
    (None, "-XX:+UseG1GC"),
    (None, "-XX:+UseSerialGC -XX:-UseCompressedOops"),
    (17, "-XX:+UseParallelGC -XX:-UseCompressedClassPointers -Xshare:off"),
    (17, "-XX:+UseZGC -XX:ZCollectionInterval=0.02"),
    (21, "-XX:+UseParallelGC -XX:ObjectAlignmentInBytes=32"),
    (21, "-XX:+UseZGC -XX:ZCollectionInterval=0.02"),
    (21, "-XX:+UseZGC -XX:+ZGenerational"),
    (25, "-XX:+UseG1GC -XX:+UseCompactObjectHeaders"),
    (25, "-XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:-UseCompressedOops"),
    (25, "-XX:+UseZGC"),
])
def test_java_objects_keep_their_names_while_they_move(classes, version, flags):
    recording = record(*shop(classes, *flags.split(), *NO_INLINING, version=version, mode="churn"))
    check_objects(recording, least_share=0.3)
    queue = recording.layout("shop.Shop$Queue")
    places = [block for block in recording.blocks.values() if block.layout == queue["id"]]
    assert len({block.start for block in places if block.died < inf}) >= 2


def test_inlined_java_code_is_exact_where_the_jvm_keeps_every_line(classes):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
    recording = record(*shop(classes, *flags))
    innermost = [access["frames"][0] for access in recording.writes_by_method()["fillSlot"]]
    assert any(frame["library"] and frame["inlined"] for frame in innermost)


def test_interpreted_java_code_is_named_as_the_interpreters_caller(classes):
    # Interpreted, the other methods are so slow that they would take nearly every tick.
    recording = record(*shop(classes, "-Xint", mode="totals"))
    stacks = {tuple((f["function"], f["line"]) for f in access["frames"][:2])
              for access in recording.accesses if recording.name_of(access) == WRITES["produce"]}
    assert (("Interpreter", 0), ("shop.Shop.produce", line_of("produce"))) in stacks, stacks


def test_a_running_jvm_is_read_when_attached(classes):
    require_timer()
    with running(*shop(classes, *NO_INLINING, millis=100000)) as jvm:
        assert jvm.stdout.readline() == "ready\n"
        c2c("record", *TIMER, "-N", "-p", jvm.pid, "--duration", "1.5")
    recording = Recording()
    check_objects(recording)
    assert {"main", CONSUMER} <= thread_names(recording)


def test_the_signal_sampler_names_java_objects(classes):
    command = [BUILD / "tests" / "tools" / "deny_perf", C2C, "record", "-N", "--",
               *shop(classes, *NO_INLINING, millis=1000)]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    assert "by signal" in done.stderr
    check_objects(Recording(), least_share=0.5)


@pytest.fixture(scope="module", params=[0, 22], ids=["default", "with-malloc-headers"])
def go(request, tmp_path_factory):
    """Runs that version of the `go` command."""
    program = toolchains.go(at_least=request.param)
    env = os.environ | {"GOCACHE": str(tmp_path_factory.getbasetemp() / "go-cache"),
                        "GO111MODULE": "off", "CGO_ENABLED": "0", "GOFLAGS": ""}
    env.pop("GOROOT", None)
    return lambda *words: subprocess.run([program, *words], env=env, check=True)


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie"], ["-ldflags=-w"]], ids=" ".join)
def test_go_accesses_have_their_goroutines_and_slots(go, flags):
    require_timer()
    go("build", *flags, "-o", "slots", SOURCES / "slots.go")
    output = c2c("record", *TIMER, "-N", "./slots").stdout
    recording = Recording()
    for name, *numbers in map(str.split, output.splitlines()):
        goroutine, counter, start, size = map(int, numbers)
        accesses = [access for access in recording.accesses if address(access) == counter
                    and (access["code"]["symbol"] or "").startswith("main.count")]
        ids = Counter(access["fields"].get("goroutine") for access in accesses)
        assert set(ids) - {None} == {goroutine} and ids[goroutine] > ids[None], (name, ids)
        blocks = [block for block in map(recording.block_of, accesses) if block]
        if start and "-ldflags=-w" not in flags:
            assert len(blocks) > len(accesses) / 2, name
            assert all(b.start == start and size <= b.size <= size * 9 // 8 for b in blocks), name
        else:
            assert not blocks, name


def test_a_parallel_go_benchmark_keeps_its_addresses(go):
    require_timer()
    go("test", "-c", "-o", "bench", SOURCES / "bench" / "counters_test.go")
    c2c("record", *TIMER, "-N", "./bench", "-test.bench=Padded", "-test.benchtime=0.5s")
    ticks = [s for s in script() if s["event"].startswith("timer/") and s["period"]]
    in_loop = [s for s in ticks if "Padded.func" in (s["code"]["symbol"] or "")]
    assert len(in_loop) > 50
    assert sum(tick["fields"]["address_lost"] for tick in in_loop) < len(in_loop) / 10
