"""Builds every_object.c, and makes up recordings of it."""
from pathlib import Path

from harness import ROOT, build, tool

SOURCE = ROOT / "tests" / "programs" / "every_object.c"
# In the order of enum layout_object.
OBJECTS = ["data", "bss", "deep bss", "library data", "deep library bss", "heap", "stack", "tls",
           "anonymous map", "shared map", "file map"]


def make(*flags, folder=".", source=SOURCE):
    """Returns the program and its library."""
    folder = Path(folder).resolve()
    library = build(source, folder, flags=["-DLIBRARY", "-shared", "-fPIC",
                                           "-Wl,-soname,libobjects.so", *flags])
    library = library.rename(folder / "libobjects.so")
    return build(source, folder, flags=[library, "-Wl,-rpath,$ORIGIN", *flags]), library


def synthesise(program, engine="timer", path="perf.data", command=None):
    """Returns the address of each object, all of which are falsely shared."""
    words = tool("synth_objects", program, path, engine, *filter(None, [command])).split()
    return dict(zip(OBJECTS, map(int, words)))
