"""A binary that only its own process can reach keeps its names."""
import subprocess

import pytest
from harness import ROOT, build, c2c
from recorded import require_timer

DELETED = ["sh", "-c", "exec 3<two_counters; rm two_counters; exec /proc/self/fd/3"]
NAMESPACE = ["unshare", "-rm", "sh", "-c",
             "mkdir box; mount -t tmpfs none box; mv two_counters box; exec box/two_counters"]


@pytest.mark.parametrize("command", [DELETED, NAMESPACE], ids=["deleted", "namespace"])
def test_names_survive(tmp_path, command):
    if command is NAMESPACE and subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this user may not create a mount namespace")
    require_timer()
    program = build(ROOT / "tests" / "programs" / "two_counters.c", tmp_path)
    c2c("record", "--engine", "timer", *command)
    assert not program.exists()
    assert " counter (atomic_long, " in c2c("mem", "report", "-s", "object").stdout
