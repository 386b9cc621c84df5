"""perf c2c's five sections, against the installed perf and against the generator's totals."""
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from harness import c2c, tool

IVY_BRIDGE, PEER = 1, 2
FIRST_HEADING = "=" * 49 + "\n            Trace Event Information"
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")


def synth(**options):
    options = {"samples": 6000, "cpus": 12, "nodes": 3, "processes": 2, "hot_lines": 20,
               "cold_lines": 40, "hot_percent": 50} | options
    words = [word for key, value in options.items()
             for word in ("--" + key.replace("_", "-"), value)]
    return dict(line.split("=") for line in tool("synth", *words).split())


def sections(text):
    assert FIRST_HEADING in text
    return text[text.index(FIRST_HEADING):].rstrip("\n").splitlines()


def ours(*flags):
    return sections(c2c("report", "--stdio", *flags).stdout)


def perfs(*flags):
    # SIGPIPE stays ignored, because perf 6.1 dies of it when a recorded binary is missing.
    return sections(subprocess.run(
        ["perf", "c2c", "report", "--stdio", *flags], capture_output=True, text=True, check=True,
        restore_signals=False, env=os.environ | {"LC_ALL": "C"}).stdout)


def figures(lines):
    found = (re.fullmatch(r"  (\S.*?) *: +([\d.]+)%?", line) for line in lines)
    return {match[1]: float(match[2]) for match in reversed(list(found)) if match}


def line_table(lines):
    return [line.split() for line in lines if re.match(r" +\d+ +0x[0-9a-f]+ ", line)]


def rows(lines):
    return [line.split() for line in lines if re.match(r" +[\d.]+% +[\d.]+% ", line)]


@needs_perf
@pytest.mark.parametrize("flags", [
    "", "-N", "-NN", "-d lcl", "-d rmt", "-c pid", "-c tid", "-c dso", "-c pid,tid,iaddr,dso",
    "-c iaddr,tid -N", "--show-all", "--no-source", "--full-symbols"])
def test_text_equals_perfs(flags):
    synth(encoding=IVY_BRIDGE)
    expected, actual = perfs(*flags.split()), ours(*flags.split())
    assert len(line_table(expected)) >= 10 and len(rows(expected)) >= 50
    if "--show-all" in flags:  # perf sizes the name columns anew for each line
        actual, expected = ([line.split() for line in text] for text in (actual, expected))
    assert actual == expected


@needs_perf
def test_peer_text_equals_perfs():
    synth(encoding=PEER)
    expected = perfs("-d", "peer", "-N")
    assert len(rows(expected)) >= 50
    assert ours("-d", "peer", "-N") == expected


@needs_perf
def test_stats_and_the_threshold_equal_perfs():
    synth(encoding=IVY_BRIDGE, samples=30000, hot_lines=2000)
    assert ours("--stats") == perfs("--stats")
    expected = perfs()
    assert 10 < len(line_table(expected)) < figures(expected)["Total Shared Cache Lines"]
    assert line_table(ours()) == line_table(expected)


@needs_perf
def test_only_perfs_double_count_of_remote_hitm_differs():
    truth = synth()
    remote = int(truth["remote_hitm"])
    expected, actual = figures(perfs()), figures(ours())
    excess = {label: expected[label] - actual[label] for label in expected
              if expected[label] != actual[label] and not label.startswith("LLC Misses to")}
    assert remote > 0
    assert excess == dict.fromkeys(
        ["Load Remote DRAM", "Load MESI State Exclusive", "Load LLC Misses"], remote)


def with_short_attrs(recording, copy):
    """perf refuses an attr that is longer than its own, and 6.1's has 128 bytes."""
    attr_size, ids_size = 128, 16
    data = bytearray(recording.read_bytes())
    entry_size, start, size = struct.unpack_from("<QQQ", data, 16)
    if entry_size > attr_size + ids_size:
        table = b""
        for offset in range(start, start + size, entry_size):
            entry = data[offset:offset + entry_size]
            struct.pack_into("<I", entry, 4, attr_size)
            table += entry[:attr_size] + entry[-ids_size:]
        data[start:start + len(table)] = table
        struct.pack_into("<QQQ", data, 16, attr_size + ids_size, start, len(table))
    copy.write_bytes(data)


@needs_perf
def test_real_recordings_equal_perfs(real_recordings):
    nr_rows = 0
    for recording in sorted(real_recordings.glob("c2c-*")):
        with_short_attrs(recording, Path("perf.data"))
        # perf takes source lines from this machine's libraries, whatever their build ID.
        flags = ("-g", "none", "--no-source")
        expected, actual = perfs(*flags), ours(*flags)
        assert line_table(actual) == line_table(expected), recording
        assert rows(actual) == rows(expected), recording
        # perf finds no mapping for the kernel's accesses to user memory.
        ignored = {"No Page Map Rejects": 0}
        assert figures(actual) | ignored == figures(expected) | ignored, recording
        nr_rows += len(rows(expected))
    assert nr_rows > 0


@pytest.mark.parametrize("options", [{}, {"zstd": 3}, {"numa_features": 0}])
def test_each_sample_counts_once(options):
    truth = {key: int(value, 0) for key, value in synth(**options).items()}
    lines = ours()
    summary = figures(lines)
    assert summary["Total records"] == truth["records"]
    assert summary["Load Remote DRAM"] == truth["remote_dram"]
    assert summary["Load Remote HITM"] == truth["remote_hitm"]
    assert truth["loads"] == sum(summary[label] for label in (
        "Load Fill Buffer Hit", "Load L1D hit", "Load L2D hit", "Load LLC hit", "Load LLC Misses"))
    top = line_table(lines)[0]
    assert int(top[1], 0) == truth["top1_address"]
    assert [int(top[6]), int(top[7])] == [truth["top1_local_hitm"], truth["top1_remote_hitm"]]


def test_double_lines_join_pairs():
    synth(processes=1, hot_lines=2)
    single, double = line_table(ours()), ours("--double-cl")
    assert len(single) == 2 and len(line_table(double)) == 1
    assert int(line_table(double)[0][5]) == int(single[0][5]) + int(single[1][5])
    assert "0x40" in {row[5] for row in rows(double)}


def test_call_chains_account_for_every_sample_of_a_row():
    synth(processes=1, hot_lines=1, cpus=3, callchain_depth=4)
    lines = ours("-g", "folded,0,count")
    chains = [line.split() for line in lines if re.fullmatch(r"\d+ 0x\S+", line)]
    assert {len(chain.split(";")) for _, chain in chains} == {4}
    assert sum(int(count) for count, _ in chains) == sum(int(row[12]) for row in rows(lines))
    inverted = {line.split()[1] for line in ours("-g", "folded,0,count,caller") if ";" in line}
    assert inverted == {";".join(chain.split(";")[::-1]) for _, chain in chains}
    assert f"            ---{rows(lines)[0][8]}" in ours()
    assert not any("|" in line for line in ours("-g", "none"))


def test_function_view_puts_writers_and_lines_below_readers():
    truth = synth(processes=1, hot_lines=1)
    stores = line_table(ours())[0][10]
    lines = ours("--function")
    reader, writer, line = (line.split() for line in lines[-3:])
    assert reader[0] == "100.00%" and reader[2] != writer[2]
    assert writer[0] == stores and line == [stores, truth["top1_address"]]


@pytest.mark.parametrize("flags, cause", [
    ("-d best", "best"), ("-c offset,cpu", "offset"), ("-g graph,200", "200"),
    ("--function --stats", "--stats"), ("--function -c pid", "iaddr")])
def test_bad_values_are_refused_by_name(flags, cause):
    assert cause in c2c("report", "--stdio", *flags.split(), status=2).stderr
