"""Runs the commands of docs/tutorial.md, and looks for the lines of output that it shows."""
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT


def steps():
    """Each command of the console blocks, with the lines shown after it."""
    page = (ROOT / "docs/tutorial.md").read_text()
    blocks = re.findall(r"^```console\n(.*?)^```", page, re.M | re.S)
    for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]:
        command, *shown = step.splitlines()
        yield command, [line for line in shown if line.strip() not in ("", "...")]


def gist(text):
    """Figures, addresses, confidence and spacing differ from run to run; exit statuses do not."""
    text = re.sub(r"(?<!status )\b(0x[0-9a-f]+|\d[\d,.]*)( m?s\b)?", "N", text)
    return " ".join(re.sub(r"\b(high|medium|low)\b", "C", text).split())


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="contention needs two CPUs")
def test_the_tutorial_can_be_followed():
    assert len(list(steps())) >= 7
    shutil.copy(ROOT / "docs/examples/logstats.c", ".")
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command, shown in steps():
        output = subprocess.run(["bash", "-ec" if "$?" not in command else "-c", command],
                                env=environment, text=True, check=True, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT).stdout
        for line in shown:
            assert gist(line) in gist(output), f"`{command}` printed:\n{output}"
