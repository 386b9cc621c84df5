"""Puts c2c, the test programs and their shared libraries into a root file system for a guest."""
import functools
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import BUILD, ROOT, WORKLOADS

PROGRAMS = ROOT / "tests" / "programs"
# Emulation is far slower than this, but the recorder needs a second of it to settle down.
SLOWDOWN = 4


@dataclass(frozen=True)
class Architecture:
    name: str  # Debian's
    triplet: str
    build: Path
    qemu: tuple
    console: str

    @property
    def folder(self):
        return BUILD / "guest" / self.name


X86 = Architecture(
    "amd64", "x86_64-linux-gnu", BUILD, ("qemu-system-x86_64", "-cpu", "max"), "ttyS0"
)
ARM64 = Architecture(
    "arm64",
    "aarch64-linux-gnu",
    BUILD / "arm64",
    ("qemu-system-aarch64", "-M", "virt", "-cpu", "neoverse-n1"),
    "ttyAMA0",
)


@functools.cache
def find_library(arch, name):
    for folder in (arch.folder / "sysroot").glob(f"**/lib/{arch.triplet}"):
        if (folder / name).exists():
            return folder / name
    command = [f"{arch.triplet}-gcc", f"-print-file-name={name}"]
    return Path(subprocess.check_output(command, text=True).strip())


class Image:
    def __init__(self, arch, folder):
        self.arch = arch
        self.root = folder / "root"
        for name in ["bin", "dev", "etc", "lib", "mnt", "proc", "sys", "tmp"]:
            (self.root / name).mkdir(parents=True)
        (self.root / "etc" / "passwd").write_text("user:x:1000:1000::/tmp:/bin/sh\n")
        (self.root / "etc" / "group").write_text("user:x:1000:\n")
        self.add(ROOT / "tests" / "guest" / "init", "/init")
        self.add(arch.folder / "boot" / "busybox", "/bin/busybox")
        self.add_program(arch.build / "c2c")
        shutil.copytree("/usr/lib/locale/C.utf8", self.root / "usr/lib/locale/C.utf8")
        # Loaded at run time, to unwind.
        self.add_library("libgcc_s.so.1")

    def add(self, source, path):
        target = self.root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)

    def add_library(self, name):
        if not (self.root / "lib" / name).exists():
            self.add_program(find_library(self.arch, name), f"/lib/{name}")

    def add_program(self, program, path=None):
        self.add(program, path or f"/bin/{program.name}")
        headers = subprocess.check_output(["readelf", "-Wld", program], text=True)
        for name in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
            self.add_library(name)
        for loader in re.findall(r"interpreter: (.*)\]", headers):
            self.add(find_library(self.arch, Path(loader).name), loader)

    def compile(self, source, fixed=False, flags=(), name=None):
        compiler = self.arch.triplet + ("-g++" if source.suffix == ".cpp" else "-gcc")
        flags = [f"-DSLOWDOWN={SLOWDOWN}", *flags]
        program = harness.build(source, self.root.parent, fixed, compiler, flags)
        self.add_program(program, name and f"/bin/{name}")

    def pack(self):
        self.compile(PROGRAMS / "hold_perf_event.c")
        archive = self.root.parent / "root.cpio"
        names = "\n".join(str(path.relative_to(self.root)) for path in sorted(self.root.rglob("*")))
        command = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive]
        subprocess.run(command, input=names, text=True, cwd=self.root, check=True)
        return archive


def workload(name):
    [source] = WORKLOADS.glob(f"{name}.*")
    return source
