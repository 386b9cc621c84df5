"""Records every workload and fixed twin, and counts detections, false alarms and confidences."""
import argparse
import os
import shlex
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import scoring
from harness import build, c2c, header, report

GAIN_PAIRS = 3
# Each class of gain, by its upper end.
GAINS = {1.1: "under 1.1x", 1.5: "1.1 to 1.5x", 2.5: "1.5 to 2.5x", float("inf"): "over 2.5x"}
CONFIDENCES = ["high", "medium", "low", "suspect"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="*",
                        default=scoring.workloads() + scoring.workloads(scoring.REALISTIC))
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--cc", help="C compiler, in place of the header's")
    parser.add_argument("--cxx", help="C++ compiler, in place of the header's")
    parser.add_argument("--cflags", default="", help="added for C and C++, as in --cflags=-O0")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="keep the recordings there, and judge those that it already holds")
    return parser.parse_args()


def built(source, fixed, folder, args):
    program = folder / (source.stem + ("_fixed" if fixed else ""))
    if not program.exists():
        compiler = {".c": args.cc, ".cpp": args.cxx}.get(source.suffix)
        flags = [] if source.suffix == ".rs" else shlex.split(args.cflags)
        build(source, folder, fixed, compiler, flags)
    return program


def class_of(source, programs):
    if not scoring.has_twin(source):
        return header(source)["expect"][0]
    gain = scoring.gain(programs, GAIN_PAIRS)
    return next(name for limit, name in GAINS.items() if gain < limit)


class Score:
    def __init__(self):
        self.outcomes = defaultdict(list)
        self.probabilities = defaultdict(list)

    def count(self, question, recording, fault):
        self.outcomes[question].append(not fault)
        if fault:
            print(f"{recording.name}: {fault}", flush=True)

    def add(self, source, fixed, kind, recording):
        document = report("-i", recording)
        findings = document["findings"]
        self.count("quiet", recording, scoring.false_alarm(source, fixed, findings))
        if fixed or kind == "clean":
            self.outcomes["not thin"].append(not document["thin"])
        else:
            self.count(kind, recording, scoring.missed(source, findings))
            text = c2c("report", "-i", recording).stdout
            self.count("named", recording, scoring.misnamed(source, findings, text))
        for finding in findings + document["suspects"]:
            confidence = "suspect" if finding["to_settle"] else finding["confidence"]
            if (right := scoring.is_right(source, fixed, finding)) is not None:
                self.outcomes[confidence].append(right)
                self.probabilities[confidence].append(finding["probability"])

    def figure(self, question):
        return f"{sum(self.outcomes[question])} of {len(self.outcomes[question])}"

    def show(self):
        print("right first verdict, by the gain that the fix was measured to give:")
        for kind in [*GAINS.values(), "true-sharing"]:
            print(f"  {kind:14} {self.figure(kind)}")
        print(f"every name right: {self.figure('named')}")
        quiet = self.outcomes["quiet"]
        print(f"false alarms:     {quiet.count(False)} in {len(quiet)} recordings")
        print(f"clean programs and twins that were not thin: {self.figure('not thin')}")
        print("right findings, by confidence:")
        for confidence in CONFIDENCES:
            stated = self.probabilities[confidence]
            print(f"  {confidence:14} {self.figure(confidence)}",
                  f"(mean stated probability {mean(stated):.3f})" if stated else "")


def score(folder, args):
    """Returns whether there was a false alarm."""
    result = Score()
    for source in args.sources:
        twins = (False, True) if scoring.has_twin(source) else (False,)
        programs = [built(source, fixed, folder, args) for fixed in twins]
        kind = class_of(source, programs)
        for run in range(args.runs):
            for fixed, program in zip(twins, programs):
                recording = folder / f"{program.name}.{run}.data"
                if not recording.exists():
                    c2c("record", "-N", "--engine", args.engine, "-o", recording, program)
                result.add(source, fixed, kind, recording)
    print(f"{len(args.sources)} workloads, {args.runs} runs each, {os.cpu_count()} CPUs")
    result.show()
    return not all(result.outcomes["quiet"])


def main():
    args = parse_arguments()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        return score((args.keep or Path(scratch)).resolve(), args)


if __name__ == "__main__":
    sys.exit(main())
