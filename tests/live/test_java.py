"""Java programs are reported by class and field, with Java's advice and no JVM at hand."""
import json
import re
import subprocess

import pytest
import toolchains
from harness import c2c, report
from rivals import needs_two_cpus, write

pytestmark = needs_two_cpus

# Each pair of fields shares a word of eight bytes, and so a line wherever its object lies.
PROGRAM = """import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.*;

class Main {
    static class Base { int id; volatile int head; }
    static final class Queue extends Base { volatile int tail, limit, mark; }
    static final class Totals { static volatile int produced, consumed; }

    static volatile Object garbage;

    static void repeat(Runnable step, boolean churns) {
        for (long end = System.nanoTime() + 900_000_000; System.nanoTime() < end;) {
            for (int i = 0; i < 10000; i++)
                step.run();
            garbage = churns ? new byte[200_000] : null;
        }
    }

    static void race(Runnable first, Runnable second, boolean churns) throws Exception {
        Thread other = new Thread(() -> repeat(second, false), "the second of two threads");
        other.start();
        repeat(first, churns);
        other.join();
    }

    public static void main(String[] args) throws Exception {
        Queue queue = new Queue();
        AtomicIntegerArray slots = new AtomicIntegerArray(100);
        Lock shared = new ReentrantReadWriteLock().readLock();
        Runnable read = () -> { shared.lock(); shared.unlock(); };
        switch (args[0]) {
            case "readers" -> race(read, read, false);
            case "ends" -> race(() -> queue.head++, () -> queue.tail++, args.length > 1);
            case "limits" -> race(() -> queue.limit++, () -> queue.mark++, false);
            case "statics" -> race(() -> Totals.produced++, () -> Totals.consumed++, false);
            default -> race(() -> slots.addAndGet(40, 1), () -> slots.addAndGet(41, 1), false);
        }
    }
}
"""


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    write(folder / "Main.java", PROGRAM)
    javac = toolchains.java().with_name("javac")
    subprocess.run([javac, "--release", "17", "Main.java"], cwd=folder, check=True)
    return folder


def record(classes, *words, version=None, flags=(), output="perf.data"):
    c2c("record", "-N", "-o", output, toolchains.java(version), *flags, "-cp", classes, "Main",
        *words)
    return report("-i", output)["findings"][0]


def written_fields(finding):
    return [field["path"] for field in finding["objects"][0]["fields"] if field["writers"]]


@pytest.mark.parametrize("version", [17, 21, 25])
def test_fields_methods_and_threads_have_their_own_names(classes, version):
    finding = record(classes, "ends", version=version)
    assert finding["verdict"] == "false-sharing"
    assert (finding["objects"][0]["type"], written_fields(finding)) == (
        "Main$Queue", ["head", "tail"])
    assert {"heap:Main$Queue.head", "heap:Main$Queue.tail"} <= set(finding["identity"].split("+"))
    assert finding["conflicts"][0]["writer"]["code"]["function"].startswith("Main.")
    assert "the second of two threads" in {thread["name"] for thread in report()["threads"]}
    assert "-XX:-RestrictContended" in finding["advice"][0]["text"]
    assert not re.search(r"lignas|aligned|alloc", finding["advice"][0]["text"])
    assert "heap Main$Queue" in c2c("mem", "report", "--sort", "object").stdout


def test_static_fields(classes):
    finding = record(classes, "statics")
    assert finding["title"].startswith("the static fields of Main$Totals")
    assert written_fields(finding) == ["produced", "consumed"]
    assert "does not apply to static fields" in finding["advice"][0]["text"]


def test_the_slots_of_an_array(classes):
    finding = record(classes, "slots")
    assert (finding["objects"][0]["type"], written_fields(finding)) == ("int[]", ["[40]", "[41]"])
    assert "one slot in 32" in finding["advice"][0]["text"]


def test_an_object_that_is_moved_stays_one_object_of_one_finding(classes):
    finding = record(classes, "ends", "churn", flags=["-XX:+UseSerialGC", "-Xmn8m"])
    assert len(finding["lines"]) > 1 and finding["title"].startswith("heap Main$Queue")
    assert "of them" not in finding["objects"][0]["description"]
    assert sum("Queue" in each["identity"] for each in report()["findings"]) == 1


def test_two_faults_in_one_class_are_not_the_same_to_diff(classes):
    record(classes, "ends", output="ends.data")
    record(classes, "limits", output="limits.data")
    changes = json.loads(c2c("diff", "--json", "ends.data", "limits.data").stdout)["findings"]
    assert {"gone", "new"} <= {each["change"] for each in changes}


@pytest.mark.parametrize("flags", [
    [], ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]])
def test_a_line_that_is_inferred_is_said_to_be(classes, flags):
    notes = record(classes, "ends", flags=flags)["notes"]
    assert any("DebugNonSafepoints" in note for note in notes) == (not flags)


def test_the_short_lived_objects_of_a_read_lock_are_no_loop_to_block(classes):
    """Each reader looks at the other's HoldCounter, and makes a new one for each hold."""
    record(classes, "readers")
    findings = report()["findings"]
    assert "state" in [field["path"] for finding in findings for found in finding["objects"]
                       for field in found["fields"] if field["writers"]]
    assert [finding["title"] for finding in findings if "HoldCounter" in finding["title"]
            and "block-loop" in [advice["kind"] for advice in finding["advice"]]] == []
