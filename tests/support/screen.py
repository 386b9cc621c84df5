"""Runs a program in a terminal of its own, presses keys and reads the screen."""
import os
import shlex
import subprocess
import time
from pathlib import Path

PATIENCE_SECONDS = 30


class Screen:
    """A private tmux server, whose socket is in the current folder.

    The shell around the program then prints "status N", and "restored" if the terminal's modes
    are as they were.
    """

    def __init__(self, *words, width=80, height=24, stdin=None, **environment):
        command = shlex.join(["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *map(str, words)])
        if stdin:
            command += f" < {shlex.quote(str(stdin))}"
        script = (f'trap : INT; ulimit -c 0; modes=$(stty -g); {command}; status=$?; '
                  '[ "$modes" = "$(stty -g)" ] && echo restored; echo "status $status"; read end')
        inherited = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
        self.environment = inherited | {"LC_ALL": "C.UTF-8"} | environment
        self.tmux("new-session", "-d", "-x", width, "-y", height, "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.tmux("kill-server")

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", "tmux.socket", *map(str, words)]
        return subprocess.check_output(command, env=self.environment, encoding="utf-8")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def kill(self, signal):
        os.kill(int(Path("pid").read_text()), signal)

    def text(self, styles=False):
        return self.tmux("capture-pane", "-p", *["-e"] * styles)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition(text := self.text()):
            assert time.monotonic() < deadline, text
            time.sleep(0.05)
        return text

    def wait_for(self, *parts, without=()):
        return self.wait_until(lambda text: all(part in text for part in parts)
                               and not any(part in text for part in without))

    def wait_for_selection(self, part):
        return self.wait_until(lambda text: any(line.startswith(">") and part in line
                                                for line in text.splitlines()))

    def wait_for_exit(self, status):
        """Also checks that the terminal is as the program found it."""
        text = self.wait_for("status ")
        assert f"restored\nstatus {status}\n" in text
        flags = self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_flag}")
        assert flags == "0 1 0\n"
        return text
