"""Each kind of patch applies, compiles without a warning, and parts the threads."""
import os
import textwrap
import time
from pathlib import Path

import pytest
from harness import c2c, report
from rivals import (APART, ON_ONE_LINE, PAIR, PAIR_PROGRAM, PAIR_STEP, TOGETHER, build_line, c_text,
                    fix, needs_two_cpus, rust_text, score, shell, write)

pytestmark = needs_two_cpus

SLOT = "struct slot {\n\tlong done;\n};\n"
HEAP_STEP = "bump(who ? &pair->right : &pair->left)"
CXX = "#include <atomic>\n#include <new>\n#include <vector>\n"
CXX11, C99 = "g++ -std=c++11", "gcc -std=c99 -pedantic"

OPENMP = """#include <omp.h>
#include "rivals.h"

static long sums[4096] __attribute__((aligned(64)));
static int owners[2];

int main(void)
{
\tdo {
#pragma omp parallel for schedule(static, 1) num_threads(2)
\t\tfor (int i = 0; i < 4096; i++) {
\t\t\tfor (int round = 0; round < 100; round++)
\t\t\t\tbump(&sums[i]);
\t\t\tif (i < 2)
\t\t\t\towners[i] = omp_get_thread_num();
\t\t}
\t} while (getenv("C2C_PRELOAD_CHANNEL") && cpu_time_ms() < 2 * RACE_MS);
\tprintf("score %d\\n", owners[0] == owners[1] ? SCORE_APART : SCORE_TOGETHER);
}
"""

# The file, its text, the compiler if it is not the usual one, and what the patch must add.
PATCHED = {
    "member": ("a.c", PAIR_PROGRAM, None, ["\t_Alignas(128) long right;"]),
    "c99": ("a.c", PAIR_PROGRAM, C99, ["\t__attribute__((aligned(128))) long right;"]),
    "clang": ("a.c", PAIR_PROGRAM, "clang", ["long right;"]),
    "one declaration": (
        "a.c", c_text(f"struct pair {{ long left, right; }} pair {ON_ONE_LINE};", PAIR_STEP), None,
        ["left, right __attribute__((aligned(128)));"]),
    "every allocation": (
        "a.c", c_text(PAIR + "static struct pair *pair, *volatile spare;", HEAP_STEP,
                      "pair = malloc(sizeof(*pair));\n\tspare = calloc(3, sizeof(struct pair));",
                      "CHECK((uintptr_t)spare % _Alignof(struct pair) == 0 && !spare[2].right);"),
        None, ["aligned_alloc(128, sizeof(*pair))", "calloc_aligned(3,", "#include <string.h>"]),
    "realloc": (
        "a.c", c_text(PAIR + "static struct pair *pair;", HEAP_STEP,
                      "pair = realloc(pair, sizeof(*pair));"),
        None, ["char pad_before_right[128];"]),
    "array of pointers": (
        "a.c", c_text(PAIR + f"struct pair pair {ON_ONE_LINE}, *more[2];", PAIR_STEP,
                      "more[1] = malloc(sizeof *more[1]);"),
        None, ["aligned_alloc(128, sizeof *more[1])"]),
    "a size that goes elsewhere": (
        "a.c", c_text(PAIR + f"struct pair pair {ON_ONE_LINE};\nvoid *items;", PAIR_STEP,
                      "size_t bytes = 4 * sizeof(struct pair);\n\titems = malloc(bytes);"),
        None, ["char pad_before_right[128];"]),
    "values in a macro": (
        "a.c", c_text("""
            #define DEFAULTS { 0, 0, 30, 0 }
            struct pair {
                long left;
                long right;
                long also_left;
                long also_right;
            } pair __attribute__((aligned(32))) = DEFAULTS;""",
                      f"(bump(who ? &pair.also_right : &pair.also_left), {PAIR_STEP})",
                      "CHECK(pair.also_left == 30);"), None, ["_Alignas(128) long right"]),
    "size of one element": (
        "a.c", c_text(f"#include <string.h>\nlong sums[2] {ON_ONE_LINE}, copy;",
                      "bump(&sums[who])", "",
                      "memcpy(&copy, &sums[sizeof(sums) / sizeof(sums[0]) - 1], sizeof(sums[1]));"),
        None, ["sizeof(sums) / sizeof(sums[0]) - 1][0], sizeof(sums[1][0]))"]),
    "values by position": (
        "a.c", c_text(PAIR + "static struct pair *pair, first = { 1, 2 };", HEAP_STEP,
                      "pair = realloc(pair, sizeof(*pair));\n\t*pair = first;",
                      "CHECK(first.right == 2);"), None, ["long long : 64"]),
    "slots": (
        "a.c", c_text(SLOT + f"struct slot slots[2] {ON_ONE_LINE};", "bump(&slots[who].done)"),
        None, ["\t_Alignas(128) long done;"]),
    "numbers": ("a.c", c_text(f"long sums[2] {ON_ONE_LINE};", "bump(&sums[who])"), None,
                ["long sums[2][16]", "&sums[who][0]"]),
    "numbers on the heap": (
        "a.c", c_text("static long *sums;", "bump(&sums[who])", "sums = calloc(2, sizeof(long));",
                      "free(sums);"), None, ["calloc(2 * 16, sizeof(long))", "sums[who * 16]"]),
    "openmp": ("a.c", OPENMP, "gcc -fopenmp", ["schedule(static)"]),
    "static member": (
        "a.cpp", c_text("struct Meter {\n\tstatic long sums[2];\n};\n"
                        f"long Meter::sums[2] {ON_ONE_LINE};",
                        "bump(&Meter::sums[who])"), None,
        ["static long sums[2][16];", "long Meter::sums[2][16]", "&Meter::sums[who][0]"]),
    "locks on the heap": (
        "a.c", c_text("""
            static pthread_mutex_t *locks;

            static void *take_every_other(int who)
            {
                for (int i = who; i < 12; i += 2)
                    pthread_mutex_lock(&locks[i]), pthread_mutex_unlock(&locks[i]);
                return &locks[who].__size[who ? 0 : sizeof(pthread_mutex_t) - 1];
            }""", "take_every_other(who)", "locks = calloc(12, sizeof(pthread_mutex_t));"),
        None, ["calloc(12 * 4,", "&locks[i * 4]"]),
    "only base classes": (
        "a.cpp", c_text("""
            struct Left {
                long left;
            };
            struct Right {
                long right;
            };
            struct alignas(16) Pair : Left, Right {};
            static Pair pair;""", PAIR_STEP), None, ["struct alignas(128) Right"]),
    "storage in a template": (
        "a.cpp", c_text("""
            struct Slot {
                __attribute__((noinline)) void *take() { return bump(&done); }
                long done;
            };
            template <class T> struct Two {
                T &at(int index) { return reinterpret_cast<T *>(bytes)[index]; }
                alignas(16) unsigned char bytes[2 * sizeof(T)];
            };
            static Two<Slot> slots;""", "slots.at(who).take()"), None, ["pad_at_end[128]"]),
    "vector": (
        "a.cpp", c_text(CXX + "static std::vector<std::atomic<long>> sums(2);",
                        "(sums[who]++, &sums[who])"), None, ["CachePadded<std::atomic<long>>"]),
    "new": (
        "a.cpp", c_text(PAIR + "static struct pair *pair;", HEAP_STEP, "pair = new struct pair();"),
        None, ["\talignas(128) long right;"]),
    "new under clang": (
        "a.cpp", c_text(PAIR.replace("pair", "alignas(64) pair") + "static struct pair *pair;",
                        HEAP_STEP, "pair = new struct pair();"),
        "clang++ -std=c++17", ["\talignas(128) long right;"]),
    "new before C++17": (
        "a.cpp", c_text(PAIR + "static struct pair *pair;", HEAP_STEP, "pair = new struct pair();"),
        CXX11, ["long long : 64"]),
    "class allocator": (
        "a.cpp", c_text("""
            struct Pair {
                static void *operator new(size_t size) { return calloc(1, size); }
                Pair() : left(0), right(0) {}
                long left;
                long right;
            };
            static Pair *pair;""", HEAP_STEP, "pair = new Pair;"), None, ["pad_before_right[128]"]),
    "placement new": (
        "a.cpp", c_text(CXX + textwrap.dedent("""
            struct Slot {
                __attribute__((noinline)) void *take() { return bump(&done); }
                long done;
            };
            alignas(16) static uint64_t storage[2 * sizeof(Slot) / sizeof(uint64_t)];
            static Slot *volatile slots;"""), "slots[who].take()",
                        "slots = new (storage) Slot[2]();"),
        None, ["struct alignas(128) Slot", "alignas(128) static uint64_t storage"]),
    "rust fields": ("a.rs", rust_text("""
        #[repr(align(8))]
        struct Pair {
            left: AtomicU32,
            right: AtomicU32,
        }

        static PAIR: Pair = Pair { left: AtomicU32::new(0), right: AtomicU32::new(0) };

        fn main() {
            assert_eq!(format!("{:?}", PAIR.left), "0");
            race(&|who| if who == 0 { bump(&PAIR.left) } else { bump(&PAIR.right) });
        }"""), None, ["CachePadded<AtomicU32>", "CachePadded(AtomicU32::new(0))"]),
    "rust inline module": ("a.rs", rust_text("""
        mod ids {
            use std::sync::atomic::AtomicU32;

            pub static NEXT: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(0)];
        }

        fn main() {
            race(&|who| bump(&ids::NEXT[who]));
        }"""), None, ["[super::CachePadded<AtomicU32>; 2]"]),
    **{f"rust vector {case}": ("a.rs", rust_text(f"""
        struct Sums {{
            all: Vec<AtomicU32>,
        }}

        fn main() {{
            {making}
            race(&|who| bump(&sums.all[who]));
        }}"""), None, ["all: Vec<CachePadded<AtomicU32>>"]) for case, making in {
        "from a variable": "let all = (0..2).map(|_| AtomicU32::new(0)).collect();\n"
                           "            let sums = Sums { all };",
        "in a literal": "let sums = Sums { all: (0..2).map(|_| AtomicU32::new(0)).collect() };",
    }.items()},
    "rust slots": ("a.rs", rust_text("""
        struct Slot {
            done: AtomicU32,
        }

        static SLOTS: [Slot; 2] =
            [Slot { done: AtomicU32::new(0) }, Slot { done: AtomicU32::new(0) }];

        fn main() {
            race(&|who| bump(&SLOTS[who].done));
        }"""), None, ["#[repr(align(128))]"]),
}

# The text of a.c, and the reason that is given for having no patch.
REFUSED = {
    "assertion": (PAIR_PROGRAM + '_Static_assert(sizeof(struct pair) == 16, "ABI");\n',
                  "assertion limits the size"),
    "file format": (
        PAIR_PROGRAM + "void save(FILE *f) { fwrite(&pair, sizeof(struct pair), 1, f); }\n",
        "its layout is a format"),
    "saved variable": (PAIR_PROGRAM + "void save(FILE *f) { fwrite(&pair, sizeof(pair), 1, f); }\n",
                       "its layout is a format"),
    "pragma pack": (PAIR_PROGRAM.replace(PAIR, f"#pragma pack(push, 8)\n{PAIR}#pragma pack(pop)\n"),
                    "this type is packed"),
    **{f"element {case}": (c_text(f"long sums[2] {ON_ONE_LINE};\n{code}", "bump(&sums[who])"),
                           "may be used to reach the others") for case, code in {
        "in a variable": "long last(int i) { long *mine = &sums[i]; return *(mine + 1); }",
        "in a parameter": "long add(const long *all) { return all[0] + all[1]; }\n"
                          "long total(void) { return add(&sums[0]); }",
        "in a thread": "void *run(void *arg) { long *at = (long *)arg; return ++at; }\n"
                       "int start(pthread_t *t, int i)\n"
                       "{ return pthread_create(t, NULL, run, &sums[i]); }",
        "in a library": "size_t save(FILE *f) { return fwrite(&sums[0], 8, 2, f); }",
    }.items()},
    "counted by hand": (
        c_text(PAIR + "static struct pair *pair;", HEAP_STEP, "pair = calloc(1, 16);"),
        "does not come from sizeof"),
    "macro": (c_text("#define SIDES(a, b) long a; long b\nstruct pair { SIDES(left, right); };\n"
                     f"struct pair pair {ON_ONE_LINE};", PAIR_STEP), "a macro may declare it"),
}


def record(name, text, compiler=None):
    write(name, text)
    shell(build_line(name, compiler))
    assert c2c("record", "-N", "./app").stdout == TOGETHER


def added_lines(patch):
    return "".join(line[1:] for line in patch.splitlines(True) if line.startswith("+"))


def assert_refused(reason):
    result = fix()
    assert (result["outcome"], result["patch"]) == ("no-fix", None)
    assert result["changes"][0]["fate"] == "advice-only"
    assert reason in result["changes"][0]["reason"]
    assert reason in " ".join(c2c("report", "--stdio").stdout.split())


@pytest.mark.parametrize("case", PATCHED)
def test_the_patch_parts_the_threads(case):
    name, text, compiler, additions = PATCHED[case]
    record(name, text, compiler)
    result = fix()
    assert (result["outcome"], result["speedup"]) == ("unmeasured", None), result
    assert [part for part in additions if part not in added_lines(result["patch"])] == [], result
    shell("patch -p1", input=result["patch"], text=True)
    shell(build_line(name, compiler))
    assert score() == APART


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_changed_mechanically_gets_advice_and_the_reason(case):
    text, reason = REFUSED[case]
    record("a.c", text)
    assert_refused(reason)


def test_numbers_in_a_vector_are_not_wrapped_if_an_iterator_would_give_the_wrapper():
    record("a.cpp", c_text(CXX + "static std::vector<long> sums(2);", "bump(&sums[who])", "",
                           'fprintf(stderr, "%ld", *sums.begin());'))
    assert_refused("with the type that it has now")


@pytest.mark.parametrize("first", ["&sums.at(0)", "&sums.front()", "&(sums[0])",
                                   "std::addressof(sums[0])"])
def test_a_vector_is_not_spread_if_a_pointer_to_one_element_reaches_the_next(first):
    record("a.cpp", c_text(CXX + "static std::vector<long> sums(2);", "bump(&sums[who])", "",
                           f'long *all = {first};\n\tfprintf(stderr, "%ld", all[1]);'))
    assert_refused("may be used to reach the others")


def test_somebody_elses_library_is_never_patched():
    write("third_party/pair.h", PAIR)
    record("a.c", c_text(f'#include "third_party/pair.h"\nstruct pair pair {ON_ONE_LINE};',
                         PAIR_STEP))
    assert_refused("somebody else's library")


def test_source_that_changed_since_the_build_is_not_patched():
    record("a.c", PAIR_PROGRAM)
    write("a.c", "/* A new first line. */\n" + PAIR_PROGRAM)
    os.utime("a.c", (time.time() + 5,) * 2)
    assert_refused("has changed since")


@pytest.mark.parametrize("tool", ["git apply", "patch -p1 --binary"])
def test_the_printed_output_applies_to_a_file_as_windows_saves_it(tool, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    text = "\ufeff" + PAIR_PROGRAM.replace("\t", "  ").replace("\n", "\r\n").rstrip()
    name = "my src/the pair.c"
    shell("git init -q")
    record(name, text)
    printed = c2c("fix", "-i", "../perf.data", cwd="my src", text=False).stdout
    shell(tool, input=printed)
    patched = text.replace("long right", "_Alignas(128) long right")
    assert Path(name).read_bytes().decode() == patched


def test_the_report_gives_byte_ranges_the_growth_of_the_array_and_the_next_command():
    text = c_text(SLOT + f"struct slot slots[8] {ON_ONE_LINE};", "bump(&slots[who].done)")
    record("a.c", text)
    advice = report()["findings"][0]["advice"][0]
    assert (advice["size_before"], advice["size_after"], advice["count"]) == (8, 128, 8)
    assert advice["replacements"] == [{"file": str(Path("a.c").resolve()), "length": 0,
                                       "offset": text.index("long done"), "expected": "",
                                       "text": "_Alignas(128) "}]
    printed = c2c("report", "--stdio").stdout
    assert "the 8 of them grow from 64 to 1,024" in " ".join(printed.split())
    assert printed.split("\n")[-2].strip() == "c2c fix --build make -- ./app"
    c2c("report", "--html", "page.html")
    assert "+    _Alignas(128) long done;" in Path("page.html").read_text()


def test_a_field_is_not_moved_onto_another_busy_line():
    record("a.c", c_text("""
        struct ring {
            long size;
            long head;
            long tail;
        } ring __attribute__((aligned(32))) = { .size = 1 };""",
                         "(long *)bump(who ? &ring.head : &ring.tail) + "
                         "(__atomic_load_n(&ring.size, __ATOMIC_RELAXED) - 1)",
                         finish='CHECK(labs(&ring.size - &ring.head) >= 8 || !getenv("PATCHED"));'))
    shell("patch -p1", input=fix()["patch"], text=True)
    shell(build_line("a.c"))
    assert shell("PATCHED=1 ./app", text=True) == APART


# Their names say nothing, or mislead.
USES = {
    "borrow-reference": "(__atomic_fetch_add(&lock, 1, 5), __atomic_fetch_sub(&lock, 1, 5))",
    "shard-counter": "__atomic_fetch_add(&lock, 1, 5)",
    "split-lock": "({ while (__atomic_exchange_n(&refs, 1, 2)); __atomic_store_n(&refs, 0, 3); })",
}


@pytest.mark.parametrize("kind", USES)
def test_a_shared_word_is_known_by_how_it_is_used(kind):
    record("a.c", c_text("long lock, refs;", f"((void)who, {USES[kind]}, &lock)"))
    assert [advice["kind"] for advice in report()["findings"][0]["advice"]] == [kind]


def test_locks_in_an_array_are_padded_and_not_made_local():
    take = "while (__atomic_exchange_n(&gates[who], 1, 2)); __atomic_store_n(&gates[who], 0, 3);"
    record("a.c", c_text(f"long gates[2] {ON_ONE_LINE};", f"({{ {take} &gates[who]; }})"))
    advice = report()["findings"][0]["advice"][0]
    assert advice["kind"] == "pad-element" and "local variable" not in advice["text"]


def test_constants_are_kept_from_all_writes_where_threads_read_each_others_members():
    record("a.c", c_text("""
        struct ring {
            long size;
            long tail;
            long head;
        } ring __attribute__((aligned(32))) = { .size = 1 };

        static void *consume(void)
        {
            for (int i = 0; i < 4; i++)
                __atomic_fetch_add(&ring.tail, __atomic_load_n(&ring.size, 0), 0);
            return __atomic_load_n(&ring.head, __ATOMIC_RELAXED) ? &ring.tail : bump(&ring.tail);
        }""", "who ? bump(&ring.head) : consume()",
                         finish='CHECK(labs(&ring.size - &ring.tail) >= 8 || !getenv("PATCHED"));'))
    shell("patch -p1", input=fix()["patch"], text=True)
    shell(build_line("a.c"))
    assert shell("PATCHED=1 ./app", text=True) == APART


def test_the_neighbour_of_a_struct_that_is_aligned_anyway_is_left_alone():
    record("a.c", c_text(PAIR + "struct pair pair __attribute__((aligned(64))) = { .left = 1 };\n"
                         "volatile long limit = 1;", f"(long *){PAIR_STEP} + (limit - 1)"),
           "gcc -fno-toplevel-reorder")
    finding, = report()["findings"]
    assert {each["name"] for each in finding["objects"]} == {"pair", "limit"}
    assert [advice["kind"] for advice in finding["advice"]] == ["align-field"]
