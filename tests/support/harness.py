"""Runs c2c as a user would, and builds the programs that it records."""
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("C2C_BUILD", ROOT / "build"))
C2C = BUILD / "c2c"
WORKLOADS = ROOT / "tests" / "workloads"
DATA = ROOT / "tests" / "data"


def c2c(*words, status=0, **options):
    """Runs c2c and, unless `status` is None, checks its exit status."""
    options = {"capture_output": True, "text": True, "timeout": 120} | options
    done = subprocess.run([C2C, *map(str, words)], **options)
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


def report(*words):
    return json.loads(c2c("report", "--json", *words).stdout)


def script(*words):
    return [json.loads(line) for line in c2c("script", "--json", *words).stdout.splitlines()]


def tool(name, *words):
    """Runs one of the programs in tests/tools and returns what it printed."""
    return subprocess.check_output([BUILD / "tests" / "tools" / name, *map(str, words)], text=True)


def header(source):
    """The `// key: words` lines at the top of a workload."""
    lines = re.findall(r"^// (build|expect|names|unused|allow):(.*)$", source.read_text(), re.M)
    facts = {"names": [], "unused": [], "allow": []}
    return facts | {key: shlex.split(words) for key, words in lines}


def build(source, folder, fixed=False, compiler=None, flags=()):
    """Compiles a program, or its fixed twin, by the `// build:` line of its header."""
    default_compiler, *words = header(source)["build"]
    if fixed:
        words += ["--cfg", "fixed"] if source.suffix == ".rs" else ["-DFIXED"]
    program = Path(folder) / (source.stem + ("_fixed" if fixed else ""))
    command = [compiler or default_compiler, source, *words, *flags, "-o", program]
    subprocess.run(command, check=True)
    return program


def simulate(scenario, path="perf.data", ticks=2000, threads=2, percent=80, seed=1, probes=True):
    """Writes the timer recording of one of synth_timer's simulated programs."""
    tool("synth_timer", scenario, path, ticks, threads, percent, seed, int(probes))
    return path
