"""Which accesses a tick yields, and which of them is charged."""
import json

import pytest
from assembly import ARM64, LOCKED, STACK, WRITE, X86, Tick
from harness import ROOT, build, tool

P, Q, VTABLE = 0x50000000, 0x60000000, 0x61000000
FRAME = STACK + 32
ZERO_FLAG = 0x40
FILLER = "; ".join(["imul r9, r9"] * 6)


def x86(body, **values):
    return Tick(X86, f"fn_main: {body}; ret", **values)


def unoptimised(body, **values):
    return x86(f"push rbp; mov rbp, rsp; sub rsp, 32; {FILLER}; {body}", rbp=FRAME, **values)


def test_the_previous_access_is_charged_and_its_neighbours_are_evidence():
    tick = x86("mov eax, [rsi]; lock inc qword ptr [rdi]; tick: mov [rsi + 8], eax", rdi=P, rsi=Q)
    assert tick.charged == P
    assert tick.addresses == [Q, P, Q + 8, STACK]


def test_a_pointer_that_has_advanced_is_taken_back():
    assert x86("mov [rdi], eax; add rdi, 8; tick: nop", rdi=P + 8).charged == P


def test_a_load_over_its_own_base_is_rebuilt_or_lost():
    assert x86("lea rax, [rdi + 8]; mov rax, [rax]; tick: nop", rdi=P).charged == P + 8
    tick = x86("mov rax, [rdi]; mov rax, [rax]; tick: nop", rdi=P)
    assert tick.lost and tick.charged is None


def test_unoptimised_code_is_charged_to_its_data_and_not_its_frame():
    body = "mov rax, [rbp - 8]; mov rax, [rax]; add rax, 1; mov [rbp - 16], rax; tick: nop"
    tick = unoptimised(body, memory={FRAME - 8: P})
    assert tick.charged == P
    assert all(access["own_frame"] == (access["vaddr"] != P) for access in tick.accesses)


def test_a_slot_that_was_overwritten_since_is_not_trusted():
    body = "mov rax, [rbp - 8]; mov rax, [rax]; mov [rbp - 8], rax; tick: nop"
    tick = unoptimised(body, memory={FRAME - 8: Q}, rax=Q)
    assert tick.lost and Q not in tick.addresses


def test_memory_that_contradicts_the_registers_is_not_trusted():
    body = "mov rdx, [rbp - 8]; mov rax, rdx; mov rax, [rax]; "
    body += "tick: mov rcx, [rbp - 8]; inc byte ptr [rcx]"
    tick = unoptimised(body, memory={FRAME - 8: Q}, rdx=P)
    assert tick.charged == P and Q not in tick.addresses


def test_one_stale_slot_does_not_spoil_the_others():
    body = "mov rax, [rbp - 8]; mov rax, [rax]; mov rdx, [rbp - 16]; shr rdx, 8; tick: nop"
    assert unoptimised(body, memory={FRAME - 8: P, FRAME - 16: 0x500}, rdx=4).charged == P


def test_rbp_is_a_plain_register_without_a_frame_pointer():
    assert not x86("inc dword ptr [rbp]; tick: nop", rbp=FRAME).accesses[0]["own_frame"]


def test_flags_choose_between_predecessors():
    body = "mov eax, [rsi]; cmp eax, 1; je tick; mov [rdi], eax; tick: nop"
    assert x86(body, flags=0, rax=2, rdi=P, rsi=Q).charged == P
    assert x86(body, flags=ZERO_FLAG, rax=1, rdi=P, rsi=Q).charged == Q


def test_a_loop_head_looks_back_over_the_back_edge():
    body = f"xor ecx, ecx; tick: {FILLER}; mov [rdi + rcx*8], eax; inc rcx; jne tick"
    assert x86(body, flags=0, rcx=3, rdi=P).charged == P + 16
    assert P - 8 not in x86(body, flags=0, rcx=0, rdi=P).addresses


def test_a_loop_head_that_may_be_the_first_round_keeps_only_steady_addresses():
    body = f"nop; tick: {FILLER}; inc dword ptr [rsi]; mov [rdi], eax; add rdi, 8; jne tick"
    assert x86(body, flags=0, rdi=P, rsi=Q).addresses == [Q]


def test_an_address_that_each_round_computes_alike_is_steady():
    body = "idiv r8; jmp tick; again: lea rax, [rbx + rdx]; lock xadd [rax], rcx; "
    body += "tick: cmp qword ptr [rsi], 0; jne again"
    assert x86(body, rsi=Q, rbx=P, rdx=128, rax=P + 128).charged == P + 128
    assert P + 128 not in x86(body, rsi=Q, rbx=P, rdx=128, rax=7).addresses


def test_a_rotated_loop_is_charged_to_its_body():
    body = "jmp tick; 1: lock inc dword ptr [rdi]; tick: movzx eax, byte ptr [rsi]; "
    assert x86(body + "test al, al; je 1b", rdi=P, rsi=Q, rax=0).charged == P


def test_a_branch_within_a_loop_is_not_guessed():
    body = f"1: {FILLER}; cmp eax, ecx; jp 2f; mov [rdi], eax; 2: inc edx; tick: {FILLER}; jmp 1b"
    assert P not in x86(body, rdi=P).addresses


def test_a_backward_jump_is_not_always_a_loop():
    body = f"nop; tick: {FILLER}; ret; mov [rdi], eax; jmp tick"
    assert P not in x86(body, rdi=P).addresses


def test_the_walk_stops_at_a_case_label():
    body = f"jmp rax; mov [rdi], ecx; tick: {FILLER}"
    assert x86(body, rax="tick", rdi=P).addresses == []
    body = f"jmp rax; mov [rdi], ecx; mov eax, 1; tick: {FILLER}"
    assert x86(body, rax=1, rdi=P).addresses == []


@pytest.mark.parametrize("fence", ["mfence", "lock add dword ptr [rsp - 64], 0"])
def test_a_fence_is_charged_to_the_store_before_it(fence):
    body = f"mov [rdi], eax; mov ecx, [rsi]; {fence}; tick: nop"
    assert x86(body, rdi=P, rsi=Q).charged == P


def test_a_string_instruction_is_charged_while_it_runs():
    body = "mov [rdi], eax; tick: rep stosb"
    assert x86(body, rdi=P + 100, rcx=5).addresses[0] == P + 100
    assert P + 100 not in x86(body, rdi=P + 100, rcx=0).addresses


def test_thread_locals_need_the_thread_pointer():
    body = "inc qword ptr fs:[-8]; tick: nop"
    assert x86(body).lost
    assert x86(body, thread_pointer=P).charged == P - 8
    body = "fn_main: mrs x0, tpidr_el0; ldr x0, [x0, #16]; tick: ret"
    assert Tick(ARM64, body).lost
    assert Tick(ARM64, body, thread_pointer=P).charged == P + 16


@pytest.mark.parametrize("call", ["fn_add", "rbx", "[rax + 8]"])
def test_a_tick_after_a_return_looks_into_the_callee(call):
    source = f"fn_add: lock inc qword ptr [rdi]; ret; fn_main: call {call}; tick: {FILLER}"
    assert Tick(X86, source, {VTABLE + 8: "fn_add"}, rdi=P, rax=VTABLE, rbx="fn_add").charged == P


@pytest.mark.parametrize("left_behind, charged", [("tick", P), ("back", None)])
def test_an_inlined_copy_is_told_from_its_call_by_the_last_return_address(left_behind, charged):
    source = (f"fn_main: test rsi, rsi; jz slow; lock inc qword ptr [rdi]; tick: {FILLER}; ret; "
              "slow: call rbx; back: jmp tick")
    tick = Tick(X86, source, {STACK - 8: left_behind}, rdi=P, rsi=1)
    assert (tick.charged, tick.lost) == (charged, charged is None)


def test_a_tick_that_may_follow_a_locked_instruction_is_lost_and_not_passed_on():
    body = "cmp qword ptr [rdx], 0; jne tick; lock inc qword ptr [rdi]; tick: mov eax, [rsi]"
    tick = x86(body, rdi=P, rsi=Q, rdx=Q + 64, flags=0)
    assert (tick.charged, tick.lost) == (None, True)


@pytest.mark.parametrize("rounds_left, last, charged", [(5, P + 128, P + 128), (5, Q, None),
                                                        (0, P + 128, None)])
def test_a_locked_instruction_before_a_loops_test_counts_if_it_comes_again(rounds_left, last,
                                                                           charged):
    body = "idiv r8; jmp tick; again: dec qword ptr [rsi]; mov rax, [rbx]; lock xadd [rax], rcx; "
    body += "tick: cmp qword ptr [rsi], 0; jne again"
    tick = x86(body, memory={FRAME: rounds_left, P: P + 128}, rsi=FRAME, rbx=P, rax=last)
    assert (tick.charged, tick.lost) == (charged, not charged)


def test_a_tick_on_entry_looks_into_the_caller_unless_a_thunk_came_between():
    source = f"fn_main: mov rax, [rdi]; call [rax]; back: ret; fn_f: tick: {FILLER}; fn_thunk: ret"
    assert P in Tick(X86, source, {STACK: "back", VTABLE: "tick"}, rdi=P, rax=VTABLE).addresses
    assert not Tick(X86, source, {STACK: "back", VTABLE: "fn_thunk"}, rdi=P, rax=VTABLE).addresses


def test_a_signed_return_address_leads_to_the_caller():
    source = "fn_main: str x1, [x0]; bl fn_f; back: ret; fn_f: tick: ret"
    back = Tick(ARM64, source).labels["back"]
    assert Tick(ARM64, source, x0=P, x30=back).charged == P
    source = "fn_f: str x1, [x0]; retaa; fn_main: bl fn_f; tick: nop"
    assert Tick(ARM64, source, x0=P, x30=0x35 << 48 | back + 4).charged == P


def test_only_a_tick_that_starts_a_block_is_charged_far_ahead():
    assert x86(f"tick: {FILLER}; mov [rdi], eax", rdi=P).charged == P
    assert x86(f"nop; tick: {FILLER}; mov [rdi], eax", rdi=P).charged is None


def test_a_spilled_argument_is_followed_ahead():
    body = "tick: push rbp; mov rbp, rsp; mov [rbp - 8], rdi; "
    body += "mov rax, [rbp - 8]; inc byte ptr [rax]"
    assert x86(body, memory={STACK - 16: Q}, rdi=P).charged == P


def test_code_without_a_function_start_is_found_by_voting():
    # The last bytes of the immediate also decode as a store through rsi.
    source = ".byte 0x48, 0xb8, 0x0f; .rept 30; add rcx, 77; .endr; "
    source += "mov [rdi], eax; mov r8d, 0x06890000; tick: nop"
    assert Tick(X86, source, rdi=P, r8=0x06890000).addresses == [P]


def test_the_vote_goes_on_through_data_before_the_code():
    source = ".fill 64, 1, 0x06; push rbp; mov eax, 1; lock xadd [rdi], rax; tick: nop"
    assert Tick(X86, source, rdi=P).charged == P


OUTLINED_ADD = """
fn_add: bti c; adr x16, have_lse; ldrb w16, [x16]; cbz w16, 1f
{before}ldadd x0, x0, [x1]
{inside}ret
1: mov x16, x0
2: ldxr x0, [x1]; add x17, x0, x16; stxr w15, x17, [x1]; cbnz w15, 2b; ret
fn_main: bl fn_add
{after}back: add x5, x5, #1; ret
have_lse: .word 1
"""


@pytest.mark.parametrize("place", ["before", "inside", "after"])
@pytest.mark.parametrize(
    "values", [{"x16": 1}, {"x16": 1, "x15": 0, "x0": 6, "x17": 7}], ids=["lse", "either"]
)
def test_outlined_atomics(place, values):
    source = OUTLINED_ADD.format(**{"before": "", "inside": "", "after": "", place: "tick: "})
    tick = Tick(ARM64, source, x1=P, x30="back", **values)
    assert tick.charged == P
    assert all(a["flags"] & LOCKED and a["flags"] & WRITE for a in tick.accesses if a["vaddr"] == P)


UNKNOWN, COPY, LOAD, CONSTANT, CALL, ENTRY = range(6)
NONE, RCX, RBX, RDI, RBP = 255, 2, 3, 5, 6


@pytest.mark.parametrize(
    "body, expected",
    [
        ("tick: nop", [ENTRY, NONE, NONE, 0, 0]),
        ("call fn_main; tick: nop", [CALL, NONE, NONE, 0, 0]),
        ("mov eax, 0x5000; tick: nop", [CONSTANT, NONE, NONE, 0, 0x5000]),
        ("mov rax, [rbp - 8]; tick: nop", [LOAD, RBP, NONE, 0, -8]),
        ("lea rax, [rdi + rcx*4 + 8]; tick: add rax, 64; jne tick", [COPY, RDI, RCX, 4, 8]),
        ("mov rax, rdi; sub rax, 16; tick: nop", [COPY, 0, NONE, 0, -16]),
        ("mov rax, rdi; je tick; mov rax, rsi; tick: nop", [UNKNOWN, NONE, NONE, 0, 0]),
        ("je tick; mov rax, rsi; tick: nop", [UNKNOWN, NONE, NONE, 0, 0]),
    ],
)
def test_the_origin_of_a_register(body, expected):
    assert x86(body).answer["origin"] == expected


def test_where_a_result_is_stored():
    tick = x86("call fn_main; tick: test rax, rax; je 1f; mov rdx, rax; mov [rbx + 8], rdx; 1: nop")
    assert tick.answer["result_store"] == [LOAD, RBX, NONE, 0, 8]
    assert x86("tick: mov eax, 1; mov [rbx], rax").answer["result_store"][0] == UNKNOWN
    assert x86("tick: inc byte ptr [rdi + rcx + 1]").answer["operand"] == [COPY, RDI, RCX, 1, 1]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_address_is_wrong_in_compiled_code(tmp_path, compiler, level):
    source = ROOT / "tests" / "programs" / "stepped.c"
    program = build(source, tmp_path, compiler=compiler, flags=[level])
    counts = json.loads(tool("check_inference", 20_000, program))
    assert counts["wrong_addresses"] == counts["wrong_effects"] == counts["wrong_charges"] == 0
    assert counts["recovered"] > 0.8 * counts["ticks_after_an_access"] > 1000
