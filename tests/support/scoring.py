"""Judges a report against the known answer in a workload's header."""
import json
import re
import subprocess
import time
from statistics import median

from harness import WORKLOADS, header

REALISTIC = WORKLOADS / "realistic"
FALSE_SHARING = {"false-sharing", "mixed"}
MINOR_SHARE = 0.1  # barriers and start lines are truly shared in any twin


def workloads(folder=WORKLOADS):
    return sorted(path for path in folder.iterdir() if path.suffix in {".c", ".cpp", ".rs"})


def has_twin(source):
    return header(source)["expect"][0] in FALSE_SHARING


def seconds(program):
    start = time.monotonic()
    subprocess.run([program], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def gain(programs, pairs):
    """What the twin gains, from runs in turns, since the latency between cores keeps changing."""
    return median(seconds(programs[0]) / seconds(programs[1]) for _ in range(pairs))


def false_alarm(source, fixed, findings):
    """The findings that should not be there, as text, or None."""
    facts = header(source)
    if fixed:
        wrong = [f for f in findings if f["verdict"] in FALSE_SHARING
                 or f["share"] >= MINOR_SHARE and f["verdict"] not in facts["allow"]]
    elif facts["expect"] == ["true-sharing"]:
        wrong = [f for f in findings if f["verdict"] in FALSE_SHARING]
    else:
        wrong = findings if facts["expect"] == ["clean"] else []
    return ", ".join(f"{f['verdict']} {f['share']:.1%} in {f['title']}" for f in wrong) or None


def is_right(source, fixed, finding):
    """Whether the header bears one finding out; None for minor true sharing that it leaves open."""
    facts = header(source)
    if false_alarm(source, fixed, [finding]):
        return False
    if finding["verdict"] in facts["allow"] + ([] if fixed else facts["expect"]):
        return True
    is_open = finding["verdict"] == "true-sharing" and finding["share"] < MINOR_SHARE
    return None if is_open else False


def missed(source, findings):
    """What is wrong with the first verdict of a contended workload, or None."""
    facts = header(source)
    verdicts = [finding["verdict"] for finding in findings]
    right = set(facts["expect"]) | {"mixed"} & set(facts["allow"])
    return None if verdicts and verdicts[0] in right else f"wanted {facts['expect']}: {verdicts}"


def misnamed(source, findings, text):
    """The names that the JSON or the text lacks, or the fields that it wrongly blames, or None."""
    facts = header(source)
    kinds = {"true-sharing"} if facts["expect"] == ["true-sharing"] else FALSE_SHARING
    objects = [o for finding in findings if finding["verdict"] in kinds for o in finding["objects"]]
    paths = " ".join(field["path"] or "" for o in objects for field in o["fields"])
    fields = set(re.findall(r"\w+", paths))
    origins = json.dumps([(o["name"], o["type"], o["allocated_by"]) for o in objects])
    named = fields | set(re.findall(r"\w+", origins))
    if missing := [name for name in facts["names"] if name not in named or name not in text]:
        return f"not named: {' '.join(missing)}"
    blamed = fields & set(facts["unused"])
    return f"blamed unused fields: {' '.join(sorted(blamed))}" if blamed else None
