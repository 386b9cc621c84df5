"""Assembles snippets with binutils and asks the decoder about them, through decode_cases."""
import json
import subprocess
from pathlib import Path

from harness import BUILD

X86, ARM64 = "x86_64", "aarch64"
BASE = 0x400000
STACK = 0x7FFF0000
READ, WRITE, LOCKED, CHARGED = 1, 2, 4, 8
REGISTERS = {
    X86: "rax rdx rcx rbx rsi rdi rbp rsp".split() + [f"r{n}" for n in range(8, 16)],
    ARM64: [f"x{n}" for n in range(31)] + ["sp"],
}
PREAMBLE = {X86: ".intel_syntax noprefix", ARM64: ".arch armv8.5-a+sve+memtag"}


def binutil(arch, name, *words, **options):
    return subprocess.check_output([f"{arch}-linux-gnu-{name}", *words], text=True, **options)


def assemble(arch, source):
    """Returns the bytes and the labels' addresses. Writes to the current folder."""
    binutil(arch, "as", "-o", "snippet.o", input=f"{PREAMBLE[arch]}\n{source}\n")
    binutil(arch, "objcopy", "-O", "binary", "-j", ".text", "snippet.o", "snippet.bin")
    symbols = map(str.split, binutil(arch, "nm", "--quiet", "snippet.o").splitlines())
    labels = {name: BASE + int(value, 16) for value, _, name in symbols}
    return Path("snippet.bin").read_bytes(), labels


def signed(value):
    return (value + 2**63) % 2**64 - 2**63


def default_registers(arch):
    """Each register points at a region of its own."""
    values = {name: (number + 1) << 24 for number, name in enumerate(REGISTERS[arch])}
    return values | {"rsp" if arch == X86 else "sp": STACK}


def moment(arch, code, registers=(), **fields):
    values = default_registers(arch) | dict(registers)
    regs = [signed(values[name]) for name in REGISTERS[arch]]
    return {"code": list(code), "base": BASE, "ip": BASE, "regs": regs} | fields


def ask(arch, moments):
    command = [BUILD / "tests" / "tools" / "decode_cases", arch]
    output = subprocess.check_output(command, input="\n".join(map(json.dumps, moments)), text=True)
    answers = [json.loads(line) for line in output.splitlines()]
    assert len(answers) == len(moments)
    return answers


class Tick:
    """A tick at the label `tick`. Each label fn_* starts a function. A value may be a label."""

    def __init__(self, arch, source, memory=(), flags=None, thread_pointer=0, follow=0, **values):
        code, self.labels = assemble(arch, source)
        starts = sorted(at for name, at in self.labels.items() if name.startswith("fn_"))
        question = moment(
            arch,
            code,
            {name: self.labels.get(value, value) for name, value in values.items()},
            ip=self.labels["tick"],
            functions=list(zip(starts, starts[1:] + [BASE + len(code)])),
            memory=[(at, self.labels.get(word, word)) for at, word in dict(memory).items()],
            flags=flags,
            thread_pointer=thread_pointer,
            follow=follow,
        )
        [self.answer] = ask(arch, [question])
        self.accesses = self.answer["accesses"]
        self.lost = self.answer["lost"]
        self.addresses = [access["vaddr"] for access in self.accesses]
        charged = [access for access in self.accesses if access["flags"] & CHARGED]
        assert len(charged) <= 1
        self.charged = charged[0]["vaddr"] if charged else None
