import re
from pathlib import Path

import pytest
from harness import c2c, report, tool

KALLSYMS = """\
ffffffff81000000 T _text
ffffffff81001000 T earlier_owner
ffffffff81002000 T queue_create
ffffffff81003000 T queue_update
ffffffff81004000 T _etext
"""


def test_a_kernel_object_is_named_by_its_call_site():
    tool("kmem_recording", "perf.data")
    Path("kallsyms").write_text(KALLSYMS)
    finding = report("--kallsyms", "kallsyms")["findings"][0]
    assert finding["verdict"] == "false-sharing"
    assert finding["objects"][0]["kind"] == "kernel"
    assert "queue_create" in str(finding["objects"][0]["allocated_by"])
    assert "earlier_owner" not in str(finding)


def test_script_prints_the_fields():
    tool("kmem_recording", "perf.data")
    first = c2c("script").stdout.splitlines()[0]
    assert "kmem:kmalloc" in first
    assert "call_site=0xffffffff81001010 ptr=0xffff888000123000 bytes_alloc=192" in first


@pytest.mark.parametrize("name", ["pipe-tracepoint.data", "tracepoint-userevents-6.6.data"])
def test_real_recordings_print_their_fields(real_recordings, name):
    lines = c2c("script", "-i", real_recordings / name).stdout.splitlines()
    assert lines
    assert all(re.search(r"\w+:\w+.* \w+=\S", line) for line in lines)
