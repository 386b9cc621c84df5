"""What the guests' tests expect of a report."""
import json

from harness import header
from image import PROGRAMS

PLACED = PROGRAMS / "placed.c"


def assert_verdict(report, source):
    """Checks the first finding against the `expect` and `names` lines of a program's header."""
    facts = header(source)
    assert report["findings"], report["totals"]
    finding = report["findings"][0]
    assert [finding["verdict"]] == facts["expect"]
    objects = json.dumps(finding["objects"])
    assert [name for name in facts["names"] if name not in objects] == [], objects


def assert_placed(report, memory_nodes, cpu_nodes):
    assert_verdict(report, PLACED)
    [line] = report["findings"][0]["lines"]
    assert (line["memory_nodes"], line["cpu_nodes"]) == (memory_nodes, cpu_nodes)
