"""Work on thousands of files in other processes, which uses every core and leaves the console its own."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from receipt_tui.errors import ReceiptError

Job = TypeVar("Job")
Result = TypeVar("Result")

_RARELY = 50_000

_MOST_WORKERS = 16


class Workers(Generic[Result]):
    """Plain subprocesses: `multiprocessing` would run the calling program's main module again."""

    def __init__(self, work: Callable[[Job], Result], jobs: Sequence[Job], niceness: int = 10) -> None:
        """By default they give way to the console."""
        self._niceness = niceness
        self._jobs: SimpleQueue[object] = SimpleQueue()
        self._results: SimpleQueue[Result | None] = SimpleQueue()
        self._stopped = False
        for job in jobs:
            self._jobs.put((work, job))
        self._running = min(os.cpu_count() or 1, _MOST_WORKERS, len(jobs))
        for _ in range(self._running):
            threading.Thread(target=self._drive, daemon=True).start()

    @property
    def finished(self) -> bool:
        """The caller does whatever a failed worker left undone, and so meets the error itself."""
        return not self._running

    def take(self, seconds: float | None = None) -> Result | None:
        """One result, in no set order. None means that a worker has ended or that the time is up."""
        with suppress(Empty):
            result = self._results.get(timeout=seconds)
            self._running -= result is None
            return result
        return None

    def stop(self) -> None:
        self._stopped = True

    def _drive(self) -> None:
        import subprocess  # Most queues start no worker.

        # -P keeps the working directory, which an agent may write, off the module path.
        command, pipe = [sys.executable, "-P", "-m", __name__, str(self._niceness)], subprocess.PIPE
        try:
            with (
                suppress(Empty, EOFError, OSError, pickle.UnpicklingError),
                subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker,
            ):
                assert worker.stdin and worker.stdout
                while not self._stopped:
                    pickle.dump(self._jobs.get_nowait(), worker.stdin)
                    worker.stdin.flush()
                    self._results.put(pickle.loads(pickle.load(worker.stdout)))
        finally:
            self._results.put(None)


def in_batches(
    work: Callable[[Sequence[Job]], Result], items: Sequence[Job], size: int, worth_workers: int
) -> Iterator[Result]:
    """The result of each batch, in order. Other processes do the work when there are enough items to pay for them."""
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    if len(items) < worth_workers or os.cpu_count() == 1:
        yield from map(work, batches)
        return
    workers = Workers(partial(_numbered, work), list(enumerate(batches)), niceness=0)
    ready: dict[int, Result] = {}
    try:
        for number, batch in enumerate(batches):
            while number not in ready and not workers.finished:
                if done := workers.take():
                    ready[done[0]] = done[1]
            yield ready.pop(number) if number in ready else work(batch)
    finally:
        workers.stop()


def _numbered(work: Callable[[Job], Result], job: tuple[int, Job]) -> tuple[int, Result]:
    return job[0], work(job[1])


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    os.nice(int(sys.argv[1]))
    # Reading makes many short-lived objects and few cycles, so frequent collections are wasted.
    gc.set_threshold(_RARELY)
    with suppress(EOFError, ReceiptError):
        while True:
            work, job = pickle.load(sys.stdin.buffer)
            # Pickled twice, so that a busy console reads it in one piece and not in many small, slow reads.
            pickle.dump(pickle.dumps(work(job)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
