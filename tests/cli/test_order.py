"""The order in which the CPUs' chunks reached the file changes nothing."""
import random

import perfdata as pd
import pytest
from harness import c2c
from perfdata import Recording, save


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("command", [["script"], ["report", "--json"], ["report", "--stdio"]],
                         ids=" ".join)
def test_chunk_order(command, seed):
    rng = random.Random(seed)
    recording = Recording()
    cpus = pd.contended(recording, rng, 5000, remap_every=rng.choice([300, 1700]))
    outputs = set()
    for longest_chunk in (1, 40, 700, 5000):
        save(recording.file(pd.interleave(cpus, rng, longest_chunk)))
        outputs.add(c2c(*command).stdout)
    assert len(outputs) == 1
    assert "0x700040" in outputs.pop()
