"""A program in a real pseudo-terminal, timed by when a text reaches the terminal."""

import os
import select
import signal
import time
from collections.abc import Mapping, Sequence
from typing import Self

import pexpect
import psutil

DOWN, BACKSPACE = "\x1b[B", "\x7f"


class Screen:
    """Searches the raw output: emulating the terminal would add its own time to every figure."""

    def __init__(self, command: Sequence[object], environment: Mapping[str, str]) -> None:
        program, *arguments = map(str, command)
        terminal = {**environment, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.started = time.perf_counter()
        self._child = pexpect.spawn(program, arguments, env=terminal, dimensions=(45, 160))
        self.process = psutil.Process(self._child.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # With its workers, which would slow whatever is timed next.
        os.killpg(self.process.pid, signal.SIGKILL)
        self._child.close(force=True)

    def time_until(self, *texts: str, since: float | None = None, patience: float = 900) -> float:
        start, missing, tail = since or self.started, [text.encode() for text in texts], b""
        while missing:
            if not select.select([self._child.child_fd], [], [], start + patience - time.perf_counter())[0]:
                raise TimeoutError(f"{missing} never appeared")
            tail = tail[-100:] + os.read(self._child.child_fd, 1 << 16)
            missing = [text for text in missing if text not in tail]
        return time.perf_counter() - start

    def time_key(self, key: str, *texts: str) -> float:
        pressed = time.perf_counter()
        self.press(key)
        return self.time_until(*texts, since=pressed, patience=30)

    def press(self, key: str) -> None:
        os.write(self._child.child_fd, key.encode())

    def idle(self, seconds: float) -> bytes:
        """Keeps reading, as a terminal would."""
        end, output = time.perf_counter() + seconds, b""
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._child.child_fd], [], [], left)[0]:
                output += os.read(self._child.child_fd, 1 << 16)
        return output

    def settle(self) -> None:
        """Until the program and its workers have been all but idle for a second."""
        while True:
            before = cpu_seconds(self.process)
            self.idle(1)
            if cpu_seconds(self.process) - before < 0.05 and not self.process.children():
                return

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
