"""Writes perf.data in each of its variants, sharing no code with c2c's own writer."""
import struct
from pathlib import Path

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
BASIC = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
MEMORY = BASIC | ADDR | WEIGHT | DATA_SRC

# Bits of an attr's flags.
EXCLUDE_KERNEL, EXCLUDE_HV, PRECISE_IP, SAMPLE_ID_ALL = 5, 6, 15, 18

# Types of record.
LOST, COMM, THROTTLE, SAMPLE, MMAP2 = 2, 3, 5, 9, 10
LOST_SAMPLES, SWITCH, SWITCH_CPU_WIDE, CALLCHAIN_DEFERRED = 13, 14, 15, 22
ATTR, TRACING_DATA, FINISHED_ROUND, AUXTRACE_INFO, AUXTRACE = 64, 66, 68, 70, 71
TIME_CONV, FEATURE, COMPRESSED, COMPRESSED2 = 79, 80, 81, 83

(F_TRACING_DATA, F_HOSTNAME, F_ARCH, F_NR_CPUS, F_CPU_DESCRIPTION, F_CPUID, F_EVENT_DESC, F_NUMA,
 F_PMUS, F_AUXTRACE, F_CACHE) = 1, 3, 6, 7, 8, 9, 12, 14, 16, 18, 20

L1_LOAD = 0x68100142
HITM_LOAD = 0x68800842
L1_STORE = 0x5080144
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
MAGIC = 0x32454C4946524550
ZSTD_FRAME_HEADER = b"\x28\xb5\x2f\xfd\x00\x38"


def padded(data):
    return data + bytes(-len(data) % 8)


def zstd_block(content, repeat=None):
    """A block that stores `content` as it is, or else that one byte `repeat` times."""
    header = len(content) << 3 if repeat is None else repeat << 3 | 2
    return header.to_bytes(3, "little") + content


class Recording:
    """Its methods return records, and file(), pipe() and directory() put a list together."""

    def __init__(self, order="<", attr_size=112):
        self.order = order
        self.attr_size = attr_size
        self.events = []
        self.features = {
            F_HOSTNAME: self.string("test"),
            F_ARCH: self.string("x86_64"),
            F_NR_CPUS: self.pack("II", 4, 4),
            F_NUMA: self.pack("IIQQ", 1, 0, 1 << 20, 1 << 19) + self.string("0-3"),
        }

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        data = padded(text.encode() + b"\0")
        return self.pack("I", len(data)) + data

    def event(self, name, sample_type=MEMORY, **attr):
        event = {"name": name, "sample_type": sample_type, "id": 100 + len(self.events), "type": 4,
                 "config": 0, "read_format": 0, "flags": [SAMPLE_ID_ALL], "precise": 0,
                 "branch_type": 0, "regs": 0} | attr
        self.events.append(event)
        return event

    def attr(self, event):
        if self.order == "<":
            flags = sum(1 << bit for bit in event["flags"]) | event["precise"] << PRECISE_IP
        else:
            flags = sum(1 << 63 - bit for bit in event["flags"])
            flags |= event["precise"] << 62 - PRECISE_IP
        fields = self.pack("IIQQQQQ24xQQ8xQ", event["type"], self.attr_size, event["config"], 1000,
                           event["sample_type"], event["read_format"], flags, event["branch_type"],
                           event["regs"], event["regs"])
        return fields.ljust(128, b"\0").ljust(self.attr_size, b"\xee")[:self.attr_size]

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def sample(self, event, time, pid=10, tid=10, cpu=0, ip=0x401000, addr=0, weight=0, data_src=0,
               paddr=0, chain=(), encoded=None):
        """`encoded` gives the bytes of further fields, by their bit."""
        fields = {
            IDENTIFIER: self.words(event["id"]), IP: self.words(ip), TID: self.pack("II", pid, tid),
            TIME: self.words(time), ADDR: self.words(addr), ID: self.words(event["id"]),
            STREAM_ID: self.words(7), CPU: self.pack("II", cpu, 0), PERIOD: self.words(1000),
            READ: None, CALLCHAIN: self.words(len(chain), *chain), RAW: None, BRANCH_STACK: None,
            REGS_USER: None, STACK_USER: None, WEIGHT | WEIGHT_STRUCT: self.words(weight),
            DATA_SRC: self.words(data_src), TRANSACTION: self.words(7), REGS_INTR: None,
            PHYS_ADDR: self.words(paddr), CGROUP: self.words(7), DATA_PAGE_SIZE: self.words(4096),
            CODE_PAGE_SIZE: self.words(4096), AUX: None,
        } | (encoded or {})
        body = b"".join(data for bit, data in fields.items() if event["sample_type"] & bit)
        return self.record(SAMPLE, body, misc=2)

    def raw(self, data):
        data += bytes(-(4 + len(data)) % 8)
        return {RAW: self.pack("I", len(data)) + data}

    def sideband(self, kind, body, time, pid=10, tid=10, cpu=0, misc=0):
        event = self.events[0]
        trailer = {TID: self.pack("II", pid, tid), TIME: self.words(time),
                   ID: self.words(event["id"]), STREAM_ID: self.words(7),
                   CPU: self.pack("II", cpu, 0), IDENTIFIER: self.words(event["id"])}
        if SAMPLE_ID_ALL in event["flags"]:
            body += b"".join(data for bit, data in trailer.items() if event["sample_type"] & bit)
        return self.record(kind, body, misc)

    def comm(self, name, time, pid=10, tid=10):
        body = self.pack("II", pid, tid) + padded(name + b"\0")
        return self.sideband(COMM, body, time, pid, tid)

    def mmap(self, path, start, time, size=0x10000, pid=10, prot=3, shared_inode=0):
        flags = 1 if shared_inode else 2
        body = self.pack("IIQQQ8xQ8xII", pid, pid, start, size, 0, shared_inode, prot, flags)
        return self.sideband(MMAP2, body + padded(path.encode() + b"\0"), time, pid, pid, misc=2)

    def compress(self, records, kind=COMPRESSED, piece=1001):
        """One zstd stream, split without regard to the records inside it."""
        data = b"".join(records)
        blocks = [zstd_block(data[at:at + piece]) for at in range(0, len(data), piece)]
        blocks[0] = ZSTD_FRAME_HEADER + blocks[0]
        if kind == COMPRESSED2:
            blocks = [self.words(len(block)) + padded(block) for block in blocks]
        return [self.record(kind, block) + self.record(FINISHED_ROUND) for block in blocks]

    def add_tracepoint_format(self, system, name, number, fields):
        """`fields` holds (declaration, offset, size, signed)."""
        def describe(rows):
            return "".join(f"\tfield:{d};\toffset:{o};\tsize:{s};\tsigned:{n};\n" for d, o, s,
                           n in rows)

        def sized(text):
            return self.words(len(text)) + text.encode()

        common = [("unsigned short common_type", 0, 2, 0), ("int common_pid", 4, 4, 1)]
        page = [("u64 timestamp", 0, 8, 0), ("local_t commit", 8, 8, 1), ("int overwrite", 8, 1, 1),
                ("char data", 16, 4080, 1)]
        text = (f"name: {name}\nID: {number}\nformat:\n"
                f'{describe(common)}\n{describe(fields)}\nprint fmt: ""\n')
        self.features[F_TRACING_DATA] = (
            b"\x17\x08Dtracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
            + b"header_page\0" + sized(describe(page)) + b"header_event\0" + sized("")
            + self.pack("II", 0, 1) + system.encode() + b"\0" + self.pack("I", 1) + sized(text)
            + self.pack("IIQ", 0, 0, 0))

    def all_features(self):
        if not all(event["name"] for event in self.events):
            return dict(sorted(self.features.items()))
        names = self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(event) + self.pack("I",
                                         1) + self.string(event["name"]) + self.words(event["id"])
            for event in self.events)
        return dict(sorted((self.features | {F_EVENT_DESC: names}).items()))

    def file(self, records, attrs_last=False, long_bits=64, killed=False):
        ids = self.words(*(event["id"] for event in self.events))
        attrs = b"".join(self.attr(event) + self.words(104 + 8 * index, 8)
                         for index, event in enumerate(self.events))
        data = b"".join(records)
        before = ids if attrs_last else ids + attrs
        features = self.all_features()
        table = b""
        offset = 104 + len(before) + len(data) + 16 * len(features)
        for body in features.values():
            table += self.words(offset, len(body))
            offset += len(body)
        bits = sum(1 << feature for feature in features)
        words = [bits >> shift & (1 << long_bits) - 1 for shift in range(0, 256, long_bits)]
        header = self.words(MAGIC, 104, self.attr_size + 16,
                            offset if attrs_last else 104 + len(ids),
                            len(attrs), 104 + len(before), 0 if killed else len(data), 0, 0)
        header += self.pack("4Q" if long_bits == 64 else "8I", *words)
        after = table + b"".join(features.values()) + (attrs if attrs_last else b"")
        return header + before + data + (b"" if killed else after)

    def pipe(self, records):
        start = [self.record(ATTR, self.attr(event) + self.words(event["id"]))
                 for event in self.events]
        for number, body in self.all_features().items():
            if number == F_TRACING_DATA:
                start.append(self.record(TRACING_DATA,
                                         self.pack("I", len(padded(body)))) + padded(body))
            else:
                start.append(self.record(FEATURE, self.words(number) + body))
        end_of_features = self.record(FEATURE, self.words(34))
        return self.words(MAGIC, 16) + b"".join([*start, end_of_features, *records])

    def directory(self, path, records, streams):
        Path(path).mkdir()
        Path(path, "data").write_bytes(self.file(records))
        for number, stream in enumerate(streams):
            Path(path, f"data.{number}").write_bytes(b"".join(stream))


def save(data, path="perf.data"):
    Path(path).write_bytes(data)
    return path


def contended(recording, rng, count, sample_type=MEMORY, remap_every=None):
    """The records of each of four CPUs, whose threads fight over a few lines of a changing map."""
    loads = recording.event("cpu/mem-loads,ldlat=30/P", sample_type)
    stores = recording.event("cpu/mem-stores/P", sample_type)
    cpus = [[recording.comm(b"app", 1), recording.mmap("[app]", 0x400000, 2, prot=5),
             recording.mmap("//anon", 0x700000, 3)], [], [], []]
    for number in range(count):
        time = 1000 + 10 * number
        cpu = rng.randrange(len(cpus))
        if remap_every and number % remap_every == remap_every - 1:
            cpus[rng.randrange(len(cpus))].append(recording.mmap(f"/data{number}", 0x700000,
                                                                 time - 1))
        source = rng.choice([L1_LOAD, HITM_LOAD, L1_STORE])
        cpus[cpu].append(recording.sample(
            stores if source == L1_STORE else loads, time, tid=10 + cpu, cpu=cpu,
            ip=0x401000 + 4 * rng.randrange(8), addr=0x700000 + 64 * rng.randrange(6) + 8 * cpu,
            weight=rng.randrange(30, 300), data_src=source))
    return cpus


def interleave(cpus, rng, longest_chunk):
    """Each CPU's records in their order, in chunks of random length and from random CPUs."""
    left = [list(records) for records in cpus]
    merged = []
    while any(left):
        records = rng.choice([records for records in left if records])
        length = rng.randint(1, longest_chunk)
        merged += records[:length]
        del records[:length]
    return merged
