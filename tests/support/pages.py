"""Runs the commands of a page of the manual, and looks for the lines of output that it shows."""
import os
import re
import subprocess

from harness import BUILD


def steps(text):
    """Each command of the console blocks, with the lines shown after it."""
    blocks = re.findall(r"^```console\n(.*?)^```", text, re.M | re.S)
    for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]:
        command, *shown = step.splitlines()
        yield command, [line for line in shown if line.strip() not in ("", "...")]


def gist(text):
    """Figures, addresses, confidence and spacing differ from run to run; exit statuses do not."""
    text = re.sub(r"(?<!status )\b(0x[0-9a-f]+|\d[\d,.]*)( m?s\b)?", "N", text)
    return " ".join(re.sub(r"\b(high|medium|low)\b", "C", text).split())


def follow(text):
    """Returns how many commands there were."""
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command, shown in steps(text):
        done = subprocess.run(["bash", "-ec" if "$?" not in command else "-c", command],
                              env=environment, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        missing = [line for line in shown if gist(line) not in gist(done.stdout)]
        assert (done.returncode, missing) == (0, []), f"`{command}` printed:\n{done.stdout}"
    return len(list(steps(text)))
