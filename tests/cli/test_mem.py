"""`c2c mem report` on generated hardware recordings."""
import csv
import math
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, c2c, simulate, tool


@pytest.fixture
def truth():
    printed = tool("synth", "--samples", 20000, "--cpus", 4, "--processes", 2)
    return {key: int(value, 0) for key, value in (line.split("=") for line in printed.split())}


def table(*flags):
    return list(csv.DictReader(c2c("mem", "report", "-x,", *flags).stdout.splitlines()))


def dump(*flags):
    titles, *lines = c2c("mem", "report", "-D", "-x,", *flags).stdout.splitlines()
    return list(csv.DictReader(lines, titles[2:].split(", ")))


def test_levels_count_each_sample_once(truth):
    counts = {(row["Type"], row["Memory access"], row["Snoop"]): int(row["Samples"])
              for row in table("-s", "mem,snoop")}
    assert sum(counts.values()) == truth["records"]
    assert counts["load", "L1 hit", "None"] == truth["l1_hit"]
    assert counts["load", "L3 hit", "HitM"] == truth["local_hitm"]
    assert counts["load", "Remote Any cache hit", "HitM"] == truth["remote_hitm"]
    assert counts["load", "Remote RAM hit", "None"] == truth["remote_dram"]
    assert counts["store", "L1 miss", "N/A"] == truth["store_l1_miss"]


@pytest.mark.parametrize("key, title, column", [("pid", "Pid:Command", "TID"),
                                                ("dso", "Shared Object", None),
                                                ("symbol_iaddr", "Code Symbol", "IP")])
def test_shares_and_percentiles_follow_from_the_samples(truth, key, title, column):
    def name(sample):
        if column == "IP":
            return f"[.] 0x{int(sample['IP'], 0) & 0xffffffff:016x}"
        return sample["TID"] + ":app" if column else "[app]"

    latencies = {}
    for sample in dump("-t", "load"):
        latencies.setdefault(name(sample), []).append(int(sample["LOCAL WEIGHT"]))
    whole = sum(map(sum, latencies.values()))
    rows = table("-t", "load", "-s", key)
    assert sum(int(row["Samples"]) for row in rows) == truth["loads"]
    for row in rows:
        own = sorted(latencies[row[title]])
        assert float(row["Overhead"]) == pytest.approx(100 * sum(own) / whole, abs=0.006)
        for percent in (50, 90, 99):
            assert int(row[f"p{percent}"]) == own[math.ceil(len(own) * percent / 100) - 1]


def test_remote_memory_shows_in_the_nodes(truth):
    remote = [row for row in table("-s", "mem,cpu_node,node") if "RAM" in row["Memory access"]]
    assert len(remote) == 4
    for row in remote:
        assert (row["CPU node"] != row["Memory node"]) == ("Remote" in row["Memory access"])


def test_sockets_come_from_the_recorded_topology():
    rows = table("-f", "-i", ROOT / "tests" / "data" / "format-1.data", "-s", "socket")
    assert {row["Socket"] for row in rows} == {"0"}


def test_overview_has_every_breakdown(truth):
    text = c2c("mem", "report", "--stdio").stdout
    assert f"{truth['loads']:,} loads and {truth['stores']:,} stores" in text
    for subject in ("memory level", "symbol", "data object", "mapping", "node"):
        assert f"Loads by {subject}\n" in text and f"Stores by {subject}\n" in text
    assert "  anonymous memory\n" in text
    assert "more; list them with -s sym,dso" in text


def test_a_long_name_is_shortened_only_in_the_overview():
    name = "long_" * 60 + "name"
    Path("long.c").write_text(f"int {name}(int n) {{ return n * n * n; }} int main(void) {{ }}")
    subprocess.run(["cc", "long.c", "-o", "long"], check=True)
    tool("synth", "--samples", 2000, "--binary", Path("long").resolve())
    overview = c2c("mem", "report").stdout
    assert "long_name" in overview and max(map(len, overview.splitlines())) <= 100
    assert name in c2c("mem", "report", "-s", "sym,dso").stdout


def test_filters_and_flags_before_the_subcommand(truth):
    assert len(c2c("mem", "-t", "store", "-D", "rep").stdout.splitlines()) == truth["stores"] + 1
    assert {row["CPU"] for row in table("-C", "1,3", "-s", "cpu")} == {"1", "3"}
    assert table("-U") == []
    assert all(int(row["PHYS ADDR"], 0) % 4096 == int(row["ADDR"], 0) % 4096 for row in dump("-p"))
    assert "Data Physical Address" in table("-p", "-s", "mem")[0]


def test_a_percent_limit_leaves_out_smaller_rows(truth):
    rows = table("-s", "mem")
    kept = [row for row in rows if float(row["Overhead"]) >= 10]
    assert table("-s", "mem", "--percent-limit", 10) == kept and 0 < len(kept) < len(rows)
    text = c2c("mem", "report", "--percent-limit=10").stdout
    assert min(map(float, re.findall(r"([\d.]+)%", text))) >= 10 and "more;" not in text


def test_the_header_precedes_the_report():
    words = ["mem", "report", "-f", "-i", ROOT / "tests" / "data" / "format-1.data"]
    header = c2c(*words, "--header-only").stdout
    assert "# arch : x86_64\n" in header and "# event : name = timer/mem-loads/u\n" in header
    assert c2c(*words, "--header").stdout == header + c2c(*words).stdout


def test_quiet_leaves_only_the_tables():
    simulate("false")
    done = c2c("mem", "report", "-q", "-s", "mem,object")
    assert done.stderr == "" and re.match(r"\n(Loads|Stores) by object\n", done.stdout)


@pytest.mark.parametrize("words, cause", [
    ("report --percent-limit 101", "from 0 to 100"),
    ("report -T", "--type-profile"), ("report -s typeoff", "typeoff"), ("report -t fetch", "fetch"),
    ("report -F op", "--fields"), ("record --data-page-size true", "--data-page-size"),
    ("annotate", "annotate"), ("", "Usage")])
def test_what_is_not_supported_is_named(words, cause):
    assert cause in c2c("mem", *words.split(), status=2).stderr


def test_a_timer_recording_shows_what_is_known():
    simulate("false")
    done = c2c("mem", "report", "-s", "mem,object")
    assert "'mem' needs hardware samples" in done.stderr
    assert "Stores by object\n" in done.stdout and "  board (" in done.stdout
    assert "sort by sym" in c2c("mem", "report", "-s", "mem", status=1).stderr


def test_missing_file():
    assert "perf.data" in c2c("mem", "report", status=1).stderr
