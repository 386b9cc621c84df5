"""The analysis, on simulated timer recordings and generated hardware ones."""
import perfdata as pd
import pytest
from harness import c2c, report, script, simulate, tool
from schema import validate_report


def verdicts(document):
    return [finding["verdict"] for finding in document["findings"]]


def fields(finding):
    return {field["path"]: field for item in finding["objects"] for field in item["fields"]}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scenario, expected", [
    ("false", ["false-sharing"]),
    ("true", ["true-sharing"]),
    ("lock", ["true-sharing"]),
    ("mixed", ["mixed"]),
    ("relay", []),
    ("quick-relay", []),
    ("naps", ["false-sharing"]),
    ("stop-flag", ["false-sharing"]),
    ("moving-tasks", ["false-sharing"]),
    ("interleaved", ["false-sharing"]),
    ("whole-block", ["true-sharing"]),
    ("hidden-writer", ["false-sharing"]),
    ("padded", []),
    ("read-only", []),
    ("phases", []),
    ("swapped-blocks", []),
    ("brief-turns", []),
    ("brief-table-turns", []),
    ("rare-writer", []),
    ("one-cpu", []),
])
def test_verdict(scenario, expected, seed):
    simulate(scenario, seed=seed)
    assert verdicts(report()) == expected


def test_a_finding_has_its_share_fields_and_threads():
    simulate("false", percent=60)
    document = report()
    validate_report(document)
    finding, = document["findings"]
    assert document["totals"]["samples"] == 2000
    assert document["totals"]["local_hitm"] is None
    assert finding["share"] == pytest.approx(document["totals"]["stores"] / 2000)
    assert finding["confidence"] == "high"
    assert finding["objects"][0]["name"] == "board"
    assert {path: field["writers"] for path, field in fields(finding).items()} == {
        "slots[0]": [5000], "slots[1]": [5001]}


def test_lines_of_one_object_make_one_finding():
    simulate("false", ticks=32000, threads=32)
    finding, = report()["findings"]
    assert len(finding["lines"]) == 4
    assert finding["lines"][0]["address"].endswith("0")


def test_spread_sharing_covers_the_whole_block():
    simulate("whole-block", ticks=4000)
    finding, = report()["findings"]
    assert len(finding["lines"]) == 256
    assert finding["objects"][0]["kind"] == "heap"


def test_a_thinly_sampled_array_is_judged_by_its_columns():
    simulate("interleaved", ticks=150)
    assert verdicts(report()) == ["false-sharing"]


@pytest.mark.parametrize("ticks, seed, evidence",
                         [(150, 4, "closest in time"), (300, 1, "at once")])
def test_thinly_sampled_tasks_that_move_share_falsely(ticks, seed, evidence):
    simulate("moving-tasks", ticks=ticks, percent=25, seed=seed)
    finding, = report()["findings"]
    assert finding["verdict"] == "false-sharing" and evidence in finding["evidence"]
    assert any("work moves between them" in note for note in finding["notes"])


@pytest.mark.parametrize("scenario, ticks",
                         [("quick-swaps", 240), ("swapped-blocks", 400), ("quick-jobs", 80)])
def test_turns_seldom_raise_an_alarm_in_a_thin_recording(scenario, ticks):
    alarms = 0
    for seed in range(20):
        simulate(scenario, ticks=ticks, percent=100, seed=seed)
        alarms += bool(verdicts(report()))
    assert alarms <= 1


def test_brief_turns_on_a_large_table_are_contention():
    simulate("costly-turns", ticks=40000, percent=100)
    assert verdicts(report()) == ["false-sharing"]


def test_a_contended_line_is_kept_amid_lines_that_are_used_in_turns():
    simulate("contention-amid-turns", ticks=8000, percent=100)
    finding, = report()["findings"]
    assert [line["address"] for line in finding["lines"]] == ["0x100000000080"]


def test_a_watched_writer_is_paired_with_its_victim():
    simulate("hidden-writer")
    finding, = report()["findings"]
    assert fields(finding)["total"]["writers"] == [5001]
    assert fields(finding)["limit"]["readers"] == [5000]
    assert len(finding["conflicts"]) == 1


def test_one_burst_of_writes_proves_nothing_about_a_seldom_sampled_reader():
    simulate("hidden-writer", ticks=20000, percent=3)
    assert verdicts(report()) == []


@pytest.mark.parametrize("scenario", ["many-jobs", "two-stages"])
def test_writes_caught_between_another_threads_turns_raise_no_alarm(scenario):
    simulate(scenario, ticks=400, percent=100)
    assert verdicts(report()) == []


def test_the_estimate_brackets_the_true_gain():
    simulate("estimate", ticks=10000)
    finding, = report()["findings"]
    assert finding["share"] == pytest.approx(0.8, abs=0.02)
    estimate = finding["estimate"]
    assert 2 < estimate["speedup_low"] < (1 - 0.2) / (1 - 0.8) < estimate["speedup_high"] < 8


@pytest.mark.parametrize("scenario, options, reason", [
    ("padded", {}, "No contention was seen"),
    ("padded", {"ticks": 40}, "too few samples"),
    ("false", {"threads": 1}, "Only one thread"),
    ("one-cpu", {}, "never ran at the same time"),
    ("lost-addresses", {"percent": 20}, "addresses could not be recovered"),
])
def test_an_empty_report_says_why(scenario, options, reason):
    simulate(scenario, **options)
    assert reason in " ".join(c2c("report").stdout.split())


def test_filters_select_samples():
    simulate("false", ticks=4000, threads=4)
    assert report("--tid", "5000,5002")["totals"]["samples"] == 2000
    assert verdicts(report("--cpu", "1")) == []
    assert report("--pid", "1")["totals"]["samples"] == 0
    assert report("--time", "100.25,100.5")["totals"]["samples"] == sum(
        100.25e9 <= sample["time_ns"] <= 100.5e9 for sample in script())


@pytest.mark.parametrize("words, complaint", [
    (["--time", "5"], "START,END"),
    (["--time", "7,3"], "ends before it starts"),
    (["--cpu", "one"], "not a list"),
    (["--stitch-lbr"], "--stitch-lbr is not supported"),
    (["app.data"], "name a recording with -i"),
])
def test_wrong_usage_is_explained(words, complaint):
    assert complaint in c2c("report", *words, status=2).stderr


@pytest.mark.parametrize("option", ["--vmlinux", "--kallsyms", "--symfs"])
def test_a_mistyped_path_for_symbols_is_an_error(option):
    simulate("false")
    assert f"{option}: cannot read nowhere" in c2c("report", option, "nowhere", status=1).stderr


def test_a_page_never_overwrites_the_recording():
    simulate("false")
    assert "the recording itself" in c2c("report", "--html", "perf.data", status=1).stderr
    assert verdicts(report()) == ["false-sharing"]


def test_hardware_findings_are_ranked_by_cycles():
    printed = tool("synth", "--samples", 50000, "--cpus", 8, "--hot-lines", 4)
    truth = dict(line.split("=") for line in printed.split())
    document = report()
    validate_report(document)
    assert verdicts(document) == ["false-sharing"] * 4
    shares = [finding["share"] for finding in document["findings"]]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1, abs=0.001)
    line, = document["findings"][0]["lines"]
    assert line["address"] == truth["top1_address"]
    assert line["remote_hitm"] == int(truth["top1_remote_hitm"])
    assert line["cpu_nodes"] == [0, 1]


def test_a_shared_line_keeps_the_writer_that_maps_it_elsewhere():
    recording = pd.Recording()
    event = recording.event("mem")
    records = [recording.mmap("/dev/shm/ring", start, 1, pid=pid, shared_inode=7)
               for pid, start in [(10, 0x700000), (20, 0x900000)]]
    for time in range(10, 400, 2):
        records.append(recording.sample(event, time, 10, 10, 0, addr=0x700040, weight=90,
                                        data_src=pd.HITM_LOAD))
        records.append(recording.sample(event, time + 1, 20, 20, 1, addr=0x900048,
                                        data_src=pd.L1_STORE))
    pd.save(recording.file(records))
    document = report()
    assert verdicts(document) == ["false-sharing"]
    assert document["totals"]["samples"] == 390


def test_a_real_program_with_both_kinds_is_mixed(real_recordings):
    first = report("-i", real_recordings / "c2c-coffeelake-6.8-falsesharing.data")["findings"][0]
    assert (first["verdict"], first["lines"][0]["address"]) == ("mixed", "0x643765f2a280")
