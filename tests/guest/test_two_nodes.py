"""Recordings in a guest whose node 0 has CPUs 0 and 1, and whose node 1 has CPUs 2 and 3."""
import json
from pathlib import Path

import harness
import pytest
from guest import Guest
from image import ARM64, X86, Image, workload
from scoring import false_alarm
from verdicts import PLACED, assert_placed, assert_verdict

FALSELY_SHARED = [
    "fs_global_struct",
    "fs_heap_array",
    "fs_lock_neighbour",
    "fs_main_stack",
    "fs_read_mostly",
    "fs_two_processes",
]
TRULY_SHARED = ["ts_atomic_counter"]
ON_TWO_CORES = "taskset -c 1,2"
# An emulated prober often comes too late, and at its default rate the timer takes few probes.
STEADY = "-F 1000"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
CPU_3_ONLINE = "/sys/devices/system/cpu/cpu3/online"


@pytest.fixture(scope="module", params=[X86, ARM64], ids=lambda arch: arch.name)
def guest(request, tmp_path_factory):
    image = Image(request.param, tmp_path_factory.mktemp("image"))
    for name in FALSELY_SHARED + TRULY_SHARED:
        image.compile(workload(name))
    for name in FALSELY_SHARED:
        image.compile(workload(name), fixed=True)
    image.compile(PLACED)
    with Guest(image) as booted:
        yield booted


@pytest.mark.parametrize("name", FALSELY_SHARED + TRULY_SHARED)
def test_verdict_and_names(guest, name):
    if name == "fs_read_mostly" and guest.image.arch == ARM64:
        pytest.skip("ticks land between the emulator's blocks, and so seldom on this reader's load")
    assert_verdict(guest.record(f"{STEADY} {ON_TWO_CORES} {name}"), workload(name))


def test_the_default_rate_finds_plain_false_sharing(guest):
    name = "fs_global_struct"
    assert_verdict(guest.record(f"{ON_TWO_CORES} {name}"), workload(name))


@pytest.mark.parametrize("name", FALSELY_SHARED)
def test_a_fixed_twin_raises_no_alarm(guest, name):
    report = guest.record(f"{STEADY} {ON_TWO_CORES} {name}_fixed")
    assert report["totals"]["probes"] > 20
    assert not false_alarm(workload(name), True, report["findings"])


def test_a_recording_reports_on_the_other_architecture(guest, tmp_path):
    name = "fs_heap_array"
    native = guest.record(f"{STEADY} {ON_TWO_CORES} {name}")
    Path("foreign.data").write_bytes(guest.fetch("perf.data"))
    if guest.image.arch == ARM64:
        foreign = harness.report("-i", "foreign.data", "--symfs", guest.image.root)
    else:
        image = Image(ARM64, tmp_path)
        image.add("foreign.data", "/tmp/perf.data")
        image.add(guest.image.root / "bin" / name, f"/foreign/bin/{name}")
        with Guest(image) as other:
            foreign = other.report("--symfs /foreign")
    assert_verdict(foreign, workload(name))
    assert foreign["totals"] == native["totals"]
    assert foreign["findings"][0]["lines"] == native["findings"][0]["lines"]


@pytest.mark.parametrize(
    "cpus, nodes, memory_nodes, cpu_nodes",
    [
        pytest.param("0 1", "1", [1], [0], id="remote-memory"),
        pytest.param("1 2", "0", [0], [0, 1], id="across-nodes"),
        pytest.param("2 3", "1", [1], [1], id="within-a-node"),
        pytest.param("0 1", "0 1", [0, 1], [0], id="migrating-page"),
    ],
)
def test_nodes(guest, cpus, nodes, memory_nodes, cpu_nodes):
    assert_placed(guest.record(f"placed 2 {cpus} {nodes}"), memory_nodes, cpu_nodes)


@pytest.fixture
def paranoid(guest):
    before = guest.run(f"cat {PARANOID}").stdout.strip()
    yield lambda level: guest.run(f"echo {level} >{PARANOID}")
    guest.run(f"echo {before} >{PARANOID}")


@pytest.mark.parametrize("level", [-1, 0, 1, 2, 3])
def test_an_ordinary_user_at_each_paranoid_level(guest, paranoid, level):
    paranoid(level)
    # Under emulation, few of the signal sampler's ticks give a probe.
    seconds = 8 if level == 3 else 2
    report = guest.record(f"placed {seconds} 0 3 1", user="user")
    assert_placed(report, [1], [0, 1])
    assert report["sampler"] == ("signal" if level == 3 else "cpu-clock")


def test_an_ordinary_user_is_told_why_all_cpus_are_refused(guest, paranoid):
    paranoid(1)
    guest.run("rm -f perf.data*")
    assert "perf_event_paranoid" in guest.run("c2c record -a true", status=1, user="user").stderr


def record_beside(guest, program, words):
    """Starts `program`, whose process ID `words` can name as $pid, and then a recording."""
    return guest.report_on(
        f"{program} & until pid=$(pidof placed); do sleep 0.1; done; "
        f"c2c record {words}; status=$?; kill -KILL $pid; wait; exit $status"
    )


def sampled_cpus(guest):
    command = "c2c script --json | grep '\"timer/' | grep -o '\"cpu\": *[0-9]*' | sort -u"
    return [json.loads(f"{{{line}}}")["cpu"] for line in guest.run(command).stdout.splitlines()]


def test_all_cpus(guest):
    assert_placed(record_beside(guest, "placed 60 1 2 1", "-a sleep 2"), [1], [0, 1])


def test_chosen_cpus(guest):
    assert_placed(record_beside(guest, "placed 60 2 3 0", "-C 2,3 sleep 2"), [0], [1])
    # Probes see the rival's writes, though it runs on a CPU that is not sampled.
    [finding] = record_beside(guest, "placed 60 2 3 0", "-C 2 sleep 3")["findings"]
    assert finding["verdict"] == "false-sharing"
    assert sampled_cpus(guest) == [2]


@pytest.fixture
def hotplug(guest):
    yield
    guest.run(f"echo 1 >{CPU_3_ONLINE}")


def test_an_offline_cpu(guest, hotplug):
    guest.run(f"echo 0 >{CPU_3_ONLINE}")
    assert_placed(guest.record("placed 1 1 2 0"), [0], [0, 1])
    assert "3" in guest.run("c2c record -C 3 true", status=1).stderr


def test_a_cpu_that_goes_offline_during_the_run(guest, hotplug):
    command = f"c2c record sh -c 'placed 3 0 3 0 & sleep 2; echo 0 >{CPU_3_ONLINE}; wait'"
    assert_placed(guest.report_on(f"echo 1 >{CPU_3_ONLINE}; {command}"), [0], [0, 1])


def test_a_cpu_that_comes_online_during_the_run(guest, hotplug):
    command = f"c2c record sh -c 'echo 1 >{CPU_3_ONLINE}; placed 3 0 3 0'"
    assert_placed(guest.report_on(f"echo 0 >{CPU_3_ONLINE}; {command}"), [0], [0, 1])


def test_a_restricted_cpuset(guest):
    group = "/sys/fs/cgroup/restricted"
    guest.run(f"echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control && mkdir {group} && "
              f"echo 2-3 >{group}/cpuset.cpus && echo 1 >{group}/cpuset.mems")
    report = guest.report_on(f"echo $$ >{group}/cgroup.procs && c2c record placed 1 2 3 1")
    assert_placed(report, [1], [1])


# The program exists only inside, and the process has another ID there.
CONTAINED = (
    "unshare -p -f -m --mount-proc sh -c "
    "'mount -t tmpfs tmpfs /mnt && cp /bin/placed /mnt && exec /mnt/placed {} 0 3 1'"
)


@pytest.mark.parametrize("how", ["attached", "all-cpus", "launched"])
def test_a_target_in_other_pid_and_mount_namespaces(guest, how):
    if how == "launched":
        report = guest.record(CONTAINED.format(2))
    else:
        target = "-p $pid" if how == "attached" else "-a"
        report = record_beside(guest, CONTAINED.format(60), f"{target} sleep 2")
    assert_placed(report, [1], [0, 1])
