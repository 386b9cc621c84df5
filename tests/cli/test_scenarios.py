"""Every simulated program, with and without probes, from 2 CPUs to 256."""
import pytest
from harness import report, simulate, tool

FALSE, TRUE, MIXED = "false-sharing", "true-sharing", "mixed"
VERDICTS = {
    "false": {FALSE},
    "true": {TRUE},
    "lock": {TRUE},
    "untracked-table": {TRUE},
    "constant-beside-counter": {MIXED},
    "mixed": {MIXED},
    "one-pair": {FALSE},
    "early-writer": {FALSE},
    "polling": {FALSE},
    "same-values": {FALSE},
    "waiting-rival": {FALSE},
    "full-queue": {FALSE},
    "small-queue": {FALSE},
    "moving-tasks": {FALSE},
    "interleaved": {FALSE},
    "interleaved-beside-counter": {FALSE, TRUE},
    "whole-block": {TRUE},
    "contention-amid-turns": {FALSE},
    "many-small": {FALSE},
    "hidden-writer": {FALSE},
    "stop-flag": {FALSE},
    "naps": {FALSE},
    "estimate": {FALSE},
    "estimate-hidden": {FALSE},
    "estimate-locks": {FALSE},
    "estimate-stalls": {FALSE},
    "estimate-true": {TRUE},
    "server": {FALSE},
    "brief-blocks": {FALSE},
} | dict.fromkeys([
    "padded", "read-only", "phases", "swapped-blocks", "quick-swaps", "quick-jobs", "brief-turns",
    "clock-turns", "brief-table-turns", "rare-writer", "many-jobs", "two-stages", "relay",
    "quick-relay", "one-cpu", "lost-addresses", "own-tables", "unprobed-reader"], set())
# Ticks alone cannot tell a constant that is read for its own sake from one inside a mutex.
WITHOUT_PROBES = {"constant-beside-counter": {TRUE}}
MILLISECONDS = {2: 8000, 8: 4000, 64: 2000, 256: 1000}


def test_every_scenario_has_an_answer():
    assert set(tool("synth_timer").split()) == set(VERDICTS)


@pytest.mark.parametrize("probes", [True, False], ids=["probes", "ticks"])
@pytest.mark.parametrize("cpus", MILLISECONDS)
@pytest.mark.parametrize("scenario", VERDICTS)
def test_verdicts(scenario, cpus, probes):
    simulate(scenario, ticks=cpus * MILLISECONDS[cpus], threads=cpus, probes=probes)
    expected = (VERDICTS if probes else VERDICTS | WITHOUT_PROBES)[scenario]
    assert {finding["verdict"] for finding in report()["findings"]} == expected


@pytest.mark.parametrize("seed", range(1, 21))
def test_blocks_that_succeed_each_other_in_one_place_are_one_named_object(seed):
    simulate("brief-blocks", seed=seed)
    [finding] = report()["findings"]
    assert [each["kind"] for each in finding["objects"]] == ["heap"]
    assert finding["identity"].startswith("heap:") and "of them" not in finding["title"]


@pytest.mark.parametrize("seed", range(1, 21))
def test_a_short_run_whose_rivals_wait_for_each_probe_is_never_called_clean(seed):
    simulate("waiting-rival", ticks=800, percent=50, seed=seed)
    document = report()
    [found] = document["findings"] + document["suspects"]
    assert found["verdict"] == FALSE
    assert document["findings"] or document["thin"]


def test_threads_that_spend_more_time_on_a_line_than_passes_are_not_taking_turns():
    simulate("waiting-rival", ticks=120, percent=100)
    [finding] = report()["findings"]
    assert "cannot have taken turns" in finding["evidence"]
