"""Puts the tests ahead of the machine's daemons.

A daemon that takes a CPU for a quarter of a second rightly makes a short recording thin. The
scheduler weighs each autogroup as a whole, so priorities within a test stay as they are.
"""
from contextlib import contextmanager, suppress
from pathlib import Path

FAVOURED_NICENESS = -10


def favour(pid="self", niceness=FAVOURED_NICENESS):
    """Without privilege or autogroups, the tests depend on an idle machine."""
    with suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text(str(niceness))


@contextmanager
def favoured():
    own = Path("/proc/self/autogroup")
    words = own.read_text().split() if own.exists() else []
    favour()
    yield
    favour(niceness=words[-1] if words else 0)
