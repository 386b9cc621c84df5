"""The analysis, on simulated timer recordings and generated hardware ones."""
import perfdata as pd
import pytest
from harness import c2c, report, script, simulate, tool
from schema import validate_report


def verdicts(document):
    return [finding["verdict"] for finding in document["findings"]]


def fields(finding):
    return {field["path"]: field for item in finding["objects"] for field in item["fields"]}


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


def test_a_table_whose_allocation_was_not_seen_is_one_finding():
    simulate("untracked-table", ticks=4000)
    finding, = report()["findings"]
    assert len(finding["lines"]) == 8


def test_spread_sharing_covers_the_whole_block():
    simulate("whole-block", ticks=4000)
    finding, = report()["findings"]
    assert len(finding["lines"]) > 128 and finding["spread"]
    assert finding["objects"][0]["kind"] == "heap"


def test_a_thinly_sampled_array_is_judged_by_its_columns():
    simulate("interleaved", ticks=150)
    assert verdicts(report()) == ["false-sharing"]


@pytest.mark.parametrize("probes, evidence", [(True, "changed the line"), (False, "inferred")])
def test_tasks_that_move_share_falsely(probes, evidence):
    simulate("moving-tasks", percent=25, probes=probes)
    finding, = report()["findings"]
    assert finding["verdict"] == "false-sharing" and evidence in finding["evidence"]
    assert any("work moves between them" in note for note in finding["notes"])


@pytest.mark.parametrize("probes", [True, False])
@pytest.mark.parametrize("scenario, ticks",
                         [("quick-swaps", 240), ("swapped-blocks", 400), ("quick-jobs", 80)])
def test_turns_seldom_raise_an_alarm_in_a_thin_recording(scenario, ticks, probes):
    alarms = 0
    for seed in range(20):
        simulate(scenario, ticks=ticks, percent=100, seed=seed, probes=probes)
        alarms += bool(verdicts(report()))
    assert alarms <= 1


@pytest.mark.parametrize("probes", [True, False])
def test_a_contended_line_is_kept_amid_lines_that_are_used_in_turns(probes):
    simulate("contention-amid-turns", ticks=8000, percent=100, probes=probes)
    finding, = report()["findings"]
    charged = [line["address"] for line in finding["lines"] if line["share"] > 0.001]
    assert charged == ["0x100000000080"]


def test_a_watched_writer_is_paired_with_its_victim():
    simulate("hidden-writer")
    finding, = report()["findings"]
    assert fields(finding)["total"]["writers"] == [5001]
    assert fields(finding)["limit"]["readers"] == [5000]
    assert len(finding["conflicts"]) == 1


def test_one_burst_of_writes_proves_nothing_about_a_seldom_sampled_reader():
    simulate("hidden-writer", ticks=20000, percent=3, probes=False)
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
    assert 1.1 < estimate["speedup_low"] < (1 - 0.2) / (1 - 0.8) < estimate["speedup_high"] < 11


@pytest.mark.parametrize("scenario, options, doubt", [
    ("estimate", {"percent": 100}, "too little else"),
    ("estimate-hidden", {}, "not clearly smaller"),
    ("estimate-stalls", {}, "other code changes its speed"),
    ("estimate-locks", {}, "waiting for these stores"),
    ("estimate-true", {}, "need each other's data"),
])
def test_the_estimate_gives_no_range_where_its_model_does_not_hold(scenario, options, doubt):
    simulate(scenario, **options)
    estimate = report()["findings"][0]["estimate"]
    assert (estimate["speedup_low"], estimate["speedup_high"]) == (None, None)
    assert doubt in estimate["doubt"]
    assert "cannot tell what a fix is worth" in c2c("report", "--stdio").stdout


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


def test_a_silence_says_what_it_would_have_caught():
    simulate("padded", ticks=2000)
    document = report()
    assert not document["thin"] and 0.01 < document["detection_limit"] < 0.02
    assert "takes 2% of the CPU time or more" in document["no_findings"]["text"]
    c2c("report", "--fail-on", "false-sharing")


@pytest.mark.parametrize("options", [{"ticks": 150}, {"probes": False}])
def test_a_recording_that_could_have_missed_five_percent_is_thin(options):
    simulate("padded", **options)
    document = report()
    assert document["thin"] and document["detection_limit"] > 0.05
    c2c("report", "--fail-on", "false-sharing", status=4)


@pytest.mark.parametrize("scenario, thin", [("lost-addresses", True), ("own-tables", False),
                                            ("unprobed-reader", True)])
def test_an_instruction_without_addresses_or_probes_is_a_blind_spot(scenario, thin):
    simulate(scenario, percent=40 if scenario == "own-tables" else 85)
    assert report()["thin"] == thin


def test_a_suspect_says_what_would_settle_it_and_fails_no_gate():
    simulate("clock-turns", ticks=16000)
    document = validate_report(report())
    assert document["findings"] == []
    assert document["suspects"][0]["confidence"] == "low"
    assert "time the program" in document["suspects"][0]["to_settle"]
    assert "Suspects" in c2c("report", "--fail-on", "false-sharing,true-sharing").stdout


@pytest.mark.parametrize("ticks", [1000, 2000, 4000, 16000])
def test_a_rival_that_soon_stops_at_a_full_queue_never_passes_the_gate(ticks):
    statuses = set()
    for seed in range(8):
        simulate("small-queue", ticks=ticks, percent=100, seed=seed)
        statuses.add(c2c("report", "--fail-on", "false-sharing", status=None).returncode)
    assert statuses == {3} if ticks == 16000 else statuses <= {3, 4}


def test_a_slow_read_is_not_shown_as_a_change():
    simulate("same-values")
    document = report()
    assert document["totals"]["probes_changed"] == 0
    assert "slow to read" in document["findings"][0]["evidence"]
    assert "changed" not in document["findings"][0]["evidence"]


def test_two_threads_of_256_are_a_finding():
    simulate("one-pair", ticks=256000, threads=256)
    finding, = report()["findings"]
    assert finding["share"] < 0.01 and finding["thread_share"] == pytest.approx(
        128 * finding["share"], rel=0.05)


def test_filters_select_samples():
    simulate("false", ticks=4000, threads=4)
    assert report("--tid", "5000,5002")["totals"]["samples"] == 2000
    assert [thread["tid"] for thread in report("--cpu", "1")["threads"]] == [5001]
    assert report("--pid", "1")["totals"]["samples"] == 0
    assert report("--time", "100.25,100.5")["totals"]["samples"] == sum(
        100.25e9 <= sample["time_ns"] <= 100.5e9 for sample in script()
        if sample["event"].startswith("timer/"))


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
