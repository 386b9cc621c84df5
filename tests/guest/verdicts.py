"""What the guests' tests expect of a report."""
import json

from image import PROGRAMS
from scoring import misnamed, missed

PLACED = PROGRAMS / "placed.c"


def assert_verdict(report, source):
    """Checks a report against the `expect` and `names` lines of a program's header."""
    findings = report["findings"]
    assert not missed(source, findings), (report["totals"], report["no_findings"])
    problem = misnamed(source, findings, json.dumps(findings))
    assert not problem, (problem, findings[0]["objects"])


def assert_placed(report, memory_nodes, cpu_nodes):
    assert_verdict(report, PLACED)
    [line] = report["findings"][0]["lines"]
    assert (line["memory_nodes"], line["cpu_nodes"]) == (memory_nodes, cpu_nodes), line
