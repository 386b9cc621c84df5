"""Every flag in the manual pages of perf 7.3 works, or is refused by name and listed as such."""
import re

import pytest
from harness import ROOT, c2c, tool

# Flags are separated by semicolons or lines. Each has a value if perf wants one.
C2C_RECORD = "-e ldlat-loads; --event=spe-ldst; -v; --verbose; -l 30; --ldlat 30; -k; -u"
MEM_RECORD = """-f; --force; -t load; --type=store; -v; --verbose; -p; --phys-data; -e mem-ldst
    --event mem-ldst; -K; -U; --ldlat 30; -C 0"""
PERF_RECORD = """-e ldlat-loads; -a; --all-cpus; -p 1; --pid=1; -t 1; --tid=1; -c 100000
    --count=100000; -o out; --output=out; -F 99; --freq=99; -m 16; -m 16,64; -m ,4M
    --mmap-pages=1M,128K; -g; --call-graph fp; --call-graph dwarf; --call-graph=dwarf,4096; -q
    --quiet; -v; --verbose; -d; --data; --phys-data; -T; --timestamp; -P; --period; --sample-cpu
    --sample-identifier; --sample-mem-info; -C 0; --cpu 0; -N; --no-buildid-cache; -W; --weight
    -D 10; --delay=10; -z; --compression-level=3; --all-kernel; --all-user; --data-mmap
    --no-buildid-mmap"""
PERF_RECORD_REFUSED = """--filter=f; --exclude-perf; --latency; -u root; --uid=root; -r 1
    --realtime=1; --no-buffering; -i; --no-inherit; --strict-freq; -s; --stat; --data-page-size
    --code-page-size; -n; --no-samples; -R; --raw-samples; -B; --no-buildid; -G name
    --cgroup name; -b; --branch-any; -j any; --branch-filter any; --namespaces; --all-cgroups
    --transaction; --per-thread; -I; --intr-regs; --user-regs; --running-time; -k mono
    --clockid mono; -S; --snapshot; --aux-sample; --proc-map-timeout 9; --switch-events
    --no-switch-events; --vmlinux=path; --buildid-all; --buildid-mmap; --aio; --affinity=cpu
    --mmap-flush=1; --kernel-callchains; --user-callchains; --timestamp-filename
    --timestamp-boundary; --switch-output; --switch-output-event e; --switch-max-files=2
    --dry-run; --synth=no; --tail-synthesize; --overwrite; --kcore; --max-size=1G
    --num-thread-synthesize 2; --control=fd:3; --threads; --debuginfod; --off-cpu
    --off-cpu-thresh 9; --setup-filter=pin; --no-data-mmap"""
C2C_REPORT = """-k perf.data; --vmlinux=perf.data; -v; --verbose; -i perf.data; --input perf.data
    -N; -NN; --node-info; -c tid,pid,iaddr,dso; --coalesce pid; -g; -g none; -g flat,5,10,caller
    --call-graph=fractal,callee,address,count; --call-graph folded,function,percent; --stdio
    --stats; --full-symbols; --no-source; --show-all; -f; --force; -d rmt; -d lcl; -d peer
    --display tot; --double-cl; --no-stitch-lbr"""
C2C_REPORT_REFUSED = "--stitch-lbr; -M intel; --disassembler-style=intel; --objdump=objdump"
MEM_REPORT = """-f; --force; -t load; --type=store; -v; --verbose; -p; --phys-data
    --data-page-size; -i perf.data; --input=perf.data; -C 0; --cpu=0-1; -D; --dump-raw-samples
    -s symbol_daddr,symbol_iaddr,dso_daddr,locked,tlb,mem,snoop,dcacheline,phys_daddr
    --sort=data_page_size,blocked,local_weight,sym,dso,local_ins_lat; -U; --hide-unresolved; -x ,
    --field-separator=,; -q; --quiet; -n; --show-nr-samples; --children; --no-children; --stdio
    -k perf.data; --vmlinux=perf.data; --kallsyms=perf.data; --symfs=.; --demangle; --mem-mode
    --percent-limit 1; --header; --header-only; --skip-empty"""
MEM_REPORT_REFUSED = """-F op; --fields=op; -T; --type-profile; --show-cpu-utilization; --threads
    -c app; --comms=app; --pid=1; --tid=1; -d app; --dsos=app; -S main; --symbols=main
    --symbol-filter=main; --parallelism 1; --latency; --parent=main; --exclude-other; -w 9
    --column-widths=9; --dump-raw-trace; --disable-order; -g; --call-graph=graph; --max-stack 9
    -G; --inverted; --ignore-callees=main; --pretty=raw; --stdio-color; --tui; --gtk
    --ignore-vmlinux; -m; --modules; -M intel; --disassembler-style=intel; --source; --asm-raw
    --show-total-period; -I; --show-info; -b; --branch-stack; --branch-history; --addr2line=path
    --objdump=path; --prefix=path; --prefix-strip=1; --group; --group-sort-idx 1; --no-demangle
    --demangle-kernel; --percentage relative; --time 1,2; --switch-on e; --switch-off e
    --show-on-off-events; --itrace; --full-source-path; --show-ref-call-graph; --stitch-lbr
    --socket-filter 0; --samples=9; --raw-trace; -H; --hierarchy; --inline; --mmaps; --ns; --stats
    --tasks; --percent-type local-period; --time-quantum 1ms; --total-cycles"""


def each(flags):
    return [flag.split() for flag in re.split("[;\n]", flags)]


def listed_as_refused(heading):
    page = (ROOT / "docs" / "from-perf.md").read_text()
    return set(re.findall("`(.*?)`", page.split(f"\n### {heading}")[1].split("\n#")[0]))


@pytest.fixture
def recording():
    tool("synth", "--samples", 2000, "--cpus", 4)


@pytest.mark.parametrize("command, flags", [
    ("record", C2C_RECORD), ("record", PERF_RECORD), ("record --", PERF_RECORD),
    ("mem record", MEM_RECORD), ("mem record --", PERF_RECORD)], ids=lambda text: text[:13])
def test_the_recorders_flags_are_accepted(command, flags):
    for flag in each(flags):
        assert "ldlat-loads" in c2c(*command.split(), *flag, "-e", "list").stdout


@pytest.mark.parametrize("command, flags", [("report", C2C_REPORT), ("mem report", MEM_REPORT)],
                         ids=lambda text: text[:10])
def test_the_reports_flags_are_accepted(recording, command, flags):
    for flag in each(flags):
        assert c2c(*command.split(), *flag).stdout


@pytest.mark.parametrize("command, flags, heading", [
    ("record --", PERF_RECORD_REFUSED, "c2c record"),
    ("mem record --", PERF_RECORD_REFUSED, "c2c record"),
    ("report", C2C_REPORT_REFUSED, "c2c report"),
    ("mem report", MEM_REPORT_REFUSED, "c2c mem report")], ids=lambda text: text[:13])
def test_the_other_flags_are_refused_by_name_and_listed(command, flags, heading):
    listed = listed_as_refused(heading)
    for flag in each(flags):
        complaint = c2c(*command.split(), *flag, status=2).stderr
        names = re.search(r"perf's (\S+)(?: \((\S+)\))? is not supported", complaint).groups()
        assert flag[0].split("=")[0] in names
        assert listed.intersection(names), flag


@pytest.mark.parametrize("words, value, heading", [
    ("record --call-graph lbr", "lbr", "c2c record"),
    ("record --call-graph fp,defer", "fp,defer", "c2c record"),
    ("report -g srcline", "srcline", "c2c report"), ("report -g branch", "branch", "c2c report"),
    ("report -g period", "period", "c2c report")])
def test_so_are_values(words, value, heading):
    assert re.search(f"{value}'? is not supported", c2c(*words.split(), status=2).stderr)
    assert value in listed_as_refused(heading)


@pytest.mark.parametrize("words, complaint", [
    ("record -- -g", "name a command"),
    ("record -- -a -p 1", "cannot be combined"),
    ("record -F 99 -- -c 99 true", "give one of them"),
    ("mem record -t load -- -t 1 -a", "cannot be combined"),
    ("run -- -o - true", "give -o a file"),
    ("top -- -o out true", "invalid option")])
def test_flags_after_two_dashes_count_with_those_before(words, complaint):
    assert complaint in c2c(*words.split(), status=2).stderr


@pytest.mark.parametrize("flag, opposite", [
    ("--show-all", "--no-show-all"), ("--stats", "--no-stats"), ("--no-source", "--source"),
    ("--full-symbols", "--no-full-symbols"), ("--double-cl", "--no-double-cl"),
    ("--function", "--no-function")])
def test_the_later_of_two_opposites_holds(recording, flag, opposite):
    assert c2c("report", flag, opposite).stdout == c2c("report").stdout
    assert c2c("report", opposite, flag).stdout == c2c("report", flag).stdout
