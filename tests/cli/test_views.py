"""The text, JSON and pprof views of the example report."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, DATA, c2c, report, tool
from schema import validate_report

CROWDED = ("-f", 300, "-l", 5000, "-t", 500)


def show(*words):
    return tool("show_example", *words)


@pytest.mark.parametrize("name, flags", [("timer", []), ("hardware", ["-H"])])
def test_text_is_as_reviewed(name, flags):
    assert show(*flags, "text") == (DATA / "views" / f"{name}.txt").read_text()


def test_text_says_why_there_are_no_findings():
    assert show("-q", "text").endswith("\nNo findings. No contention was seen.\n")


def test_crowded_text_stays_short_and_says_what_it_left_out():
    text = show(*CROWDED, "text")
    assert len(text.splitlines()) < 400
    assert max(map(len, text.splitlines())) <= 100
    for part in ("282 more findings left out", "4,996 more lines left out", "499 more",
                 "all 302 findings"):
        assert part in text


def test_a_name_too_long_for_its_column_goes_below():
    text = show("-n", "x" * 70, "text")
    assert max(map(len, text.splitlines())) <= 100
    assert "x" * 70 in text


def test_long_names_wrap_whole():
    names = [f"a_rather_long_namespace_{i}" for i in range(8)]
    text = show("-n", "::".join(names), "text")
    assert max(map(len, text.splitlines())) <= 100
    assert all(name in text for name in names)


@pytest.mark.parametrize("flags", [[], ["-H"], ["-q"], ["-l", 3, "-t", 9]])
def test_json_follows_the_schema(flags):
    validate_report(json.loads(show(*flags, "json")))


def test_json_has_null_for_what_was_not_measured():
    document = json.loads(show("json"))
    finding = document["findings"][0]
    assert document["totals"]["local_hitm"] is None
    assert finding["lines"][0]["remote_hitm"] is None
    assert finding["lock_wait_ns"] is None
    assert document["lock_waits"] is None and document["migrations"] is None

    document = json.loads(show("-H", "json"))
    line = document["findings"][0]["lines"][0]
    assert (line["address"], line["local_hitm"], line["remote_hitm"]) == ("0x55d0c8a04040", 40, 0)


def test_json_names_the_data_and_lists_every_line():
    first, second = json.loads(show("-l", 20000, "json"))["findings"]
    assert (first["verdict"], first["confidence"]) == ("false-sharing", "high")
    assert first["share"] == 0.714
    fields = [(f["path"], f["offset"], f["writers"]) for f in first["objects"][0]["fields"]]
    assert fields == [("rx_octets", 0, [4711]), ("tx_octets", 8, [4712])]
    assert first["advice"][0]["edits"][0]["code"] == "_Alignas(64) uint64_t tx_octets;"
    assert second["objects"][0]["allocated_by"][0]["function"] == "pool_new"
    assert len({line["address"] for line in second["lines"]}) == 20001


@pytest.mark.skipif(not shutil.which("go"), reason="Go, which has pprof, is not installed")
def test_pprof_reads_the_profile():
    def pprof(*words):
        command = ["go", "tool", "pprof", *words, "contention.pb.gz"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert not done.stderr
        return done.stdout

    show("pprof", "contention.pb.gz")
    assert re.search(r"863\.15ms .* rx_loop", pprof("-top"))
    assert re.search(r"pool_get\n +serve\n +start_thread", pprof("-traces"))
    tags = pprof("-tags")
    for label in ("false-sharing", "true-sharing", "tx_octets", "link_stats (struct link_c"):
        assert label in tags


@pytest.mark.parametrize("view", ["html", "pprof"])
@pytest.mark.parametrize("path, message", [("missing/out", "cannot create missing/out"),
                                           ("/dev/full", "No space left on device")])
def test_a_file_that_cannot_be_written_is_an_error(view, path, message):
    done = subprocess.run([BUILD / "tests" / "tools" / "show_example", view, path],
                          capture_output=True, text=True)
    assert done.returncode == 1 and message in done.stderr


def test_every_view_of_real_hardware_recordings(real_recordings):
    recordings = sorted(real_recordings.glob("c2c-*.data"))
    assert recordings
    for recording in recordings:
        document = validate_report(report("-i", recording))
        text = c2c("report", "-i", recording, "--stdio", "--html", "page.html").stdout
        ours = text[:text.index("\n=====")]
        assert max(map(len, ours.splitlines())) <= 100
        assert Path("page.html").read_text().count('class="finding ') == len(document["findings"])
