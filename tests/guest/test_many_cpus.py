"""Sixteen CPUs on two nodes, under Linux 6.1 and so under CFS."""
import json
from collections import Counter

import pytest
from guest import Guest, Node
from image import X86, Image
from verdicts import PLACED, assert_placed

NR_CPUS = 16


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    image = Image(X86, tmp_path_factory.mktemp("image"))
    image.compile(PLACED)
    with Guest(image, [Node(tuple(range(8))), Node(tuple(range(8, NR_CPUS)))]) as booted:
        yield booted


def test_a_fight_between_two_of_the_cpus_is_probed(guest):
    report = guest.record("placed 2 5 14 1")
    assert report["machine"]["cpus_online"] == NR_CPUS
    assert_placed(report, [1], [0, 1])
    assert "another CPU changed the line" in report["findings"][0]["evidence"]


def test_every_cpu_probes_its_own_ticks(guest):
    """The host has too few cores to run all the pairs at once."""
    pairs = "; ".join(f"placed 0.7 {cpu} {cpu + 1} 0" for cpu in range(0, NR_CPUS, 2))
    report = guest.record(f"-F 500 sh -c '{pairs}'")
    assert report["totals"]["lost"] == 0
    assert {finding["verdict"] for finding in report["findings"]} == {"false-sharing"}
    samples = map(json.loads, guest.run("c2c script --json | grep c2c/probe/").stdout.splitlines())
    changes = Counter(sample["cpu"] for sample in samples if sample["fields"]["changes"])
    assert sorted(changes) == list(range(NR_CPUS))
