"""Finds JDKs and Go: those on PATH, and further ones in the folders of C2C_JDKS and C2C_GOS."""
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest


def programs(name, variable):
    """The default one first. Each folder of the variable holds bin/NAME."""
    folders = filter(None, os.environ.get(variable, "").split(":"))
    found = [shutil.which(name), *(shutil.which(name, path=f"{f}/bin") for f in folders)]
    return [Path(path) for path in found if path]


@cache
def java_version(java):
    text = subprocess.run([java, "-version"], capture_output=True, text=True, check=True).stderr
    return int(re.search(r'version "(\d+)', text)[1])


@cache
def go_version(program):
    """The 19 of 1.19."""
    text = subprocess.check_output([program, "version"], text=True)
    return int(re.search(r"go1\.(\d+)", text)[1])


def java(version=None):
    """The launcher of a JDK of that version, or of any that c2c reads. Else skips."""
    wanted = [version] if version else range(17, 26)
    for program in programs("java", "C2C_JDKS"):
        if program.with_name("javac").exists() and java_version(program) in wanted:
            return program
    pytest.skip(f"no JDK {version or 'from 17 to 25'} is on PATH or in C2C_JDKS")


def go(at_least=0):
    """The first `go` whose minor version is at least that. Else skips."""
    for program in programs("go", "C2C_GOS"):
        if go_version(program) >= at_least:
            return program
    pytest.skip(f"no Go 1.{at_least} or later is on PATH or in C2C_GOS")
