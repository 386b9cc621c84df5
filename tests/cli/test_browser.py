"""Drives the browser through tmux."""
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import BUILD, DATA
from screen import Screen

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

SHOW_EXAMPLE = BUILD / "tests" / "tools" / "show_example"
COLOUR = re.compile(r"\x1b\[(\d+;)*3[0-8]m")


def browse(*flags, **options):
    return Screen(SHOW_EXAMPLE, *flags, "browse", **options)


def assert_screen(screen, name):
    expected = (DATA / "views" / f"{name}.screen").read_text()
    screen.wait_until(lambda text: text == expected)


def test_from_findings_to_bytes_to_source_and_back():
    shutil.copy(DATA / "views" / "server.c.txt", "server.c")
    with browse("-s", "server.c") as screen:
        assert_screen(screen, "findings")
        screen.press("d")
        assert_screen(screen, "details")
        screen.press("Down", "Enter")
        screen.wait_for("in   tx_loop server.c:11", "from serve server.c:14")
        screen.press("a")
        assert_screen(screen, "code")
        screen.press("q")
        screen.wait_for_selection("tx_loop")
        screen.press("Space")
        screen.wait_for("_Alignas(64) uint64_t tx_octets;")
        screen.press("q")
        assert_screen(screen, "findings")
        screen.press("q")
        screen.wait_for_exit(0)


def test_tab_nodes_and_help():
    with browse("-H") as screen:
        screen.wait_for("link_stats")
        screen.press("n")
        screen.wait_for("memory on node 0, used from nodes 0-1")
        screen.press("Tab", "End")
        screen.wait_for_selection("pool_get")
        screen.press("d")
        screen.wait_for("2. True sharing", "Sampled accesses by node")
        screen.press("?")
        screen.wait_for("Annotate: the source", "q Esc")
        screen.press("Escape")
        screen.wait_for("2. True sharing")


def test_s_shows_names_in_full():
    with browse("-n", "outer::" * 10 + "middle" + "::inner" * 10) as screen:
        screen.wait_for("link_stats")
        screen.press("Tab")
        screen.wait_for("...", "pool_get", without=["middle"])
        screen.press("s")
        screen.wait_for("middle", without=["..."])


def test_sort_filter_and_search():
    with browse("-f", 200) as screen:
        screen.wait_for_selection("link_stats")
        screen.press("/", "queue150", "Enter")
        screen.wait_for_selection("queue150")
        screen.press("o", "o")
        screen.wait_for("[by name]", "queue159,", "queue16,")
        screen.wait_for_selection("queue150")
        screen.press("f", "falsx", "BSpace", "e", "Enter")
        screen.wait_for("[filter: false]", "link_stats", without=["queue"])
        screen.press("/", "queue", "Enter")
        screen.wait_for("Not found")
        screen.press("f", "nothing", "Enter", "d", "a", "Enter")
        screen.wait_for("Nothing matches")


def test_resizing_lays_the_screen_out_again():
    with browse() as screen:
        screen.wait_for("link_stats")
        for width, height in ((2, 2), (30, 5), (130, 40)):
            screen.tmux("resize-window", "-x", width, "-y", height)
            screen.press("d", "End", "Right", "q")
        text = screen.wait_for("link_stats (struct link_counters, server.c:4)", "q quit")
        assert "q quit" in text.splitlines()[39]


@pytest.mark.parametrize("environment, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color(environment, coloured):
    with browse(**environment) as screen:
        screen.wait_for("link_stats")
        screen.press("d")
        screen.wait_for("WWWWWWWW")
        assert bool(COLOUR.search(screen.text(styles=True))) == coloured


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGABRT, signal.SIGHUP])
def test_a_fatal_signal_restores_the_terminal(number):
    with browse() as screen:
        screen.wait_for("link_stats")
        screen.kill(number)
        screen.wait_for_exit(128 + number)


def test_keys_come_from_the_terminal_when_standard_input_is_taken():
    with browse("-q", stdin=os.devnull) as screen:
        screen.wait_for("No findings. No contention was seen.")
        screen.press("d", "a", "Enter", "Down", "Tab", "End", "q")
        screen.wait_for_exit(0)


def test_a_terminal_that_cannot_be_drawn_on_is_an_error():
    with Screen("env", "TERM=dumb", SHOW_EXAMPLE, "browse") as screen:
        assert "try --stdio" in screen.wait_for_exit(1)


def test_text_fits_a_narrow_terminal():
    with Screen(SHOW_EXAMPLE, "-H", "text", height=150) as screen:
        screen.wait_for_exit(0)
        joined = screen.tmux("capture-pane", "-p", "-J")
    assert "link_stats" in joined
    assert max(len(line.rstrip()) for line in joined.splitlines()) <= 80


def test_source_is_sanitised():
    Path("server.c").write_bytes(b"\n" * 7 + b"\x1b[2Jhot\xff\tline\n")
    with browse("-s", "server.c") as screen:
        screen.wait_for("link_stats")
        screen.press("a")
        screen.wait_for("?[2Jhot?    line")


def test_source_is_read_only_from_a_regular_file():
    os.mkfifo("server.c")
    with browse("-s", "server.c") as screen:
        screen.wait_for("link_stats")
        screen.press("a")
        screen.wait_for("cannot read line 8 of server.c")


def test_perfs_tables_of_a_hardware_recording():
    with browse("-H", width=280) as screen:
        screen.wait_for("link_stats")
        screen.press("Tab", "Tab")
        screen.wait_for("Shared Data Cache Line Table")
        screen.wait_for_selection("0x55d0c8a04040")
        screen.press("d")
        screen.wait_for("Code address", without=["Node{"])
        screen.press("n")
        screen.wait_for("Node{cpus %hitms %stores}")
        screen.press("Down", "a")
        screen.wait_for("0x40100b in")
        screen.press("a", "q", "Tab")
        screen.wait_for_selection("link_stats")
