"""Every variant of perf.data gives the same samples, and what is no recording a clear error."""
import csv
import json
import os
import random
import subprocess

import perfdata as pd
import pytest
from harness import C2C, c2c, report, script
from perfdata import Recording, save

COUNT = 3000


def build(sample_type=pd.MEMORY, **options):
    recording = Recording(**options)
    cpus = pd.contended(recording, random.Random(1), COUNT, sample_type, remap_every=700)
    return recording, cpus, sum(reversed(cpus), [])


def as_file(**options):
    recording, _, records = build(**options)
    return recording.file(records)


def printed(path="perf.data", **options):
    done = c2c("script", "--json", "-i", path, **options)
    assert "warning" not in str(done.stderr)
    return done.stdout


@pytest.fixture
def expected():
    text = printed(save(as_file(), "plain.data"))
    assert len(text.splitlines()) == COUNT
    return text


def test_samples_come_in_time_order_with_the_maps_of_their_moment():
    save(as_file())
    samples = script()
    assert [sample["time_ns"] for sample in samples] == list(range(1000, 1000 + 10 * COUNT, 10))
    assert [samples[n]["data"]["map"] for n in (699, 1398, 1399)] == ["/data699", "/data699",
                                                                      "/data1399"]
    assert {sample["event"] for sample in samples} == {"cpu/mem-loads,ldlat=30/P",
                                                       "cpu/mem-stores/P"}


@pytest.mark.parametrize("options", [
    {"order": ">"}, {"attr_size": 64}, {"attr_size": 176}, {"order": ">", "attr_size": 144},
    {"sample_type": pd.MEMORY & ~pd.IDENTIFIER | pd.ID | pd.STREAM_ID},
], ids=str)
def test_byte_orders_attr_sizes_and_id_positions(expected, options):
    assert printed(save(as_file(**options))) == expected


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", [{"attrs_last": True}, {"long_bits": 32}], ids=str)
def test_file_layouts(expected, order, layout):
    recording, _, records = build(order=order)
    assert printed(save(recording.file(records, **layout))) == expected


def test_the_first_magic_number(expected):
    assert printed(save(b"PERFFILE" + as_file()[8:])) == expected


@pytest.mark.parametrize("order", "<>")
def test_pipe_format_in_a_file_and_on_standard_input(expected, order):
    recording, _, records = build(order=order, attr_size=136)
    assert printed(save(recording.pipe(records))) == expected
    assert printed("-", input=recording.pipe(records), text=False).decode() == expected


def test_a_piped_recording_serves_both_passes_of_a_report():
    data = as_file()
    piped = c2c("report", "--json", "-i", "-", input=data, text=False).stdout
    assert b'"samples": %d' % COUNT in piped
    assert json.loads(piped)["findings"] == report("-i", save(data))["findings"] != []


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", [pd.COMPRESSED, pd.COMPRESSED2])
def test_compressed_records_that_are_split_anywhere(expected, kind, order):
    recording, _, records = build(order=order)
    assert printed(save(recording.file(recording.compress(records, kind)))) == expected


def test_compressed_file_without_a_temporary_folder(expected, monkeypatch):
    recording, _, records = build()
    monkeypatch.setenv("TMPDIR", "missing")
    assert printed(save(recording.file(recording.compress(records)))) == expected


@pytest.mark.parametrize("compressed", [False, True])
def test_directory_of_threads(expected, compressed):
    recording, cpus, _ = build()
    streams = [recording.compress(records) if compressed else records for records in cpus[1:]]
    recording.directory("threads", cpus[0], [[], *streams])
    assert printed("threads") == expected


def test_unknown_records_features_and_traces_are_skipped(expected):
    recording, _, records = build()
    recording.features |= {5: b"x" * 9, 33: b"y" * 8, 60: b"z", 200: b"w" * 3}
    trace = recording.record(pd.AUXTRACE, recording.words(300000, 0, 0, 0, 0)) + b"\x09" * 300000
    extras = [recording.record(50, bytes(40)), recording.record(120, bytes(3)), trace]
    assert printed(save(recording.file(records[:100] + extras + records[100:]))) == expected


@pytest.mark.parametrize("order", "<>")
def test_a_sample_with_every_field(order):
    recording = Recording(order)
    event = recording.event("all", (1 << 24) - 1, read_format=31, branch_type=1 << 17 | 1 << 19,
                            regs=0b1011)
    words = recording.words
    simd = words(2, 2, 1, 1) + words(*range(5))
    encoded = recording.raw(b"hello") | {
        pd.READ: words(1, 5, 6, 77, event["id"], 0), pd.BRANCH_STACK: words(2, 0, *range(8)),
        pd.REGS_USER: words(2 | 4, 1, 2, 3) + simd, pd.STACK_USER: words(16, 0, 0, 8),
        pd.REGS_INTR: words(2, 1, 2, 3), pd.AUX: words(8, 0)}
    bare = encoded | {pd.REGS_USER: words(0), pd.STACK_USER: words(0), pd.REGS_INTR: words(0)}
    save(recording.file([
        recording.sample(event, 5, pid=3, tid=4, cpu=2, addr=0x10, weight=99, data_src=pd.HITM_LOAD,
                         paddr=0x20, chain=[pd.CONTEXT_USER, 0x30], encoded=fields)
        for fields in (encoded, bare)]))
    first, second = script()
    assert first == second
    assert (first["pid"], first["tid"], first["cpu"], first["latency"]) == (3, 4, 2, 99)
    assert (first["data"]["address"], first["physical_address"]) == ("0x10", "0x20")
    assert first["data_source"]["transfer"] == "local-hitm"
    assert first["counters"] == [{"event": "all", "value": 77}]
    assert [frame["address"] for frame in first["call_chain"]] == ["0x30"]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("precise, name", [(1, "cycles:up"), (2, "cycles:upp")])
def test_an_absent_name_is_rebuilt(order, precise, name):
    recording = Recording(order)
    event = recording.event(None, type=0, precise=precise, flags=[pd.EXCLUDE_KERNEL, pd.EXCLUDE_HV])
    save(recording.file([recording.sample(event, 5)]))
    assert script()[0]["event"] == name


def test_sideband_without_times_keeps_its_place():
    recording = Recording()
    event = recording.event("old", flags=[])
    save(recording.file([recording.comm(b"before", 0), recording.sample(event, 9),
                         recording.sample(event, 8),
                         recording.comm(b"after", 0), recording.sample(event, 20)]))
    assert [sample["thread"] for sample in script()] == ["before", "before", "after"]


def test_deferred_call_chains_are_joined():
    recording = Recording()
    event = recording.event("cycles", pd.BASIC | pd.CALLCHAIN)
    kernel = [pd.CONTEXT_KERNEL, 0xFFFF000000000010, pd.CONTEXT_DEFERRED]
    save(recording.file([
        recording.sample(event, 5, chain=[*kernel, 71]),
        recording.sample(event, 6, chain=[*kernel, 72]),
        recording.sideband(pd.CALLCHAIN_DEFERRED, recording.words(71, 2, 0x10, 0x20), 7)]))
    assert [[frame["address"] for frame in sample["call_chain"]] for sample in script()] == [
        ["0xffff000000000010", "0x10", "0x20"], ["0xffff000000000010"]]


def test_the_line_size_is_the_recordings():
    recording, _, records = build()
    cache = recording.pack("IIIIII", 1, 1, 1, 128, 64,
                           8) + b"".join(map(recording.string, ["Data", "32K", "0"]))
    recording.features[pd.F_CACHE] = cache
    save(recording.file(records))
    lines = {line["address"] for finding in report()["findings"] for line in finding["lines"]}
    assert lines == {"0x700000", "0x700080", "0x700100"}


@pytest.mark.parametrize("content, message", [
    (None, "No such file or directory; run `c2c record"), (b"", "is empty"),
    (b"\x7fELF" * 100, "not a perf.data file"), (b"PERF", "not a perf.data file"),
    (b"PERFILE2h\0\0\0\0\0\0\0", "within its header"), (b"PERFILE2\x10\0\0\0\0\0\0\0", "no events"),
])
def test_what_is_no_recording(content, message):
    if content is not None:
        save(content)
    error = c2c("script", status=1).stderr
    assert error.startswith("c2c: perf.data: ") and message in error


def test_a_directory_that_is_no_recording():
    assert "a directory, but not a recording" in c2c("script", "-i", ".", status=1).stderr


def test_an_endless_stream_that_is_no_recording():
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        done = subprocess.run([C2C, "script", "-i", "-"], stdin=endless.stdout, capture_output=True,
                              timeout=30)
    assert done.returncode == 1 and b"standard input: not a perf.data" in done.stderr


def test_another_users_file_needs_force():
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(save(as_file()), 12345, 12345)
    assert "use -f" in c2c("script", status=1).stderr
    assert len(script("-f")) == COUNT


def test_a_newer_format_is_refused():
    recording = Recording()
    info = recording.event("c2c/info/", pd.BASIC | pd.RAW, type=1)
    save(recording.file([recording.sample(info, 5,
                                          encoded=recording.raw(b"\1\0\0\0format\0" + b"3\0"))]))
    assert "upgrade c2c" in c2c("script", status=1).stderr


def test_real_recordings(real_recordings):
    lines = (real_recordings / "expected.tsv").read_text().splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t"))
    assert rows
    for row in rows:
        path = real_recordings / row["file"]
        assert len(script("-i", path)) == int(row["samples"]), path
        if row["loads"] == "-":
            assert c2c("report", "--json", "-i", path, status=1).stderr, path
            continue
        document = report("-i", path)
        for key in ("samples", "loads", "stores", "local_hitm", "remote_hitm"):
            assert document["totals"][key] == int(row[key]), (path, key)
        if row["top_line"] != "-":
            top = max((line["local_hitm"] + line["remote_hitm"], line["address"])
                      for finding in document["findings"] for line in finding["lines"])
            assert top == (int(row["top_line_hitm"]), row["top_line"]), path
