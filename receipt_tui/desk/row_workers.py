"""Reading thousands of files in other processes, which uses every core and leaves the console its own."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from receipt_tui.core.errors import ReceiptError
from receipt_tui.core.rows import Row
from receipt_tui.desk.desk import Desk

Rows = dict[str, tuple[Row, ...]]

_BATCH = 200
_MOST_WORKERS = 8


class RowWorkers:
    """Plain subprocesses: `multiprocessing` would run the calling program's main module again."""

    def __init__(self, desk: Desk, files: list[str]) -> None:
        self._batches: SimpleQueue[list[str]] = SimpleQueue()
        self._results: SimpleQueue[Rows] = SimpleQueue()
        self._stopped = False
        for start in range(0, len(files), _BATCH):
            self._batches.put(files[start : start + _BATCH])
        count = min(os.cpu_count() or 1, _MOST_WORKERS, self._batches.qsize())
        self._threads = [
            threading.Thread(target=self._drive, args=(desk,), daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def finished(self) -> bool:
        """What a failed worker left unread is for the caller to read, which then meets the error itself."""
        return not any(thread.is_alive() for thread in self._threads) and self._results.empty()

    def take(self, seconds: float) -> Rows:
        """One batch, if it comes within that time."""
        try:
            return self._results.get(timeout=seconds)
        except Empty:
            return {}

    def stop(self) -> None:
        self._stopped = True

    def _drive(self, desk: Desk) -> None:
        # -P keeps the working directory, which an agent may write, off the module path.
        command = [sys.executable, "-P", "-m", __name__, str(desk.inbox), str(desk.home)]
        pipe = subprocess.PIPE
        with (
            suppress(Empty, EOFError, OSError, pickle.UnpicklingError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker,
        ):
            assert worker.stdin and worker.stdout
            while not self._stopped:
                pickle.dump(self._batches.get_nowait(), worker.stdin)
                worker.stdin.flush()
                self._results.put(pickle.load(worker.stdout))


def _serve(desk: Desk) -> None:
    from receipt_tui.desk.rows import read_rows

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    with suppress(EOFError, ReceiptError):
        while True:
            pickle.dump(read_rows(desk, pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(Desk(Path(sys.argv[1]), Path(sys.argv[2]), read_only=True))
