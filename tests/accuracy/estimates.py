"""Holds each range of `record --estimate` against the measured gain of the fixed twin."""
import argparse
import sys
import tempfile
from pathlib import Path

import scoring
from harness import build, c2c, report

PAIRS = 5
WANTED = 0.9


def estimate_for(program):
    recording = program.with_suffix(".data")
    c2c("record", "-N", "--estimate", "-o", recording, program)
    findings = report("-i", recording)["findings"]
    return findings[0]["estimate"] if findings else None


def holds(source, folder):
    """None where c2c gives no range."""
    programs = [build(source, folder, fixed) for fixed in (False, True)]
    estimate = estimate_for(programs[0])
    if not estimate or estimate["speedup_low"] is None:
        print(f"{source.name}: no range", flush=True)
        return None
    low, high = estimate["speedup_low"], estimate["speedup_high"]
    gain = scoring.gain(programs, PAIRS)
    print(f"{source.name}: {low:.2f} to {high:.2f}, measured {gain:.2f}", flush=True)
    return low <= gain <= high


def main():
    everything = scoring.workloads() + scoring.workloads(scoring.REALISTIC)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="*",
                        default=list(filter(scoring.has_twin, everything)))
    sources = parser.parse_args().sources
    with tempfile.TemporaryDirectory() as folder:
        results = [holds(source, folder) for source in sources]
    held, missed = results.count(True), results.count(False)
    print(f"{held} of {held + missed} ranges hold; {results.count(None)} programs got none")
    return held < WANTED * (held + missed)


if __name__ == "__main__":
    sys.exit(main())
