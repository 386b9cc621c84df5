"""Writes recordings of two threads that spend given times on named objects, one after another."""
import struct
import zlib
from typing import NamedTuple

import perfdata as pd

WRITE_CHARGED = 0x0A
PRIVATE = 0x600000


class Phase(NamedTuple):
    name: str  # of a shared file; "" is work on private data
    ms: int
    true: bool = False
    line: int = 0
    code: str = ""  # the name of another phase that runs the same code


def clean(ms):
    return Phase("", ms)


def tick_and_probe(recording, events, time, thread, address, ip, changed):
    who = {"tid": 10 + thread, "cpu": thread, "ip": ip}
    access = struct.pack("<BBBBHxxiQ", 1, WRITE_CHARGED, 255, 0, 8, 0, ip)
    own = 0xFF << address % 64
    probe = struct.pack("<BBBBII4QBB", 1, 8, 8 * bool(changed), 0, 6000, 30000, changed, 0, own, 0,
                        0, 8 * (changed == own))
    period = {pd.PERIOD: recording.words(10**6)}
    return [recording.sample(events[0], time, addr=address,
                             encoded=recording.raw(access) | period, **who),
            recording.sample(events[1], time, addr=address & ~63, encoded=recording.raw(probe),
                             **who)]


def write(path, *phases, ticks=True, hardware=False, transfers=True):
    """With `hardware` but no `transfers`, it is from a CPU that misses the contention."""
    recording = pd.Recording()
    loads = recording.event("cpu/mem-loads,ldlat=30/P") if hardware else None
    events = [recording.event(name, pd.BASIC | pd.ADDR | pd.RAW, type=1)
              for name in ("timer/mem-stores/u", "c2c/probe/") if ticks]
    phases = [Phase(*phase) for phase in phases]
    names = sorted({phase.name for phase in phases} - {""})
    starts = {name: 0x700000 + 0x10000 * number for number, name in enumerate(names)}
    records = [recording.mmap("//anon", PRIVATE, 1)]
    records += [recording.mmap(f"/{name}", start, 1, shared_inode=start)
                for name, start in starts.items()]
    time = 10**6
    for name, ms, true, line, code in phases:
        ip = 0x1000000 + zlib.crc32(f"{code or name}{line}".encode()) % 0x100000 * 16
        for thread in [0, 1] * ms:
            time += 500_000
            own, other = (0, 0) if true else (8 * thread, 8 - 8 * thread)
            address = starts[name] + 128 * line + own if name else PRIVATE + 4096 * thread
            if hardware:
                moved = name and transfers
                records += [recording.sample(
                    loads, time - 2 + index, tid=10 + thread, cpu=thread, addr=address, weight=90,
                    ip=ip, data_src=source)
                    for index, source in enumerate([pd.HITM_LOAD if moved else pd.L1_LOAD,
                                                    pd.L1_STORE])]
            if ticks:
                records += tick_and_probe(recording, events, time, thread, address, ip,
                                          0xFF << other if name else 0)
    return pd.save(recording.file(records), path)
