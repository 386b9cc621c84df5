"""A gap in the node numbers, a node without memory and a node without CPUs."""
import pytest
from guest import Guest, Node
from image import ARM64, Image
from verdicts import PLACED, assert_placed

# QEMU wants every number, but Linux leaves out a node that has nothing. Only arm64's device tree
# keeps the gap: x86 renumbers the nodes that ACPI lists.
NODES = [Node((0, 1)), Node(has_memory=False), Node((2,), has_memory=False), Node(), Node((3,))]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    image = Image(ARM64, tmp_path_factory.mktemp("image"))
    image.compile(PLACED)
    with Guest(image, NODES) as booted:
        yield booted


def test_the_guest_has_that_topology(guest):
    done = guest.run("cd /sys/devices/system/node && cat online has_cpu has_memory")
    assert done.stdout.split() == ["0,2-4", "0,2,4", "0,3-4"]


def test_cpus_without_memory_use_memory_without_cpus(guest):
    assert_placed(guest.record("placed 1 2 3 3"), [3], [2, 4])


def test_memory_beyond_the_gap(guest):
    assert_placed(guest.record("placed 1 0 1 4"), [4], [0])
