"""Records every workload and fixed twin, and counts detections, false alarms and names."""
import argparse
import os
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path

import scoring
from harness import build, c2c, header, report


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="*", default=scoring.workloads())
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--cc", help="C compiler, in place of the header's")
    parser.add_argument("--cxx", help="C++ compiler, in place of the header's")
    parser.add_argument("--cflags", default="", help="added for C and C++, as in --cflags=-O0")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="keep the recordings there, and judge those that it already holds")
    return parser.parse_args()


def record(source, fixed, run, folder, args):
    program = folder / (source.stem + ("_fixed" if fixed else ""))
    if not program.exists():
        compiler = {".c": args.cc, ".cpp": args.cxx}.get(source.suffix)
        flags = [] if source.suffix == ".rs" else shlex.split(args.cflags)
        build(source, folder, fixed, compiler, flags)
    recording = folder / f"{program.name}.{run}.data"
    if not recording.exists():
        c2c("record", "-N", "--engine", args.engine, "-o", recording, program)
    return recording


def judge(source, fixed, recording):
    """Each question that this run answers, with its fault or None."""
    findings = report("-i", recording)["findings"]
    faults = {"quiet": scoring.false_alarm(source, fixed, findings)}
    if not fixed and header(source)["expect"] != ["clean"]:
        faults["detected"] = scoring.missed(source, findings)
        faults["named"] = scoring.misnamed(source, findings, c2c("report", "-i", recording).stdout)
    return faults


def score(folder, args):
    asked, wrong = Counter(), Counter()
    for run in range(args.runs):
        for source in args.sources:
            for fixed in (False, True) if scoring.has_twin(source) else (False,):
                recording = record(source, fixed, run, folder, args)
                for question, fault in judge(source, fixed, recording).items():
                    asked[question] += 1
                    wrong[question] += fault is not None
                    if fault:
                        print(f"{recording.name}: {fault}", flush=True)
    print(f"{len(args.sources)} workloads, {args.runs} runs each, {os.cpu_count()} CPUs")
    print(f"right first verdict: {asked['detected'] - wrong['detected']} of {asked['detected']}")
    print(f"every name right:    {asked['named'] - wrong['named']} of {asked['named']}")
    print(f"false alarms:        {wrong['quiet']} in {asked['quiet']} recordings")
    return wrong.total()


def main():
    args = parse_arguments()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        return bool(score((args.keep or Path(scratch)).resolve(), args))


if __name__ == "__main__":
    sys.exit(main())
