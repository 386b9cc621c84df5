"""Boots an image under QEMU, without KVM or a network, and runs commands through its console."""
import base64
import gzip
import json
import os
import re
import select
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

NODE_MEGABYTES = 768
ANSWER_SECONDS = 120


@dataclass(frozen=True)
class Node:
    cpus: tuple = ()
    has_memory: bool = True


TWO_NODES = [Node((0, 1)), Node((2, 3))]


def numa_options(nodes):
    size = NODE_MEGABYTES * sum(node.has_memory for node in nodes)
    nr_cpus = sum(len(node.cpus) for node in nodes)
    options = ["-m", f"{size}M", "-smp", f"{nr_cpus},sockets={nr_cpus}"]
    for number, node in enumerate(nodes):
        parts = [f"node,nodeid={number}"] + [f"cpus={cpu}" for cpu in node.cpus]
        if node.has_memory:
            options += ["-object", f"memory-backend-ram,id=m{number},size={NODE_MEGABYTES}M"]
            parts.append(f"memdev=m{number}")
        options += ["-numa", ",".join(parts)]
    return options


class Guest:
    def __init__(self, image, nodes=TWO_NODES):
        self.image = image
        arch = image.arch
        # Automatic balancing would move the pages that the tests place.
        boot_line = f"console={arch.console} quiet loglevel=1 panic=-1 numa_balancing=disable"
        # A CPU that is stuck for twice the threshold prints its stack before the answer is overdue.
        boot_line += f" softlockup_panic=1 watchdog_thresh={ANSWER_SECONDS // 3}"
        command = [*arch.qemu, *numa_options(nodes), "-accel", "tcg,thread=multi", "-nodefaults"]
        command += ["-display", "none", "-serial", "stdio", "-no-reboot", "-append", boot_line]
        command += ["-name", "guest,debug-threads=on"]
        command += ["-kernel", arch.folder / "boot" / "vmlinuz", "-initrd", image.pack()]
        self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.read_answer()
        cores = sorted(os.sched_getaffinity(0))
        self.hold_scheduler_hooks(cores[0])
        # Left alone, the host often runs two virtual CPUs in turns, and then nothing contends.
        # After this, a virtual CPU with an even number never shares a core with an odd one.
        self.pin_cpus(cores[:max(len(cores) // 2 * 2, 1)])

    def hold_scheduler_hooks(self, core):
        """The kernel patches perf's hooks into its scheduler only while some event is open.

        An arm64 guest whose CPUs run meanwhile can miss one, as if QEMU had kept the old code, and
        the next ioctl on an event then spins for ever. So they are patched once, on one core.
        """
        self.pin_cpus([core])
        self.run("hold_perf_event")

    def pin_cpus(self, cores):
        for task in Path(f"/proc/{self.qemu.pid}/task").iterdir():
            if cpu := re.match(r"CPU (\d+)/TCG", (task / "comm").read_text()):
                os.sched_setaffinity(int(task.name), [cores[int(cpu[1]) % len(cores)]])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.communicate()

    def read_answer(self):
        deadline = time.monotonic() + ANSWER_SECONDS
        while b"\n" not in self.unread.partition(b"@@ ")[2]:
            wait = max(deadline - time.monotonic(), 0)
            ready = select.select([self.qemu.stdout], [], [], wait)[0]
            more = self.qemu.stdout.read1() if ready else b""
            if not more:
                self.qemu.kill()
                console = self.unread[-8000:].decode(errors="replace")
                raise RuntimeError(f"the guest stopped answering:\n{console}")
            self.unread += more
        answer, _, self.unread = self.unread.partition(b"@@ ")[2].partition(b"\n")
        return answer.split()

    def run_binary(self, command):
        self.qemu.stdin.write(command.encode() + b"\n")
        self.qemu.stdin.flush()
        status, *streams = self.read_answer()
        stdout, stderr = (gzip.decompress(base64.b64decode(stream)) for stream in streams)
        return int(status), stdout, stderr

    def run(self, command, status=0, user=None):
        """Runs one line of shell and, unless `status` is None, checks its exit status."""
        if user:
            command = f"su {user} -c {shlex.quote(command)}"
        code, *streams = self.run_binary(command)
        stdout, stderr = (stream.decode(errors="replace") for stream in streams)
        assert status is None or code == status, f"{command}: status {code}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(command, code, stdout, stderr)

    def fetch(self, path):
        status, content, stderr = self.run_binary(f"cat {path}")
        assert status == 0, stderr
        return content

    def report(self, words="", user=None):
        return json.loads(self.run(f"c2c report --json {words}", user=user).stdout)

    def record(self, words, user=None):
        """Records into a new perf.data and returns the report on it."""
        return self.report_on(f"c2c record {words}", user)

    def report_on(self, command, user=None):
        self.run("rm -rf perf.data* .debug .cache")
        self.run(command, user=user)
        return self.report(user=user)
