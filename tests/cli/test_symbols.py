"""Names come from the recorded build, wherever it is kept, and from no other."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, build

SOURCE = ROOT / "tests" / "programs" / "mapped.c"
ID = "ab" * 20
UNKNOWN = [["?"]] * 3


def line_of(marker):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                if marker in line)


NAMED = [["main", f"inner {SOURCE}:{line_of('inner line')}",
          f"main {SOURCE}:{line_of('outer line')}"], ["initialised"], ["zeroed"]]


def run(*words):
    return subprocess.check_output(words, text=True)


def make(*flags, compiler=None, build_id="0x" + ID):
    if compiler and not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    program = build(SOURCE, Path.cwd(), compiler=compiler,
                    flags=[*flags, f"-Wl,--build-id={build_id}"])
    return program, run(program)


def resolve(maps, **options):
    done = subprocess.run(
        [BUILD / "tests/tools/resolve", *(f"{key}={value}" for key, value in options.items())],
        input=maps, capture_output=True, text=True, check=True, timeout=60)
    resolve.stderr = done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-no-pie -gz", "-gsplit-dwarf",
                                   "-static", "-Wl,-z,noseparate-code"])
def test_symbols_lines_and_inlined_calls(compiler, flags):
    _, maps = make(*flags.split(), compiler=compiler)
    assert resolve(maps, id=ID) == NAMED


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_segments_that_share_a_page_of_the_file(linker):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"ld.{linker} is not installed")
    _, maps = make(f"-fuse-ld={linker}")
    assert resolve(maps, id=ID) == NAMED


@pytest.mark.parametrize("place", ["mapped.dbg", ".debug/mapped.dbg",
                                   f"root/usr/lib/debug/.build-id/ab/{ID[2:]}.debug"])
def test_separate_debug_file(place):
    program, maps = make()
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, place)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={place}", program)
    assert resolve(maps, id=ID, symfs="root") == NAMED
    if place.startswith("root"):
        program.unlink()
        assert resolve(maps, id=ID, symfs="root") == NAMED
    Path(place).unlink()
    assert resolve(maps, id=ID, symfs="root") == UNKNOWN


def test_cache_keeps_names_when_the_binary_is_overwritten_in_place():
    program, maps = make()
    resolve(maps, id=ID, cache=1)
    link = Path(f".debug/.build-id/ab/{ID[2:]}")
    assert os.readlink(link) == f"../..{program}/{ID}"
    program.write_bytes(Path(shutil.which("true")).read_bytes())
    assert resolve(maps, id=ID) == NAMED


@pytest.mark.parametrize("fate, cause", [("rebuilt", "another build"), ("deleted", "missing"),
                                         ("cut", "not a whole"), ("fifo", "missing")])
def test_another_file_gives_no_names_and_is_mentioned_once(fate, cause):
    program, maps = make()
    original = program.read_bytes()
    program.unlink()
    if fate == "rebuilt":
        make(build_id="0x" + "cd" * 20)
    elif fate == "cut":
        program.write_bytes(original[:len(original) // 2])
    elif fate == "fifo":
        os.mkfifo(program)
    assert resolve(maps, id=ID) == UNKNOWN
    assert resolve.stderr.count(str(program)) == 1 and cause in resolve.stderr

    copy = Path(f"root{program}")
    copy.parent.mkdir(parents=True)
    copy.write_bytes(original)
    assert resolve(maps, id=ID, symfs="root") == NAMED


def test_a_memory_file_is_not_a_missing_binary():
    assert resolve("0x1000\n1000-2000 r-xp 0 00:01 9 /memfd:code (deleted)\n") == [["?"]]
    assert resolve.stderr == ""


def test_a_function_goes_by_its_public_alias():
    _, maps = make("-Dmain=___main")
    assert resolve(maps, id=ID) == NAMED


def test_without_a_build_id_a_binary_must_be_older_than_the_recording():
    program, maps = make(build_id="none")
    Path("perf.data").touch()
    assert resolve(maps, recording="perf.data") == NAMED
    later = os.stat("perf.data").st_mtime + 5
    os.utime(program, (later, later))
    assert resolve(maps, recording="perf.data") == UNKNOWN


def test_without_a_build_id_another_systems_library_is_refused():
    _, maps = make()
    code = next(line for line in maps.splitlines() if "r-xp" in line and "/libc" in line).split()
    start, end = (int(word, 16) for word in code[0].split("-"))
    addresses = "".join(f"{address:#x}\n" for address in range(start, end, 65536))
    assert any(names != ["?"] for names in resolve(addresses + " ".join(code)))
    code[3:5] = ["7f:7f", "1"]
    assert all(names == ["?"] for names in resolve(addresses + " ".join(code)))


def test_debuginfod_is_asked_only_on_request(monkeypatch):
    if "libdebuginfod.so" not in run("/sbin/ldconfig", "-p"):
        pytest.skip("the debuginfod client library is not installed")
    program, maps = make()
    served = Path(f"server/buildid/{ID}").resolve()
    served.mkdir(parents=True)
    shutil.copy(program, served / "debuginfo")
    run("strip", program)
    monkeypatch.setenv("DEBUGINFOD_URLS", Path("server").resolve().as_uri())
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(Path("fetched").resolve()))
    assert resolve(maps, id=ID) == UNKNOWN
    assert resolve(maps, id=ID, debuginfod=1) == NAMED


def test_jit_names_are_demangled_made_safe_and_replaced_by_later_ones():
    Path("tmp").mkdir()
    Path("tmp/perf-4194305.map").write_text(
        "1000 10 old\n1000 10 _ZN4pool6Worker3runEi\n1010 10 _ZN3app4main17h0123456789abcdefE\n"
        "1020 10 _RNvCs1234_7mycrate3foo\n1030 10 a\x1bb\n")
    maps = "0x1001\n0x1010\n0x1020\n0x1030\n0x1040\n1000-2000 rwxp 0 00:00 0 //anon\n"
    assert resolve(maps, symfs=".") == [
        ["pool::Worker::run"], ["app::main"], ["mycrate::foo"], ["a?b"], ["?"]]


@pytest.mark.parametrize("moved", [False, True])
def test_kernel_symbols_follow_the_kernel_but_modules_do_not(moved):
    Path("kallsyms").write_text(
        "ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81001000 T _etext\n"
        "ffffffff82000000 D jiffies\nffffffff82000040 B _end\n"
        "ffffffffc0000000 t translate\t[nf_nat]\n")
    text = 0xffffffff91000000 if moved else 0xffffffff81000000
    maps = (f"{text + 0x110:#x}\n{text + 0x1000000:#x}\n0xffffffffc0000010\n"
            f"kernel {text:x} 1000 [kernel.kallsyms]_text\n"
            "kernel ffffffffc0000000 1000 /lib/modules/nf-nat.ko.xz\n")
    assert resolve(maps, kallsyms="kallsyms") == [
        ["schedule"], ["jiffies"], ["?" if moved else "translate"]]
    assert resolve(maps) == UNKNOWN


@pytest.mark.parametrize("source, compiler, function", [
    ("mapped_lambda.cpp", "g++", "pool::Worker::run"),
    ("mapped_lambda.cpp", "clang++", "pool::Worker::run"),
    ("mapped_closure.rs", "rustc", "mapped_closure::run")])
def test_standard_library_frames_are_told_from_the_programs(source, compiler, function):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    program = build(SOURCE.with_name(source), Path.cwd(), compiler=compiler)
    [[symbol, closure, *library, outer]] = resolve(run(program))
    assert symbol == function and outer.startswith(f"{function} ")
    assert closure.startswith(f"{function}") and source in closure
    assert not closure.endswith("system") and not outer.endswith("system")
    assert library and all(frame.endswith(" system") for frame in library)


def test_dwz_file_must_be_of_the_same_build():
    if not shutil.which("dwz"):
        pytest.skip("dwz is not installed")
    program, maps = make("-gdwarf-4")
    shutil.copy(program, "twin")
    run("dwz", "-m", "common.debug", "-M", "common.debug", program, "twin")
    assert resolve(maps, id=ID) == NAMED
    shutil.copy("twin", "common.debug")
    assert resolve(maps, id=ID) == [["main"], ["initialised"], ["zeroed"]]
    assert "common.debug" in resolve.stderr
