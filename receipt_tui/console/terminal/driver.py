"""Textual's driver, made to survive any input and to leave the terminal as it was found."""

import codecs
import os
import select
import signal
import time

from textual.drivers.linux_driver import LinuxDriver

from receipt_tui.console.terminal.sequences import InputDecoder

_POLL_SECONDS = 0.1
_READ_BYTES = 1 << 16


class TerminalDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        decode, decoder = codecs.getincrementaldecoder("utf-8")("replace").decode, InputDecoder()
        heard_at = time.monotonic()
        while not self.exit_event.is_set():
            patience = decoder.patience
            if select.select([self.fileno], [], [], min(patience or _POLL_SECONDS, _POLL_SECONDS))[0]:
                messages, heard_at = decoder.feed(decode(self._read())), time.monotonic()
            elif patience and time.monotonic() - heard_at >= patience:
                messages = decoder.give_up()
            else:
                continue
            for message in messages:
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
