"""Single instructions, against what binutils assembles and disassembles."""
import random
import re
from pathlib import Path

import pytest
from assembly import (ARM64, BASE, LOCKED, READ, REGISTERS, STACK, WRITE, X86, ask,
                      assemble, binutil, default_registers, moment, signed)

UPDATE = READ | WRITE
ATOMIC = READ | WRITE | LOCKED
P, Q, TLS = 0x50000000, 0x60000000, 0x70000000

X86_ACCESSES = {
    "mov rax, [rdi + rcx*8 + 16]": [(P + 40, 8, READ)],
    "mov byte ptr [rdi - 1], 0": [(P - 1, 1, WRITE)],
    "add dword ptr [rip + 10], 1": [(BASE + 17, 4, UPDATE)],
    "cmp [rdi], eax": [(P, 4, READ)],
    "lock cmpxchg [rdi], edx": [(P, 4, ATOMIC)],
    "lock cmpxchg16b [rdi]": [(P, 16, ATOMIC)],
    "xchg [rdi], rax": [(P, 8, ATOMIC)],
    "vmovdqu [rdi], ymm0": [(P, 32, WRITE)],
    "vmovdqu64 zmm0, [rdi + 128]": [(P + 128, 64, READ)],
    "mov rax, fs:[-16]": [(TLS - 16, 8, READ)],
    "push qword ptr [rdi]": [(P, 8, READ), (STACK - 8, 8, WRITE)],
    "call [rdi + 8]": [(P + 8, 8, READ), (STACK - 8, 8, WRITE)],
    "pop rbx": [(STACK, 8, READ)],
    "rep movsq": [(P, 8, WRITE), (Q, 8, READ)],
    "lea rax, [rdi]": [],
    "nop dword ptr [rdi]": [],
    "prefetcht0 [rdi]": [],
    "prefetchw [rdi]": [],
    "clflush [rdi]": [],
    "lock or qword ptr [rsp], 0": [],
    # A masked access counts as its first element.
    "vmovdqu8 [rdi]{k1}, ymm16": [(P, 1, WRITE)],
    "vpcmpeqb k1{k2}, ymm18, [rsi]": [(Q, 1, READ)],
    "vmaskmovpd ymm0, ymm1, [rdi + 32]": [(P + 32, 8, READ)],
    # Their bytes cannot be known from the general registers.
    "mov rax, gs:[8]": [],
    "bts [rdi], rax": [],
    "vpgatherdd ymm0, [rdi + ymm1*4], ymm2": [],
}

ARM64_ACCESSES = {
    "ldr x0, [x1, #32760]": [(P + 32760, 8, READ)],
    "ldursh w0, [x1, #-3]": [(P - 3, 2, READ)],
    "strb w0, [x1, #-1]!": [(P - 1, 1, WRITE)],
    "str w0, [x1], #4": [(P, 4, WRITE)],
    "ldr x0, [x1, w2, sxtw #3]": [(P - 16, 8, READ)],
    "ldrb w0, [x1, w2, uxtw]": [(P + 2**32 - 2, 1, READ)],
    "str q0, [x1, x3, lsl #4]": [(P + 48, 16, WRITE)],
    "ldrsw x0, . + 64": [(BASE + 64, 4, READ)],
    "ldr q0, . - 16": [(BASE - 16, 16, READ)],
    "stp x29, x30, [sp, #-32]!": [(STACK - 32, 16, WRITE)],
    "ldpsw x0, x2, [x1, #8]": [(P + 8, 8, READ)],
    "ldnp q0, q1, [x1, #32]": [(P + 32, 32, READ)],
    "ld1 {v0.16b-v2.16b}, [x1], #48": [(P, 48, READ)],
    "st2 {v0.s, v1.s}[1], [x1]": [(P, 8, WRITE)],
    "ld4r {v0.2d-v3.2d}, [x1], x3": [(P, 32, READ)],
    "ldar w0, [x1]": [(P, 4, READ)],
    "ldaprh w0, [x1]": [(P, 2, READ)],
    "stlr x0, [x1]": [(P, 8, WRITE)],
    "stlur w0, [x1, #-4]": [(P - 4, 4, WRITE)],
    "ldaxr x0, [x1]": [(P, 8, READ | LOCKED)],
    "stlxrb w5, w0, [x1]": [(P, 1, WRITE | LOCKED)],
    "ldxp x0, x2, [x1]": [(P, 16, READ | LOCKED)],
    "ldaddal x0, x0, [x1]": [(P, 8, ATOMIC)],
    "stsetb w0, [x1]": [(P, 1, ATOMIC)],
    "swpa w0, w0, [x1]": [(P, 4, ATOMIC)],
    "casalh w0, w2, [x1]": [(P, 2, ATOMIC)],
    "casp x2, x3, x4, x5, [x1]": [(P, 16, ATOMIC)],
    "ldraa x0, [x1, #-8]": [(P - 8, 8, READ)],
    "ldr x0, [x4, #8]": [(Q + 8, 8, READ)],  # x4 is tagged
    "prfm pldl1keep, [x1]": [],
    "prfum pstl1keep, [x1, #1]": [],
    "ld1d z0.d, p0/z, [x1]": [],
}

ARM64_RESULTS = {
    "adr x0, . + 9": BASE + 9,
    "add x0, x1, #5, lsl #12": P + 0x5000,
    "sub x0, sp, #16": STACK - 16,
    "add x0, x1, x3, lsl #6": P + 192,
    "add x0, x1, w2, sxtw #2": P - 8,
    "sub w0, w3, w1": 2**32 + 3 - P,
    "mov x0, x1": P,
    "mov w0, w2": 2**32 - 2,
    "mov x0, #-5": -5,
    "mov x0, #0x5555555555555555": 0x5555555555555555,
    "movk x0, #7, lsl #32": 7 << 32 | 1 << 24,
    "and x0, x2, #0xffffffffffffffc0": -64,
    "eor w0, w2, #0xff00ff00": 0x00FF00FE,
    "lsl x0, x3, #6": 192,
    "lsl w0, w2, #4": 2**32 - 32,
    "lsr w0, w2, #28": 15,
    "asr x0, x2, #1": -1,
    "asr w0, w2, #1": 2**32 - 1,
    "lsl x0, x3, x3": 24,
    "sxtw x0, w2": -2,
    "sbfiz x0, x2, #3, #32": -16,
    "ubfiz x0, x2, #3, #4": 14 << 3,
    "ubfx x0, x2, #1, #5": 31,
    "madd x0, x3, x3, x1": P + 9,
    "smaddl x0, w2, w3, x1": P - 6,
    "umull x0, w2, w3": (2**32 - 2) * 3,
    "mrs x0, tpidr_el0": TLS,
    "csel x0, x1, x3, eq": None,
    "fmov x0, d0": None,
    "umov w0, v0.b[1]": None,
}

VALUES = {
    X86: {"rdi": P, "rsi": Q, "rcx": 3},
    ARM64: {"x1": P, "x2": -2, "x3": 3, "x4": 0x2A << 56 | Q},
}


def decode_each(arch, texts):
    source = "\n".join(f"at{number}: {text}" for number, text in enumerate(texts))
    code, labels = assemble(arch, source)
    starts = [labels[f"at{number}"] - BASE for number in range(len(texts))]
    pieces = [code[start:end] for start, end in zip(starts, starts[1:] + [len(code)])]
    moments = [moment(arch, piece, VALUES[arch], thread_pointer=TLS) for piece in pieces]
    return dict(zip(texts, ask(arch, moments)))


@pytest.mark.parametrize("arch, expected", [(X86, X86_ACCESSES), (ARM64, ARM64_ACCESSES)])
def test_memory_operands(arch, expected):
    found = {
        text: [(a["vaddr"], a["size"], a["flags"] & ATOMIC) for a in answer["accesses"]]
        for text, answer in decode_each(arch, expected).items()
    }
    assert found == expected


def test_arm64_arithmetic():
    answers = decode_each(ARM64, ARM64_RESULTS)
    assert {text: answer["next_regs"][0] for text, answer in answers.items()} == ARM64_RESULTS


def disassemble_random_words(count):
    """Returns (bytes, mnemonic, operands) for those that are instructions."""
    code = random.Random(1).randbytes(4 * count)
    Path("random.bin").write_bytes(code)
    listing = binutil(ARM64, "objdump", "-D", "-b", "binary", "-m", "aarch64", "random.bin")
    rows = re.findall(r"^ *(\w+):\t\w{8} \t([a-z]\S*)\t?(.*)$", listing, re.M)
    return [(code[int(at, 16):][:4], mnemonic, operands) for at, mnemonic, operands in rows]


def value_of(name, registers):
    value = 0 if name.endswith("zr") else registers["x" + name[1:] if name != "sp" else name]
    return value % 2**32 if name[0] == "w" else value


def address_in(operands, registers):
    base, *rest = re.search(r"\[((?:x\d+|sp).*?)\]", operands)[1].split(", ")
    if not rest:
        return registers[base]
    if rest[0].startswith("#"):
        return registers[base] + int(rest[0][1:], 0)
    shift = int(rest[1].partition("#")[2] or 0) if len(rest) > 1 else 0
    return registers[base] + (value_of(rest[0], registers) << shift)


ONLY_READS_FIRST = re.compile(
    r"st(?!l?x[rp])|c?cm[pn]|tst|[ct]bn?z|bl?r|ret|msr|rmif|setf|cterm"
    r"|ld(add|clr|eor|set|[su]m(ax|in))|swp"
)


def test_random_arm64_words_agree_with_the_disassembler():
    registers = default_registers(ARM64)
    rows = disassemble_random_words(60_000)
    answers = ask(ARM64, [moment(ARM64, word) for word, _, _ in rows])
    nr_addresses = nr_destinations = 0

    for (_, mnemonic, operands), answer in zip(rows, answers):
        if not answer["next_regs"]:
            continue  # not decoded, which ends any path
        text = f"{mnemonic} {operands}"
        if re.search(r"\[(x\d+|sp)", operands) and not mnemonic.startswith("prf"):
            assert answer["accesses"] or answer["lost"], text
            for access in answer["accesses"]:
                assert access["vaddr"] == address_in(operands, registers), text
                assert access["flags"] & (WRITE if mnemonic.startswith("st") else READ), text
                nr_addresses += 1
            moved = re.search(r"\[(\w+)[^\]]*\](!|, #-?[1-9]|, x\d)", operands)
            if moved and "#0]" not in operands and not re.search(r"\[\w+\]!", operands):
                after = answer["next_regs"][REGISTERS[ARM64].index(moved[1])]
                assert after != registers[moved[1]], text
        first = re.match(r"[wx](\d+),", operands)
        if first and not ONLY_READS_FIRST.match(mnemonic) and operands.count(first[1]) == 1:
            unchanged = answer["next_regs"][int(first[1])] == signed(registers["x" + first[1]])
            # Arithmetic on the made-up values can give the old value back, but nothing else can.
            assert not unchanged or re.match("add|sub|and|orr|eor|mov|[su]bf|[su]?madd", text), text
            nr_destinations += 1
    assert nr_addresses > 4000 and nr_destinations > 4000
