"""Names with long template arguments, in every kind of table."""
import re
import subprocess
from pathlib import Path

import pytest
from harness import c2c, report, tool

PROGRAM = r"""
#include <map>
#include <string>
#include <vector>
#define TEN(code) code code code code code code code code code code
template <class T> struct ring {
    static void push(volatile long *count) { TEN(TEN(TEN(++*count;))) }
};
int main()
{
    long count = 0;
    ring<std::map<std::string, std::vector<std::string>>>::push(&count);
}
"""
WHOLE = re.compile(r"ring<std::map<std::.{400,}>::push")


@pytest.fixture(autouse=True)
def recording():
    Path("ring.cpp").write_text(PROGRAM)
    subprocess.run(["c++", "-g", "ring.cpp", "-o", "ring"], check=True)
    tool("synth", "--samples", 20000, "--hot-lines", 4, "--binary", Path("ring").resolve())


def test_the_text_folds_what_json_keeps_whole():
    findings = c2c("report", "--stdio").stdout.partition("\n=====")[0]
    assert re.search(r"ring<(std::map<)?\.\.\.> ?>?::push", findings)
    assert "basic_string" not in findings
    assert max(map(len, findings.splitlines())) <= 100
    assert WHOLE.search(str(report()))


def test_perfs_tables_keep_the_name_of_the_function():
    assert re.search(r"\[\.\] ring<\S*\.\.\.\S* ?>?::push +ring ", c2c("report", "--stdio").stdout)
    functions = c2c("report", "--function").stdout.partition("Shared Data Functions")[2]
    assert "::push (ring)" in functions and max(map(len, functions.splitlines())) <= 100
    for flags in (["--stdio"], ["--function"]):
        assert WHOLE.search(c2c("report", "--full-symbols", *flags).stdout)


def test_mem_report_folds_in_the_overview_and_aligns_the_other_rows_of_a_whole_table():
    overview = c2c("mem", "report").stdout
    assert re.search(r"ring<(std::map<)?\.\.\.> ?>?::push", overview)
    lines = c2c("mem", "report", "-s", "sym,dso").stdout.splitlines()
    assert any(WHOLE.search(line) for line in lines)
    assert max(len(line) for line in lines if not WHOLE.search(line)) <= 140
