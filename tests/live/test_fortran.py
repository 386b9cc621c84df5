"""Fortran programs are reported in their own names and indices, with Fortran's advice."""
import re
import shutil
import subprocess

import pytest
from harness import c2c, report
from rivals import needs_two_cpus, write

pytestmark = [needs_two_cpus, pytest.mark.skipif(not shutil.which("gfortran"),
                                                 reason="gfortran is not installed")]

PROGRAM = """module shared
  implicit none
  type :: slot
    integer :: done, more
  end type
  type :: grid
    integer, allocatable :: cells(:,:)
  end type
  {module}
end module

program race
  use shared
  use omp_lib
  implicit none
  integer :: me, i
  real(8) :: start
  {declarations}
  {setup}
  start = omp_get_wtime()
  !$omp parallel private(me, i) num_threads(2)
  me = omp_get_thread_num()
  do while (omp_get_wtime() < start + 0.4)
    do i = 1, 10000
      if (me == 0) then
        !$omp atomic
        {0} = {0} + 1
      else
        !$omp atomic
        {1} = {1} + 1
      end if
    end do
  end do
  !$omp end parallel
  print *, {0}
end program
"""

# The program's parts, the two elements, and the name, type and paths that they must get.
CASES = {
    "module array": ({"module": "integer :: hits(-1:2, 3)"}, ["hits(-1,2)", "hits(0,2)"],
                     "shared::hits", "integer(kind=4) (-1:2,3)", ["(-1,2)", "(0,2)"]),
    "derived type": ({"module": "type(slot) :: slots(2)"}, ["slots(1)%more", "slots(2)%done"],
                     "shared::slots", "type(slot) (2)", ["(1)%more", "(2)%done"]),
    "common block": ({"declarations": "integer :: left, right(3)\n common /sides/ left, right"},
                     ["left", "right(2)"], "/sides/", "COMMON block", ["left", "right(2)"]),
    "allocatable": ({"module": "integer, allocatable :: sums(:)", "setup": "allocate(sums(0:7))"},
                    ["sums(0)", "sums(1)"], "shared::sums", "integer(kind=4) (0:7)",
                    ["(0)", "(1)"]),
    "polymorphic": ({"module": "class(slot), allocatable :: slots(:)",
                     "setup": "allocate(slots(4))"}, ["slots(1)%done", "slots(2)%done"],
                    "shared::slots", "type(slot) (4)", ["(1)%done", "(2)%done"]),
    "component": ({"module": "type(grid) :: g", "setup": "allocate(g%cells(4, 5:9))"},
                  ["g%cells(1,6)", "g%cells(2,6)"], "grid%cells", "integer(kind=4) (4,5:9)",
                  ["(1,6)", "(2,6)"]),
}


def record(parts, elements, *flags):
    write("a.f90", PROGRAM.format(*elements, **{"module": "", "declarations": "", "setup": ""}
                                  | parts))
    subprocess.run(["gfortran", "-O2", "-g", "-fopenmp", *flags, "a.f90", "-o", "app"], check=True)
    c2c("record", "-N", "./app")
    return report()["findings"][0]


@pytest.mark.parametrize("case", CASES)
def test_names_and_indices_are_those_of_the_source(case):
    parts, elements, *expected = CASES[case]
    finding = record(parts, elements)
    found = finding["objects"][0]
    assert finding["verdict"] == "false-sharing"
    assert [found["name"], found["type"], [field["path"] for field in found["fields"]]] == expected
    text = c2c("report", "--stdio").stdout
    assert "private copy" in " ".join(text.split()) and not re.search(r"lignas|attribute", text)


def test_without_its_descriptor_an_array_gets_no_index():
    parts, elements, name, *_ = CASES["allocatable"]
    found = record(parts, elements, "-static-libgfortran")["objects"][0]
    assert (found["name"], found["type"]) == (name, "integer(kind=4) (:)")
    assert [(field["path"], field["offset"]) for field in found["fields"]] == [
        ("(?)", 0), ("(?)", 4)]
