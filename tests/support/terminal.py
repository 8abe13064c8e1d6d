"""The installed command in a real pseudo-terminal, with its screen emulated."""

import os
import re
import time

import pexpect
import pyte

from receipt_tui.console.terminal.keystrokes import BURST_SECONDS
from tests.support.processes import PROGRAM

KEYS = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "space": " ",
    "backspace": "\x7f",
    "ctrl+u": "\x15",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "pagedown": "\x1b[6~",
}
# Keys that come faster count as a paste. Escape also has to be told from the start of a sequence.
_KEY_GAP_SECONDS = 6 * BURST_SECONDS
# pyte would print the end of the sequences that ask for, set and reset the kitty keyboard protocol.
_KITTY = re.compile(rb"\x1b\[[<>=?][\d;]*u")


class Terminal:
    """A context manager. `command` replaces `receipt-tui`, and `env` adds to the environment."""

    def __init__(self, *arguments, size=(160, 45), env=None, cwd=None, command=PROGRAM):
        self.screen = pyte.Screen(*size)
        self.output = bytearray()
        """Every byte that the program wrote."""
        self._stream = pyte.ByteStream(self.screen)
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        self.process = pexpect.spawn(
            command,
            [str(argument) for argument in arguments],
            env={**inherited, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})},
            cwd=cwd,
            dimensions=size[::-1],
        )
        self.process.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self, seconds=0.02):
        """Takes in what has come, waiting that long for it. False once the program has ended."""
        try:
            data = self.process.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.output += data
        self._stream.feed(_KITTY.sub(b"", data))
        return True

    def wait_for(self, wanted, seconds=30):
        """`wanted` is text, a compiled pattern, whose match is returned, or a function of nothing."""
        deadline = time.monotonic() + seconds
        while not (found := self._look_for(wanted)):
            assert self.read() and time.monotonic() < deadline, f"never saw {wanted!r} on:\n{self.text}"
        return found

    def wait_until_gone(self, text):
        self.wait_for(lambda: text not in self.text)

    def send(self, text):
        """In one burst, like a paste in a terminal that doesn't bracket it."""
        self.process.send(text)

    def press(self, *keys):
        """At a person's pace. Each is a name in `KEYS`, or text that is sent in one burst."""
        for key in keys:
            ends = time.monotonic() + _KEY_GAP_SECONDS
            while (left := ends - time.monotonic()) > 0 and self.read(left):
                pass
            self.send(KEYS.get(key, key))

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def exit_status(self, seconds=30):
        deadline = time.monotonic() + seconds
        while self.read():
            assert time.monotonic() < deadline, f"it never ended:\n{self.text}"
        self.process.close()
        return self.process.exitstatus

    def _look_for(self, wanted):
        if isinstance(wanted, str):
            return wanted in self.text
        return wanted.search(self.text) if isinstance(wanted, re.Pattern) else wanted()
