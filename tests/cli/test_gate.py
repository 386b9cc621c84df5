"""--fail-on, and c2c diff."""
import json
from pathlib import Path

import pytest
from harness import c2c, simulate


@pytest.mark.parametrize("scenario, wanted, status", [
    ("false", "false-sharing", 3),
    ("false", "true-sharing", 0),
    ("false", "true-sharing, false-sharing", 3),
    ("mixed", "false-sharing", 3),
    ("mixed", "true-sharing", 3),
    ("true", "mixed", 0),
    ("padded", "false-sharing", 0),
    ("one-cpu", "false-sharing", 4),
])
def test_the_gate_matches_verdicts(scenario, wanted, status):
    simulate(scenario)
    assert c2c("report", "--fail-on", wanted, status=None).returncode == status


def test_a_thin_recording_matters_only_to_the_gate():
    simulate("padded", ticks=40)
    c2c("report")
    assert "too thin" in c2c("report", "--fail-on", "false-sharing", status=4).stderr


@pytest.mark.parametrize("share, status", [
    ("20%", 3), ("40%", 0), ("0.2", 3), ("0.4", 0), ("40", 0), ("1", 2), ("1.0", 2),
    ("1e0", 2), ("1%", 3), ("0,4", 2), ("-3", 2)])
def test_the_least_share(share, status):
    simulate("false", percent=30)
    done = c2c("report", "--fail-on", "false-sharing", f"--min-share={share}", status=None)
    assert done.returncode == status


def line_to_accept(scenario="false"):
    simulate(scenario)
    failure = c2c("report", "--fail-on", "false-sharing", status=3).stderr
    return failure.partition("--accept file: ")[2].strip()


@pytest.mark.parametrize("layout", [
    "{}\n", "{}", "\ufeff{}\r\n", "# known\n\n  {}  \t\n", "# known\r{}\r",
    "{}  # known, see ticket #12\n", "{}+global:{{lambda()#1}}::calls\n"])
def test_an_accepted_finding_passes_in_another_run(layout):
    Path("accepted").write_bytes(layout.format(line_to_accept()).encode())
    simulate("false", seed=2)
    assert not c2c("report", "--fail-on", "false-sharing", "--accept", "accepted").stderr


def test_accepting_one_finding_does_not_accept_another():
    Path("accepted").write_text(line_to_accept())
    simulate("interleaved")
    done = c2c("report", "--fail-on", "false-sharing", "--accept", "accepted", status=3)
    assert "heap" in done.stderr


def test_a_line_that_matches_nothing_gets_a_warning():
    Path("accepted").write_text(f"{line_to_accept()}\n\ntrue-sharing global:renamed\n")
    simulate("false")
    for command in "report", "diff":
        warnings = c2c(command, "--fail-on", "false-sharing", "--accept", "accepted").stderr
        [warning] = warnings.splitlines()
        assert "accepted: line 3 matches no finding: true-sharing global:renamed" in warning


@pytest.mark.parametrize("line, status", [
    ("global:c+++global:board", 0), ("global:board+0x40", 3), ("global:x+global:boards", 3)])
def test_a_plus_within_an_identity_joins_nothing(line, status):
    simulate("false")
    Path("accepted").write_text(f"false-sharing {line}")
    c2c("report", "--fail-on", "false-sharing", "--accept", "accepted", status=status)


@pytest.mark.parametrize("accepted, wanted, status", [
    (["true-sharing"], "false-sharing", 3),
    (["false-sharing"], "false-sharing", 0),
    (["false-sharing"], "false-sharing,true-sharing", 3),
    (["false-sharing"], "mixed", 3),
    (["false-sharing", "true-sharing"], "mixed", 0),
    (["mixed"], "false-sharing,true-sharing", 0),
])
def test_each_part_of_a_mixed_finding_is_accepted_by_itself(accepted, wanted, status):
    identity = line_to_accept("mixed").removeprefix("mixed ")
    Path("accepted").write_text("".join(f"{verdict} {identity}\n" for verdict in accepted))
    c2c("report", "--fail-on", wanted, "--accept", "accepted", status=status)


def test_a_gate_that_would_not_be_applied_is_refused():
    simulate("false")
    assert "-D makes no report" in c2c("report", "-D", "--fail-on", "mixed", status=2).stderr


@pytest.mark.parametrize("contents, complaint", [
    (b"# known\nboard\n", "line 2: expected a verdict"),
    ("false-sharing board".encode("utf-16"), "save it as UTF-8"),
    (b"#" * (2 << 20), "over 1 MiB"),
], ids=["no verdict", "utf-16", "huge"])
def test_a_bad_list_of_accepted_findings_is_explained(contents, complaint):
    Path("accepted").write_bytes(contents)
    assert complaint in c2c("report", "--fail-on", "mixed", "--accept", "accepted", status=1).stderr


def changes(before, after):
    document = json.loads(c2c("diff", "--json", before, after).stdout)
    return [(finding["change"], finding["verdict"]) for finding in document["findings"]]


@pytest.mark.parametrize("before, after, expected, status", [
    (("false", 80), ("padded", 80), [("gone", "false-sharing")], 0),
    (("padded", 80), ("false", 80), [("new", "false-sharing")], 3),
    (("false", 60), ("false", 80), [("unchanged", "false-sharing")], 0),
    (("false", 20), ("false", 80), [("worse", "false-sharing")], 3),
    (("false", 80), ("false", 20), [("better", "false-sharing")], 0),
    (("false", 80), ("true", 80), [("new", "true-sharing"), ("gone", "false-sharing")], 0),
    (("true", 80), ("mixed", 80), [("worse", "mixed")], 3),
    (("interleaved", 80), ("false", 80), [("new", "false-sharing"), ("gone", "false-sharing")], 3),
])
def test_diff(before, after, expected, status):
    simulate(before[0], "a.data", percent=before[1])
    simulate(after[0], "b.data", percent=after[1], seed=2)
    assert changes("a.data", "b.data") == expected
    text = c2c("diff", "--fail-on", "false-sharing", "a.data", "b.data", status=status).stdout
    assert expected[0][0] in text and "Warning" not in text


def test_a_longer_run_is_no_worse():
    assert changes(simulate("false", "a.data"), simulate("false", "b.data", ticks=20000)) == [
        ("unchanged", "false-sharing")]


@pytest.mark.parametrize("before, after, change", [
    ((55, 1000), (95, 9000), "worse"),
    ((95, 9000), (55, 1000), "better"),
    ((55, 1000), (95, 2000), "worse"),
    ((55, 1000), (95, 1000), "unchanged"),
    ((90, 1000), (100, 9000), "unchanged"),
])
def test_a_share_that_cannot_double_is_held_against_the_rest_of_the_run(before, after, change):
    simulate("false", "a.data", percent=before[0], ticks=before[1])
    simulate("false", "b.data", percent=after[0], ticks=after[1], seed=2)
    assert changes("a.data", "b.data") == [(change, "false-sharing")]


def test_the_verdict_of_a_slight_finding_may_waver():
    simulate("true", "a.data", percent=2, ticks=200000)
    simulate("mixed", "b.data", percent=2, ticks=200000)
    assert changes("a.data", "b.data") == [("unchanged", "mixed")]


def test_diff_shows_amounts_beside_shares():
    simulate("false", ticks=1000, percent=100)
    simulate("false", ticks=3000, percent=100)
    assert "100.0% (1.0 s)  100.0% (3.0 s)" in c2c("diff").stdout


def test_diff_names_the_recording_that_is_missing():
    simulate("false")
    complaint = c2c("diff", "perf.data", "gone.data", status=1).stderr
    assert "gone.data: No such file" in complaint and "-i" not in complaint


def test_diff_warns_of_runs_that_are_not_comparable():
    simulate("false")
    simulate("false", threads=4)
    assert "numbers of busy threads differ (2 and 4)" in " ".join(c2c("diff").stdout.split())


def test_diff_cannot_judge_against_a_thin_recording():
    simulate("padded", ticks=40)
    simulate("false")
    assert "too thin" in c2c("diff", "--fail-on", "false-sharing", status=4).stderr
