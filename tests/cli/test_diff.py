"""What c2c diff calls a change, and what it leaves open."""
import json
from itertools import product
from string import ascii_lowercase

import pytest
from contention import Phase, clean, write
from harness import c2c, simulate

BOTH = ("--fail-on", "false-sharing,true-sharing")


def compare(*words, status):
    done = c2c("diff", "--json", *BOTH, *words, "a.data", "b.data", status=status)
    return json.loads(done.stdout)["findings"]


def summary(findings):
    return [(f["change"], f["title"].removeprefix("shared /")) for f in findings]


@pytest.mark.parametrize("before, after, expected, status", [
    ([clean(300), ("a", 300)], [clean(300), ("a", 1200)], [("worse", "a")], 3),
    ([clean(300), ("a", 1200)], [clean(300), ("a", 300)], [("better", "a")], 0),
    ([clean(300), ("a", 300)], [clean(1200), ("a", 1200)], [("unchanged", "a")], 0),
    ([clean(300), ("a", 300)], [clean(300), ("a", 600)], [("unchanged", "a")], 0),
    ([clean(1500), ("a", 300)], [clean(300), ("a", 300)], [("unchanged", "a")], 0),
    ([clean(300), ("a", 200), ("b", 100)], [clean(300), ("a", 800), ("b", 400)],
     [("worse", "a"), ("worse", "b")], 3),
    ([clean(200), ("a", 1000), ("b", 100)], [clean(800), ("b", 400)],
     [("gone", "a"), ("unchanged", "b")], 0),
    ([clean(300), ("a", 300)], [clean(300), ("a", 300, True)],
     [("gone", "a"), ("unchanged", "a")], 0),
    ([clean(300), ("a", 300, True)], [clean(300), ("a", 300)], [("worse", "a")], 3),
    ([clean(300), ("a", 600, True), ("a", 50, False, 1)],
     [clean(300), ("a", 600, True), ("a", 250, False, 1)], [("worse", "a"), ("unchanged", "a")], 3),
    ([clean(200), ("a", 3000), ("b", 15)], [clean(200), ("b", 15)],
     [("unknown", "b"), ("gone", "a")], 0),
    ([clean(300), ("a", 15)], [clean(3000)], [("unknown", "a")], 0),
    ([clean(3000)], [clean(200), ("a", 40)], [("unknown", "a")], 4),
], ids=["four times as much", "a quarter", "a longer run", "within the noise between runs",
        "other work is faster", "two grow at once", "a fix and a longer run",
        "true sharing remains", "the fix is undone", "beside a larger finding in the object",
        "it was below the limit", "it is below the limit", "a far shorter run"])
def test_changes(before, after, expected, status):
    write("a.data", *before)
    write("b.data", *after)
    assert summary(compare(status=status)) == expected


def test_growth_has_a_range_that_widens_with_the_error():
    def growth(ms):
        write("a.data", clean(600), ("a", ms))
        write("b.data", clean(600), ("a", 2 * ms))
        [change] = compare(status=0)
        assert change["growth"]["factor"] == pytest.approx(2, rel=0.05)
        return change["growth"]

    rough, exact = growth(15), growth(300)
    assert rough["low"] < exact["low"] < 1 and 4 < exact["high"] < rough["high"]
    text = c2c("diff", "a.data", "b.data").stdout
    assert f"2.0x ({exact['low']:.2f}-{exact['high']:.1f})" in text


def test_variation_over_time_is_part_of_the_error():
    def paced(*contended_ms):
        return [phase for ms in contended_ms for phase in (Phase("a", ms), clean(100 - ms))] * 6

    write("a.data", *paced(50, 50))
    write("b.data", *paced(5, 95))
    [change] = compare(status=0)
    assert change["after"]["share"] == pytest.approx(change["before"]["share"], rel=0.05)
    assert change["after"]["share_error"] > 3 * change["before"]["share_error"]


def test_a_finding_that_was_a_suspect_is_not_new():
    write("a.data", clean(200), ("a", 1300), ("b", 15))
    write("b.data", clean(200), ("b", 15))
    remaining = compare(status=0)[-1]
    assert remaining["change"] == "unchanged"
    assert remaining["before"]["suspect"] and not remaining["after"]["suspect"]


@pytest.mark.parametrize("before, after, change, status", [
    (("false", 2000, 80), ("one-cpu", 2000, 80), "unknown", 4),
    (("false", 2000, 80), ("false", 60, 80), "unknown", 4),
    (("one-cpu", 2000, 80), ("false", 2000, 80), "unknown", 4),
    (("false", 90, 80), ("padded", 1000, 80), "gone", 4),
])
def test_a_thin_recording_proves_no_absence(before, after, change, status):
    for path, (scenario, ticks, percent) in ("a.data", before), ("b.data", after):
        simulate(scenario, path, ticks=ticks, percent=percent)
    assert [f["change"] for f in compare(status=status)] == [change]


HARDWARE = {"hardware": True, "ticks": False}
BESIDE_TICKS = {"hardware": True}


@pytest.mark.parametrize("before, after, ms, change, status", [
    (HARDWARE, HARDWARE, 100, "unchanged", 0),
    (HARDWARE, HARDWARE, 600, "worse", 3),
    (HARDWARE, {}, 100, "unknown", 4),
    ({}, HARDWARE, 600, "unknown", 4),
    (BESIDE_TICKS, BESIDE_TICKS | {"transfers": False}, 100, "unchanged", 0),
    (BESIDE_TICKS, BESIDE_TICKS | {"transfers": False}, 600, "worse", 3),
    ({}, BESIDE_TICKS, 600, "worse", 3),
])
def test_transfers_are_never_compared_with_time(before, after, ms, change, status):
    write("a.data", clean(500), ("a", 100), **before)
    write("b.data", clean(500), ("a", ms), **after)
    assert summary(compare(status=status)) == [(change, "a")]


def test_every_object_is_named():
    simulate("padded", "a.data")
    simulate("server", "b.data")
    [change] = compare(status=3)
    text = " ".join(c2c("diff", "a.data", "b.data").stdout.split())
    assert len(change["after"]["objects"]) > 1
    assert all(each["description"] in text for each in change["after"]["objects"])


def test_a_finding_that_spreads_to_another_object_is_worse():
    write("a.data", clean(300), ("a", 400))
    write("b.data", clean(300), ("a", 200), Phase("b", 200, code="a"))
    [change] = compare(status=3)
    assert change["change"] == "worse" and "spread" in change["reason"]


def small_findings(count, ms):
    return [Phase("".join(name), ms) for name in product(ascii_lowercase, repeat=2)][:count]


def test_slight_new_findings_add_up():
    write("a.data", clean(1500))
    write("b.data", clean(1200), *small_findings(10, 30))
    assert [f["change"] for f in compare("--min-share", "10%", status=3)] == ["new"] * 10
    compare("--min-share", "25%", status=0)


def test_findings_below_the_least_share_add_up():
    write("perf.data", clean(800), *small_findings(5, 40))
    complaint = c2c("report", *BOTH, "--min-share", "5%", status=3).stderr
    assert "5 findings are each below --min-share" in complaint
    c2c("report", *BOTH, "--min-share", "25%")


def test_findings_beyond_the_end_of_the_list_still_count():
    write("perf.data", *[(name, 12, True) for name, *_ in small_findings(60, 0)], ("last", 10),
          **HARDWARE)
    assert "/last" in c2c("report", "--fail-on", "false-sharing", status=3).stderr
    c2c("report", "--fail-on", "true-sharing", "--min-share", "95%", status=3)
