"""perf's files from CPUs that report transfers wrongly, or not at all."""
import perfdata as pd
import pytest
from harness import c2c, report, script
from schema import validate_report

LOAD, STORE = 2, 4
NA, HIT, MISS, L1, L3, NEAR_CACHE, FAR_CACHE = 1, 2, 4, 8, 0x40, 0x400, 0x800
NO_SNOOP, HITM = 2, 0x10
LINE, US = 0x700040, 1000
GATE = ("report", "--fail-on", "false-sharing")

SKYLAKE, E_CORE, RAPIDS = (f"GenuineIntel,6,{model},1" for model in (85, 175, 143))
ZEN_2, ZEN_3, ZEN_4 = (f"AuthenticAMD,{model},0" for model in ("23,49", "25,1", "25,17"))


def source(op, level=NA, snoop=NA, remote=0, hops=0):
    return op | level << 5 | snoop << 19 | remote << 37 | hops << 43


def events_of(recording, cpuid):
    """That of the loads and that of the stores. Both have no names on E-cores."""
    if cpuid.startswith("Auth"):
        return [recording.event("ibs_op//", type=11)] * 2
    if cpuid == E_CORE:
        return [recording.event("", type=10, config=config) for config in (0x5D0, 0x6D0)]
    return [recording.event("cpu/mem-loads/P", config=0x1CD),
            recording.event("cpu/mem-stores/P", config=0x82D0)]


def write(cpuid, stored, other, other_stores=False, step=8, gap_us=100, line_of=lambda n: LINE):
    """Thread 0 stores to a word, and thread 1 uses another. Both load from lines of their own."""
    recording = pd.Recording()
    recording.features[pd.F_CPUID] = recording.string(cpuid)
    loads, stores = events_of(recording, cpuid)
    records = [recording.mmap("//anon", 0x700000, 1, size=1 << 24)]
    for number in range(600):
        thread, time = number % 2, (1 + number) * gap_us * US
        who = {"tid": 10 + thread, "cpu": thread}
        records += [
            recording.sample(loads if thread and not other_stores else stores, time,
                             addr=line_of(number) + step * thread, weight=90,
                             data_src=other if thread else stored, **who),
            recording.sample(loads, time + 1, addr=0xF00000 + 4096 * thread, data_src=pd.L1_LOAD,
                             **who)]
    pd.save(recording.file(records))
    return validate_report(report())


def verdicts(findings):
    return [(finding["verdict"], finding["metric"]) for finding in findings]


def test_stores_that_an_e_core_labels_as_loads_are_stores():
    moved = source(LOAD, HIT | L3, HITM)
    document = write(E_CORE, moved, moved)
    assert verdicts(document["findings"]) == [("false-sharing", "transfer-cycles")]
    totals = document["totals"]
    assert (totals["stores"], totals["store_transfers"], totals["local_hitm"]) == (300, 300, 300)
    assert script()[0]["data_source"]["op"] == "store"
    assert len(c2c("mem", "report", "-D", "-t", "store").stdout.splitlines()) == 1 + 300


@pytest.mark.parametrize("step, verdict", [(8, "false-sharing"), (0, "true-sharing")])
def test_threads_that_only_store_are_found_by_their_misses(step, verdict):
    missed = source(STORE, MISS | L1)
    document = write(SKYLAKE, missed, missed, other_stores=True, step=step)
    assert verdicts(document["findings"]) == [(verdict, "stores")]
    assert "inferred" in document["findings"][0]["evidence"]
    assert document["totals"]["local_hitm"] == document["totals"]["store_transfers"] == 0
    assert "of the sampled stores" in " ".join(c2c("report", "--stdio").stdout.split())


def test_an_e_cores_stores_are_found_by_their_misses_too():
    missed = source(LOAD, MISS | L3)
    document = write(E_CORE, missed, missed, other_stores=True)
    assert verdicts(document["findings"]) == [("false-sharing", "stores")]


def missed_stores(recording, event, thread, addresses, start_us, **who):
    return [recording.sample(event, (start_us + 100 * number + thread) * US, addr=address,
                             data_src=source(STORE, MISS | L1), tid=10 + thread, cpu=thread, **who)
            for number, address in enumerate(addresses)]


def test_processes_that_only_store_are_found_wherever_they_map_the_line():
    recording = pd.Recording()
    _, stores = events_of(recording, SKYLAKE)
    records = []
    for thread, start in enumerate([0x700000, 0x900000]):
        records.append(recording.mmap("/dev/shm/counts", start, 1, pid=10 + thread, shared_inode=7))
        records += missed_stores(recording, stores, thread, [start + 8 * thread] * 300, 1,
                                 pid=10 + thread)
    pd.save(recording.file(records))
    assert verdicts(report()["findings"]) == [("false-sharing", "stores")]


def test_rival_stores_are_found_however_far_apart_they_lie_in_the_file():
    recording = pd.Recording()
    _, stores = events_of(recording, SKYLAKE)
    streamed = range(1 << 32, (1 << 32) + 150000 * 256, 256)
    pd.save(recording.file([recording.mmap("//anon", 0x700000, 1),
                            *missed_stores(recording, stores, 0, [LINE] * 4000, 1),
                            *missed_stores(recording, stores, 0, streamed, 500000),
                            *missed_stores(recording, stores, 1, [LINE + 8] * 4000, 1)]))
    assert verdicts(report()["findings"]) == [("false-sharing", "stores")]


UNCONTESTED = {
    "they hit": (SKYLAKE, source(STORE, HIT | L1), {}),
    "they are far apart in time": (SKYLAKE, source(STORE, MISS | L1), {"gap_us": 5000}),
    "each line is handed over": (SKYLAKE, source(STORE, MISS | L1),
                                 {"line_of": lambda number: LINE + number // 4 * 64}),
    "they lie on different lines": (SKYLAKE, source(STORE, MISS | L1), {"step": 64}),
    "the CPU says that no cache had the line": (RAPIDS, source(STORE, HIT | L3, NO_SNOOP), {}),
}


@pytest.mark.parametrize("case", UNCONTESTED)
def test_other_stores_are_no_sign_of_contention(case):
    cpuid, stored, options = UNCONTESTED[case]
    document = write(cpuid, stored, stored, other_stores=True, **options)
    assert (document["findings"], document["suspects"], document["thin"]) == ([], [], False)


def test_stores_of_which_nothing_is_known_make_a_suspect_and_a_thin_recording():
    document = write(ZEN_4, source(STORE), source(STORE), other_stores=True)
    assert (document["findings"], verdicts(document["suspects"])) == (
        [], [("false-sharing", "stores")])
    assert "Several CPUs store to one line" in c2c(*GATE, status=4).stderr


def test_such_stores_leave_nothing_open_where_loads_show_the_line():
    document = write(ZEN_4, source(STORE), source(LOAD, HIT | L3, HITM))
    assert verdicts(document["findings"]) == [("false-sharing", "transfer-cycles")]
    assert (document["suspects"], document["thin"]) == ([], False)


FROM_FAR_CACHE = source(LOAD, HIT | FAR_CACHE, remote=1, hops=2)


@pytest.mark.parametrize("word", [FROM_FAR_CACHE, source(LOAD, HIT | FAR_CACHE)])
def test_another_nodes_cache_is_a_peer_on_zen_2(word):
    document = write(ZEN_2, source(STORE), word)
    assert verdicts(document["findings"]) == [("false-sharing", "transfer-cycles")]
    assert (document["totals"]["remote_peer"], document["totals"]["remote_hitm"]) == (300, 0)


def test_zen_4_would_have_said_so_if_that_line_were_modified():
    assert write(ZEN_4, source(STORE), FROM_FAR_CACHE)["findings"] == []


@pytest.mark.parametrize("cpuid, level", [(ZEN_2, L3 | NEAR_CACHE), (ZEN_4, NEAR_CACHE)])
def test_a_near_cache_is_local_without_a_hop_count(cpuid, level):
    totals = write(cpuid, source(STORE), source(LOAD, HIT | level, HITM))["totals"]
    assert (totals["local_hitm"], totals["remote_hitm"]) == (300, 0)


def test_intels_remote_cache_stays_remote():
    totals = write(SKYLAKE, pd.L1_STORE, source(LOAD, HIT | NEAR_CACHE, HITM))["totals"]
    assert (totals["local_hitm"], totals["remote_hitm"]) == (0, 300)


@pytest.mark.parametrize("cpuid, status", [(ZEN_3, 4), (ZEN_4, 0)])
def test_zen_3_cannot_clear_a_program(cpuid, status):
    write(cpuid, source(STORE), source(LOAD, HIT | L3 | NEAR_CACHE, hops=1))
    assert ("Zen 3" in c2c(*GATE, status=status).stderr) == (cpuid == ZEN_3)
