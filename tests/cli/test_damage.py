"""Cut and corrupted files, and files past the limits. $C2C_SEED chooses other damage."""
import os
import random
import struct
from collections import Counter

import perfdata as pd
import pytest
from harness import c2c, report, script
from perfdata import Recording, save

SEED = int(os.environ.get("C2C_SEED", 1))
COUNT = 2000


@pytest.fixture
def whole():
    recording = Recording()
    rng = random.Random(SEED)
    records = pd.interleave(pd.contended(recording, rng, COUNT), rng, 200)
    return recording, records


def data_section(data):
    start, size = struct.unpack_from("<QQ", data, 40)
    return start, start + size


def whole_samples(records, room):
    for record in records:
        room -= len(record)
        if room >= 0 and record[0] == pd.SAMPLE:
            yield record


def test_a_cut_file_gives_every_whole_sample_and_one_warning(whole):
    recording, records = whole
    data = recording.file(records)
    start, end = data_section(data)
    rng = random.Random(SEED)
    for cut in [rng.randrange((start + end) // 2, end) for _ in range(20)] + [end, len(data) - 1]:
        samples = list(whole_samples(records, cut - start))
        hitm = sum(sample.endswith(recording.words(pd.HITM_LOAD)) for sample in samples)
        save(data[:cut])
        totals = report()["totals"]
        assert (totals["samples"], totals["local_hitm"]) == (len(samples), hitm)
        assert c2c("report", "--json").stderr.count("cut short") == 1


def test_a_cut_pipe(whole):
    recording, records = whole
    done = c2c("script", "-i", "-", input=recording.pipe(records)[:-1], text=False)
    assert len(done.stdout.splitlines()) == COUNT - 1
    assert b"is cut short" in done.stderr


def test_a_cut_compressed_file(whole):
    recording, records = whole
    done = c2c("script", "-i", save(recording.pipe(recording.compress(records, piece=1001)[:50])))
    assert len(done.stdout.splitlines()) == len(list(whole_samples(records, 50 * 1001)))
    assert "lacks its continuation" in done.stderr


def test_the_file_of_a_killed_perf(whole):
    recording, records = whole
    done = c2c("script", "-i", save(recording.file(records, killed=True)))
    assert len(done.stdout.splitlines()) == COUNT
    assert "stopped before it finished" in done.stderr


@pytest.mark.parametrize("at, patch, kept", [(6, b"\0\0", "earlier"), (8, b"\xff" * 8, "others")])
def test_a_damaged_record_is_named_by_its_offset(whole, at, patch, kept):
    recording, records = whole
    index = next(i for i in range(1000, COUNT) if records[i][0] == pd.SAMPLE)
    room = sum(map(len, records[:index]))
    records[index] = records[index][:at] + patch + records[index][at + len(patch):]
    data = recording.file(records)
    done = c2c("script", "-i", save(data))
    assert f"offset {data_section(data)[0] + room:#x}" in done.stderr
    earlier = len(list(whole_samples(records, room)))
    assert len(done.stdout.splitlines()) == (earlier if kept == "earlier" else COUNT - 1)


def test_a_damaged_feature_costs_no_samples(whole):
    recording, records = whole
    recording.features[pd.F_NUMA] = recording.pack("I", 0xFFFFFFFF)
    done = c2c("script", "-i", save(recording.file(records)))
    assert len(done.stdout.splitlines()) == COUNT
    assert "NUMA topology" in done.stderr


@pytest.mark.parametrize("part", range(3), ids=["header", "records", "features"])
def test_a_corrupted_file_gives_a_report_or_an_error(whole, part):
    recording, records = whole
    data = recording.file(records)
    bounds = [0, *data_section(data), len(data)]
    rng = random.Random(SEED)
    statuses = Counter()
    for _ in range(100):
        changes = {rng.randrange(*bounds[part:part + 2]): rng.randrange(256) for _ in range(4)}
        damaged = bytearray(data)
        for offset, value in changes.items():
            damaged[offset] = value
        done = c2c("report", "--json", "-i", save(damaged), status=None, timeout=30)
        explained = done.returncode == 1 and done.stderr.startswith("c2c: ")
        assert done.returncode == 0 or explained, changes
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, changes
        statuses[done.returncode] += 1
    assert statuses[0]


def test_too_many_cpus(whole):
    recording, records = whole
    recording.features[pd.F_NR_CPUS] = recording.pack("II", 16384, 4)
    assert len(script("-i", save(recording.file(records)))) == COUNT
    recording.features[pd.F_NR_CPUS] = recording.pack("II", 16385, 4)
    assert "limit of 16384" in c2c("script", "-i", save(recording.file(records)), status=1).stderr


def test_too_many_nodes(whole):
    recording, records = whole
    nodes = [recording.pack("IQQ", node, 0, 0) + recording.string("") for node in range(1025)]
    recording.features[pd.F_NUMA] = recording.pack("I", len(nodes)) + b"".join(nodes)
    assert "limit of 1024" in c2c("script", "-i", save(recording.file(records)), status=1).stderr


def test_too_many_events():
    recording = Recording()
    for _ in range(4097):
        recording.event(None)
    assert "limit of 4096" in c2c("script", "-i", save(recording.file([])), status=1).stderr


def test_data_that_inflates_too_far(whole):
    recording, _ = whole
    bomb = pd.ZSTD_FRAME_HEADER + pd.zstd_block(b"\x20", repeat=128 * 1024) * 16000
    save(recording.file([recording.record(pd.COMPRESSED, bomb)]))
    assert "limit of 4096 times" in c2c("script", status=1).stderr
