"""The unit tests, and inference against single steps, on each architecture."""
import json

import pytest
from guest import Guest
from harness import ROOT
from image import ARM64, PROGRAMS, X86, Image

UNIT_TESTS = sorted(
    str(source.relative_to(ROOT).with_suffix("")) for source in ROOT.glob("tests/unit/**/*_test.c")
)
LEVELS = ["O0", "O2"]


@pytest.fixture(scope="module", params=[X86, ARM64], ids=lambda arch: arch.name)
def guest(request, tmp_path_factory):
    arch = request.param
    image = Image(arch, tmp_path_factory.mktemp("image"))
    for name in UNIT_TESTS:
        # Tests of the advice patch their own source, which must not be newer than they are.
        image.add(ROOT / f"{name}.c", f"{ROOT}/{name}.c")
        image.add_program(arch.build / name, f"/{name}")
    image.add_program(arch.build / "tests" / "tools" / "check_inference")
    for level in LEVELS:
        image.compile(PROGRAMS / "stepped.c", flags=[f"-{level}"], name=f"stepped_{level}")
    with Guest(image) as booted:
        yield booted


@pytest.mark.parametrize("name", UNIT_TESTS)
def test_unit(guest, name):
    guest.run(f"/{name}")


@pytest.mark.parametrize("level", LEVELS)
def test_no_address_is_wrong_in_compiled_code(guest, level):
    # On one CPU, a step does not have to wake another.
    done = guest.run(f"taskset 1 check_inference 5000 stepped_{level}")
    counts = json.loads(done.stdout)
    assert counts["wrong_addresses"] == counts["wrong_effects"] == 0, done.stderr
    assert counts["recovered"] > 0.7 * counts["ticks_after_an_access"] > 300
