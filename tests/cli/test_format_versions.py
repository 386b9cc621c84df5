"""A recording of each released format version still opens, whole. Never regenerate those files."""
from collections import Counter

import pytest
from harness import DATA, c2c, report, script


@pytest.fixture
def version_1(tmp_path):
    """Three falsely shared workloads in turn, recorded with -z --estimate. No binary is at hand."""
    return ["--force", "--symfs", tmp_path, "-i", DATA / "format-1.data"]


def test_version_1_gives_every_sample(version_1):
    assert Counter(sample["event"] for sample in script(*version_1)) == {
        "timer/mem-loads/u": 2307, "timer/mem-stores/u": 2252, "timer/other/u": 698,
        "c2c/info/": 6, "c2c/watch-hit/": 48, "c2c/watch-burst/": 3, "c2c/heap-block/": 1,
        "c2c/heap-free/": 1, "c2c/page-node/": 4, "c2c/thread-area/": 7, "c2c/stack-frames/": 1,
        "c2c/serial-window/": 15,
    }
    assert "partial" not in c2c("report", *version_1).stdout


def test_version_1_gives_its_payloads(version_1):
    fields = [(sample["event"], sample["fields"]) for sample in script(*version_1)]

    def has(event, **wanted):
        return any(name == event and wanted.items() <= found.items() for name, found in fields)

    assert has("c2c/info/", key="format", value="1")
    assert has("timer/mem-loads/u", ip="0x559895c4b2ac", size=8, read=True, charged=True,
               base_register=5, displacement=8, callers=["0x7fb2cc9bf1f5", "0x7fb2cca3f8ec"])
    assert has("c2c/watch-hit/", ip="0x559895c4b2b8", size=8, write=True, charged=False)
    assert has("c2c/heap-block/", size=128, alignment=128, call="aligned",
               allocated_ns=3918060505998)
    assert has("c2c/heap-free/", start_ns=3918060505998, end_ns=3918565315461)
    assert has("c2c/thread-area/", thread_pointer="0x7fb2bf3256c0", stack_start="0x7fb2beb266c0")


def test_version_1_gives_its_verdicts(version_1):
    document = report(*version_1)
    assert document["totals"]["samples"] == 2605
    assert [(finding["verdict"], finding["objects"][0]["kind"], finding["lines"][0]["address"])
            for finding in document["findings"]] == [
        ("false-sharing", "heap", "0x5598d1576080"),
        ("false-sharing", "global", "0x55fbb639e100"),
        ("false-sharing", "stack", "0x7fff48f7cc80"),
    ]


@pytest.fixture
def version_2(tmp_path):
    """A brief race and then a long pointer chase, recorded with -z. No binary is at hand."""
    return ["--force", "--symfs", tmp_path, "-i", DATA / "format-2.data"]


def test_version_2_gives_every_sample(version_2):
    assert Counter(sample["event"] for sample in script(*version_2)) == {
        "timer/mem-loads/u": 109, "timer/mem-stores/u": 296, "timer/other/u": 1364,
        "c2c/info/": 8, "c2c/probe/": 294, "c2c/watch-hit/": 48, "c2c/watch-burst/": 1,
        "c2c/page-node/": 5, "c2c/thread-area/": 4,
    }
    assert "partial" not in c2c("report", *version_2).stdout


def test_version_2_gives_its_payloads(version_2):
    samples = script(*version_2)
    assert {"reads": 8, "changes": 6, "own_changes": 0, "slow_reads": 8, "window_ns": 14872,
            "paused_ns": 166296, "changed": [0, 1], "needed": list(range(8, 16)), "rereads": 11
            } in [sample["fields"] for sample in samples]
    burst = next(sample for sample in samples if "weight" in sample["fields"])
    assert (burst["period"], burst["fields"]["weight"]) == (16000000, 16)


def test_version_2_gives_its_verdict(version_2):
    document = report(*version_2)
    assert (document["totals"]["probes"], document["totals"]["probes_changed"]) == (294, 246)
    assert [(finding["verdict"], finding["lines"][0]["address"])
            for finding in document["findings"]] == [("false-sharing", "0x5577c0486200")]
