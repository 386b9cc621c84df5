"""Checks a recording against the "function process address size" lines that a program printed."""
import subprocess


def functions_of(program, block):
    calls = [hex(int(frame, 16) - 1) for frame in block["frames"]]
    lines = subprocess.check_output(["addr2line", "-f", "-i", "-e", program, *calls], text=True)
    return [name.split(".")[0] for name in lines.splitlines()[::2]]


def blocks_hit(samples):
    """The block that each access hit, or None, by (pid, address), with repeats left out."""
    live, hits = {}, {}
    for sample in samples:
        address = int(sample["data"]["address"], 16) if sample["data"] else 0
        if sample["event"] == "c2c/heap-block/":
            live[sample["pid"], address] = sample["fields"] | {"start": address}
        elif sample["event"] == "c2c/heap-free/":
            del live[sample["pid"], address]
        elif sample["event"] == "timer/mem-stores/u":
            holders = [block for (pid, start), block in live.items()
                       if pid == sample["pid"] and start <= address < start + block["size"]]
            block = min(holders, key=lambda block: block["size"], default=None)
            seen = hits.setdefault((sample["pid"], address), [])
            if not seen or seen[-1] is not block:
                seen.append(block)
    return hits


def check_sites(program, printed, samples, at_end=False):
    """Each line that the program printed must be the next block hit at its address."""
    hits, blocks = blocks_hit(samples), []
    for line in printed.splitlines():
        function, pid, start, size = line.split()
        start, size = int(start, 16), int(size)
        block = hits[int(pid), start + size - 8 if at_end else start].pop(0)
        if function == "nameless":
            assert block is None or "while_stopped" in functions_of(program, block)
            continue
        assert block and (block["start"], block["size"]) == (start, size), line
        assert function in functions_of(program, block)[:3], line
        blocks.append(block)
    assert blocks
    return blocks
