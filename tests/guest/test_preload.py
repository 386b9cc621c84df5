"""The heap tracker and the signal sampler on arm64, whose unwinding and registers are its own."""
import json

import pytest
from guest import Guest
from heap_sites import check_sites
from image import ARM64, PROGRAMS, Image

MANNERS = ["handlers", "masks", "alternate-stack", "small-stacks", "timers", "blocking-calls",
           "cancellation", "fork-and-exec"]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    image = Image(ARM64, tmp_path_factory.mktemp("image"))
    for name in ["heap_offsets.cpp", "heap_sites.cpp", "signal_manners.c"]:
        # A virtual CPU's clock runs on while the host holds it up, but gives no ticks.
        image.compile(PROGRAMS / name, flags=["-DBUSY_MS=200"])
    with Guest(image) as booted:
        booted.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        yield booted


def record(guest, words):
    guest.run("rm -rf perf.data*")
    printed = guest.run(f"c2c record -N {words}", user="user").stdout
    lines = guest.run("c2c script --json", user="user").stdout.splitlines()
    return printed, [json.loads(line) for line in lines]


def test_blocks_keep_their_size_and_place_in_the_line(guest):
    assert record(guest, "heap_offsets")[0] == guest.run("heap_offsets", user="user").stdout


# At its default rate, the timer leaves gaps in a long run, and a whole block's use may fall in one.
@pytest.mark.parametrize("engine", ["timer -F 250", "signal"], ids=["timer", "signal"])
def test_each_sample_maps_to_the_block_of_its_moment(guest, engine):
    printed, samples = record(guest, f"--engine {engine} heap_sites")
    check_sites(guest.image.root / "bin" / "heap_sites", printed, samples, at_end=True)


@pytest.mark.parametrize("case", MANNERS)
def test_the_program_behaves_as_before_and_is_sampled(guest, case):
    printed, samples = record(guest, f"--engine signal signal_manners {case}")
    sampled = {f"{sample['pid']} {sample['data']['address']}" for sample in samples
               if sample["event"].startswith("timer/mem")}
    assert printed and set(printed.splitlines()) <= sampled
