"""Anonymous memory is static data only where a binary is known to reach that far."""
import pytest
from harness import C2C, c2c, report
from perfdata import HITM_LOAD, L1_STORE, Recording, save

IMAGE = 0x400000
ANONYMOUS = IMAGE + 0x10000
FAR_PAST_ANY_DATA = 1 << 28


def record_contention(binary, offset, prot):
    recording = Recording()
    loads = recording.event("cpu/mem-loads,ldlat=30/P")
    stores = recording.event("cpu/mem-stores/P")
    records = [recording.mmap(str(binary), IMAGE, 1),
               recording.mmap("//anon", ANONYMOUS, 2, size=2 * FAR_PAST_ANY_DATA, prot=prot)]
    for time in range(1000, 2000, 2):
        cpu = time // 2 % 2
        access = {"tid": 10 + cpu, "cpu": cpu, "addr": ANONYMOUS + offset + 8 * cpu}
        records.append(recording.sample(loads, time, weight=100, data_src=HITM_LOAD, **access))
        records.append(recording.sample(stores, time + 1, data_src=L1_STORE, **access))
    save(recording.file(records))


@pytest.mark.parametrize("binary, offset, prot", [
    ("/no/such/binary", 0, 3), (C2C, FAR_PAST_ANY_DATA, 3), (C2C, 0, 7),
], ids=["after a missing binary", "past a binary's end", "executable"])
def test_anonymous_memory_is_no_global(binary, offset, prot):
    record_contention(binary, offset, prot)
    [finding] = report()["findings"]
    assert [found["kind"] for found in finding["objects"]] == ["mapping"]
    assert "anonymous memory at 0x" in c2c("report").stdout
    assert "anonymous memory" in c2c("mem", "report", "-s", "object").stdout
