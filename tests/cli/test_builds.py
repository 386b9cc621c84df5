"""What a command ran to build its program is left out of the report, and nothing else is."""
import json

import perfdata as pd
import pytest
from harness import c2c, report
from schema import validate_report
from ticking import MS, STRETCH_MS, Run

FORK, EXIT, COMM_EXEC = 7, 4, 1 << 13
CHARGED_WRITE = 0x0A
GATE = ("--fail-on", "false-sharing")
COMMAND = 10


class Session(Run):
    """A command whose children run one after another."""

    def __init__(self, name="make"):
        super().__init__()
        self.events["timer/mem-stores/u"] = self.recording.event(
            "timer/mem-stores/u", pd.BASIC | pd.ADDR | pd.RAW)
        self.pid = COMMAND
        self.user_ms = self.ticked_ms = 0
        self.execute(name, COMMAND)

    def execute(self, name, pid):
        body = self.recording.pack("II", pid, pid) + pd.padded(name.encode() + b"\0")
        self.records.append(self.recording.sideband(pd.COMM, body, self.now, pid, pid,
                                                    misc=COMM_EXEC))

    def task(self, kind, pid, parent):
        body = self.recording.pack("IIIIQ", pid, parent, pid, parent, self.now)
        self.records.append(self.recording.sideband(kind, body, self.now, pid, pid))

    def tick(self, time, pid, thread, cpu, sight):
        if sight != "contended":
            super().tick(time, pid, thread, cpu, sight)
            return
        where = {"pid": pid, "tid": pid + thread, "cpu": cpu, "ip": 0x402000}
        own, other = 0xFF << 8 * thread, 0xFF00 >> 8 * thread
        access = self.recording.pack("BBBBHHiQ", 1, CHARGED_WRITE, 255, 0, 8, 0, 0, where["ip"])
        probe = self.recording.pack("BBBBII4QBB", 1, 8, 8, 0, 6000, 30000, other, 0, own, 0, 0, 0)
        self.add("timer/mem-stores/u", time, access, addr=0x700000 + 8 * thread, **where)
        self.add("c2c/probe/", time, probe, addr=0x700000, **where)

    def work(self, ms, busy=2, unsampled=0, **options):
        for _ in range(ms // STRETCH_MS):
            self.phase(STRETCH_MS, busy, unsampled=unsampled, pid=self.pid, **options)
            self.user_ms += (busy + unsampled) * STRETCH_MS
            self.ticked_ms += busy * STRETCH_MS
            self.info("user-ns", self.user_ms * MS).info("ticked-ns", self.ticked_ms * MS)
        return self

    def start(self, name, written_ms_ago=None, by=COMMAND):
        self.now += MS
        self.pid += 10
        self.task(FORK, self.pid, by)
        self.execute(name, self.pid)
        if written_ms_ago is not None:
            fact = f"\1\0\0\0built-ns\0{self.now - written_ms_ago * MS}\0"
            self.add("c2c/info/", self.now, fact.encode(), pid=self.pid, tid=self.pid)
        return self

    def child(self, name, ms, written_ms_ago=None, by=COMMAND, **options):
        self.start(name, written_ms_ago, by).work(ms, **options)
        self.task(EXIT, self.pid, by)
        return self

    def file(self, path, ms, **options):
        self.start(path.rpartition("/")[2])
        self.records.append(self.recording.mmap(path, 0x10000, self.now, pid=self.pid, prot=5))
        self.work(ms, **options).task(EXIT, self.pid, COMMAND)
        return self

    def built(self, name, ms, **options):
        return self.child(name, ms, written_ms_ago=5, **options)

    def report(self, *words):
        self.end().save()
        return validate_report(report(*words))


class HardwareSession(Session):
    """It has no ticks, and so is read by two threads."""

    def __init__(self):
        super().__init__()
        for name, event in self.events.items():
            event["name"] = name.replace("timer/", "unused/")
        self.loads = self.recording.event("cpu/mem-loads/P")

    def tick(self, time, pid, thread, cpu, sight):
        self.records.append(self.recording.sample(
            self.loads, time, pid, pid + thread, cpu, addr=0x700000, weight=90,
            data_src=pd.HITM_LOAD))


def names(document):
    """Only a process's first thread has one here."""
    return {thread["name"] for thread in document["threads"] if thread["tid"] == thread["pid"]}


def note(document):
    return next((note for note in document["notes"] if "--with-build" in note), None)


def small_finding(session):
    """10% of the program."""
    return session.start("app", 5).work(50, sight="contended").work(450)


def test_the_build_changes_no_figure_of_the_program():
    alone = small_finding(Session("sh")).report()
    wrapped = small_finding(Session().child("cc1", 1500).child("ld", 500)).report()
    for key in "totals", "detection_limit", "duration_ns", "thin":
        assert wrapped[key] == alone[key]
    assert wrapped["findings"][0]["share"] == alone["findings"][0]["share"] == pytest.approx(0.1)
    assert "80% of the sampled time, above all in cc1 and ld" in note(wrapped)
    c2c("report", *GATE, "--min-share", "5%", status=3)


@pytest.mark.parametrize("flags", [("--with-build",), ("--pid", "20,30")])
def test_the_build_can_be_asked_for(flags):
    document = small_finding(Session().child("cc1", 2000)).report(*flags)
    assert names(document) == {"cc1", "app"} and not note(document)
    assert document["findings"][0]["share"] == pytest.approx(0.02)


def test_diff_sees_no_change_in_a_build():
    small_finding(Session().child("rustc", 2000, sight="contended")).end().save("cold.data")
    small_finding(Session()).end().save("warm.data")
    changes = json.loads(c2c("diff", "--json", "warm.data", "cold.data").stdout)["findings"]
    assert [(each["change"], each["growth"]["factor"]) for each in changes] == [("unchanged", 1)]


TROUBLES = {
    "contention": {"sight": "contended"},
    "lost addresses": {"sight": "lost"},
    "one CPU": {"busy": 1, "cpus": 1},
    "other load": {"busy": 1, "threads": 2, "waiting": 1},
    "no samples": {"busy": 0, "unsampled": 2},
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_only_the_programs_own_troubles_count(trouble):
    options = TROUBLES[trouble]
    Session("go").child("compile", 2000, **options).built("app", 300).end().save()
    c2c("report", *GATE)
    Session("go").child("compile", 2000).built("app", 300).child("b", 200, **options).end().save()
    c2c("report", *GATE, status=3 if trouble == "contention" else 4)


def test_an_unsampled_program_before_the_build_is_not_forgiven():
    session = Session().child("static", 500, busy=0, unsampled=2).info("unsampled", "static")
    document = session.child("cc1", 200).built("app", 600).report()
    assert document["why_thin"]["reason"] == "unsampled"


def test_nor_is_it_forgiven_if_a_compiler_went_unsampled_for_longer():
    session = Session().child("static", 500, busy=0, unsampled=2).info("unsampled", "static")
    session.child("ld", 1000, busy=0, unsampled=2).info("unsampled", "ld")
    assert session.built("app", 600).report()["why_thin"]["reason"] == "unsampled"


@pytest.mark.parametrize("path, status", [("/usr/bin/cc", 0), ("/home/me/graphs/cc", 4)])
def test_an_unsampled_compiler_is_forgiven_and_its_namesake_is_not(path, status):
    session = Session().file(path, 500, busy=0, unsampled=2).info("unsampled", "cc")
    session.child("cc1", 200).built("app", 600).end().save()
    c2c("report", *GATE, status=status)


def test_a_brief_program_cannot_pass_on_the_compilers_samples():
    document = Session().child("cc1", 1000).built("app", 0).report()
    assert document["why_thin"]["reason"] == "too-few-samples" and note(document)


def driver_and_backend():
    session = Session().start("gcc")
    return session.child("backend", 300, by=session.pid).child("java", 300)


def benchmark_beside(writer):
    session = Session().start("bench").work(300)
    bench = session.pid
    session.child(writer, 200)
    session.now += MS
    session.task(EXIT, bench, COMMAND)
    return session.built("app", 300)


LEFT_OUT = {
    "not what ran beside the linker": (lambda: benchmark_beside("ld"), {"bench", "app"}),
    "not what outlasted an unknown writer": (lambda: benchmark_beside("novel"), {"bench", "app"}),
    "an unknown compiler, and its earlier runs": (
        lambda: Session().child("novel", 300).child("novel", 300).built("app", 300), {"app"}),
    "what a compiler starts": (driver_and_backend, {"java"}),
    "a build script": (
        lambda: Session("cargo").child("rustc", 200).built("build-script-bu", 200)
        .child("rustc", 200).built("app", 300), {"app"}),
    "compilers between tests": (
        lambda: Session("go").child("link", 200).built("a.test", 300).child("link", 200)
        .built("b.test", 300).child("vet", 200), {"a.test", "b.test"}),
    "the driver of an up-to-date program": (
        lambda: Session("cargo").work(100).child("app", 300), {"app"}),
    "a compiler's hardware samples": (
        lambda: HardwareSession().child("cc1", 300).built("app", 300), {"app"}),
    "an installed compiler, and not its namesake": (
        lambda: Session().file("/usr/bin/as", 300).file("/home/me/graphs/cc", 300), {"cc"}),
    "slight helpers": (
        lambda: Session().child("sed", 50, busy=1).child("cc1", 200).built("app", 2000), {"app"}),
    "not a program that ran before the build": (
        lambda: Session().child("old", 300).child("cc1", 300).built("app", 300), {"old", "app"}),
    "not a server, nor its client": (
        lambda: Session().child("cc1", 300).start("postgres").work(300).built("pgbench", 300),
        {"postgres", "pgbench"}),
    "not a compiler that is itself the product": (
        lambda: Session().child("ld", 300).built("cc1", 300), {"cc1"}),
}


@pytest.mark.parametrize("case", LEFT_OUT)
def test_left_out(case):
    make, expected = LEFT_OUT[case]
    document = make().report()
    assert names(document) == expected and note(document)


WHOLE = {
    "a compiler": (lambda: Session("rustc").work(300), {"rustc"}),
    "a build": (lambda: Session().child("cc1", 300).child("ld", 300).child("mv", 0), {"cc1", "ld"}),
    "a build with a generator": (
        lambda: Session().child("ld", 500).built("gen", 50).child("cc1", 500),
        {"ld", "gen", "cc1"}),
    "programs with plain names": (
        lambda: Session("sh").child("link", 300).child("app", 300), {"link", "app"}),
    "a program with a driver's name": (
        lambda: Session("sh").file("/home/me/ctest", 300).child("app", 300), {"ctest", "app"}),
    "a program that the loader runs": (
        lambda: Session("sh").child("ld.so", 300).child("app", 300), {"ld.so", "app"}),
    "a server and its client": (
        lambda: Session().child("postgres", 300).child("pgbench", 300), {"postgres", "pgbench"}),
}


@pytest.mark.parametrize("case", WHOLE)
def test_reported_whole(case):
    make, expected = WHOLE[case]
    document = make().report()
    assert names(document) == expected and not note(document)
