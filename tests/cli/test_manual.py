"""The manual pages and the completions keep up with the commands."""
import re
import shutil
import subprocess

import pytest
from harness import C2C, ROOT, c2c

COMMANDS = ["record", "report", "run", "fix", "top", "diff", "mem record", "mem report",
            "script", "archive", "cache", "doctor"]
MAN = ROOT / "docs" / "man"
EVERY_COMMAND_HAS = {"-?", "--help", "--usage"}


def page(name):
    """A page's text without scdoc's emphasis and escapes."""
    return re.sub(r"[*\\]", "", (MAN / f"{name}.1.scd").read_text())


def options(command):
    text = c2c(*command.split(), "--help").stdout
    columns = re.findall(r"^ {2,6}(-\S+(?:(?<=,) -\S+)*)", text, re.M)
    found = {word for column in columns for word in re.findall(r"(?<!\S)--?[\w?-]+", column)}
    assert EVERY_COMMAND_HAS <= found
    return found - EVERY_COMMAND_HAS


def test_the_main_page_and_this_test_know_every_command():
    listed = re.findall(r"^  (\w+) ", c2c("--help").stdout, re.M)
    assert set(listed) == {command.split()[0] for command in COMMANDS}
    assert [name for name in listed if f"c2c-{name}(1)" not in page("c2c")] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command):
    text = page("c2c-" + command.split()[0])
    # A command that takes another's options may leave them to that one's page.
    for other in ("record", "report"):
        if f"c2c-{other}(1)" in text.split("# SEE ALSO")[0]:
            text += page(f"c2c-{other}")
    assert options(command) - set(re.findall(r"(?<![\w-])--?[A-Za-z][A-Za-z0-9-]*", text)) == set()


@pytest.mark.parametrize("source", sorted(MAN.glob("*.scd")), ids=lambda p: p.name)
def test_every_page_builds(source):
    built = subprocess.run(["scdoc"], input=source.read_text(), capture_output=True, text=True)
    assert built.returncode == 0, built.stderr


# Each runs the completion for the words in "$@", with the shell's own helpers replaced by printing.
DRIVERS = {
    "bash": 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _c2c; echo "${COMPREPLY[@]}"',
    "zsh": """
        compadd() { print -l -- ${(M)@:#$PREFIX*} }
        _describe() { compadd ${${(P)2}%%:*} }
        _files() { }
        words=("$@") CURRENT=$# PREFIX=${@[-1]} script=$0
        () { source $script }""",
}


@pytest.mark.parametrize("shell", DRIVERS)
def test_completion_offers_commands_and_their_options(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")

    def complete(*words):
        script = ROOT / "c2c" / "dist" / f"c2c.{shell}"
        command = [shell, "-c", DRIVERS[shell], script, C2C, *words]
        return set(subprocess.check_output(command, text=True).split())

    assert complete("d") == {"diff", "doctor"}
    assert complete("mem", "") == {"record", "report"}
    assert complete("cache", "") == {"list", "prune"}
    assert complete("record", "./a") == set()
    for command in COMMANDS:
        offered = complete(*command.split(), "--") - EVERY_COMMAND_HAS
        assert offered == {option for option in options(command) if option.startswith("--")}
