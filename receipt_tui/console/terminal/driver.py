"""Textual's driver, made to survive any input and to leave the terminal as it was found."""

import codecs
import os
import select
import signal
from threading import Event
from typing import Any

from textual.drivers.linux_driver import LinuxDriver

from receipt_tui.console.terminal.sequences import InputDecoder

_READ_BYTES = 1 << 16


class _Exit(Event):
    """An event that `select` can wait for, so the input thread sleeps until there is something to do."""

    def __init__(self) -> None:
        super().__init__()
        self._reader, self._writer = os.pipe()

    def fileno(self) -> int:
        return self._reader

    def set(self) -> None:
        super().set()
        os.write(self._writer, b".")

    def clear(self) -> None:
        if self.is_set():
            os.read(self._reader, _READ_BYTES)
        super().clear()


class TerminalDriver(LinuxDriver):
    exit_event: _Exit

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.exit_event = _Exit()

    def run_input_thread(self) -> None:
        decode, decoder = codecs.getincrementaldecoder("utf-8")("replace").decode, InputDecoder()
        while True:
            ready = select.select([self.fileno, self.exit_event], [], [], decoder.patience or None)[0]
            if self.exit_event.is_set():
                return
            for message in decoder.feed(decode(self._read())) if self.fileno in ready else decoder.give_up():
                self.process_message(message)

    def _read(self) -> bytes:
        try:
            received = os.read(self.fileno, _READ_BYTES)
        except OSError:
            received = b""
        if not received:
            # The terminal has closed, and SIGHUP didn't reach us. An orderly exit would block on writing to it.
            os._exit(128 + signal.SIGHUP)
        return received


def stop_job() -> None:
    """Stops the whole job until `fg`, as ctrl+z does. The system ignores this where no shell could resume it."""
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    try:
        os.killpg(os.getpgrp(), signal.SIGTSTP)
    finally:
        signal.signal(signal.SIGTSTP, handler)
