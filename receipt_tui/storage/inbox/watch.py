"""File events. They are only hints that make the queue quick; its scans keep it right."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# An event arrives after a step and a half, and each step costs an idle console a wake-up.
_STEP_MS = 14
_LONGEST_BATCH_MS = 100
_MOST_FOLDERS = 2_000


class Watch:
    """Reports changed paths from a thread of its own until it is stopped.

    Each folder is named, because a recursive watch would follow links out of the inbox.
    """

    def __init__(
        self, folders: list[Path], report: Callable[[list[str]], None], started: Callable[[], None]
    ) -> None:
        self._stop = threading.Event()
        arguments = (folders[:_MOST_FOLDERS], report, started)
        self._thread = threading.Thread(target=self._run, args=arguments, name="inbox events", daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(
        self, folders: list[Path], report: Callable[[list[str]], None], started: Callable[[], None]
    ) -> None:
        from watchfiles import watch

        # Past the system's watch limit, or when a folder has just gone, the scans carry on alone.
        with suppress(OSError, RuntimeError):
            batches = watch(
                *folders,
                watch_filter=None,
                recursive=False,
                step=_STEP_MS,
                debounce=_LONGEST_BATCH_MS,
                stop_event=self._stop,
                rust_timeout=250,
                yield_on_timeout=True,
                force_polling=False,
                ignore_permission_denied=True,
            )
            for number, changes in enumerate(batches):
                if changes:
                    report([path for _, path in changes])
                if number == 0:
                    started()
