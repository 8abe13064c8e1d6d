"""Notes the state of a repository when a turn begins, without making the agent wait for git.

The prompt hook imports this, so it imports nothing slow. A child process does the work while the model thinks.
"""

import fcntl
import os

_LOCK = "start.lock"
_LONGEST_WORK_SECONDS = 20


def begin_turn(project: str, folder: str) -> None:
    """`folder` is the run's own, and keeps the state until `changes.changes_since` has read it."""
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        lock = os.open(os.path.join(folder, _LOCK), os.O_RDONLY | os.O_CREAT, 0o600)
    except OSError:
        return
    try:
        # The child inherits the lock and holds it until it ends.
        fcntl.flock(lock, fcntl.LOCK_SH)
        if os.fork() == 0:
            _work_alone(project, folder, lock)
    except OSError:
        pass
    finally:
        os.close(lock)


def await_turn_start(folder: str) -> bool:
    """Returns once the state is noted, so that no edit overtakes it. False when no turn was begun."""
    try:
        lock = os.open(os.path.join(folder, _LOCK), os.O_RDONLY)
    except OSError:
        return False
    fcntl.flock(lock, fcntl.LOCK_EX)
    os.close(lock)
    return True


def _work_alone(project: str, folder: str, lock: int) -> None:
    try:
        # The agent waits until the hook's streams are closed, and may kill the hook's process group.
        os.setsid()
        lock = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 3)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        os.closerange(3, lock)
        os.closerange(lock + 1, max(256, lock + 64))
        import signal
        from pathlib import Path

        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_LONGEST_WORK_SECONDS)
        # Two prompts in quick succession take turns.
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
        from receipt_tui.workspace.snapshots import save_snapshot

        save_snapshot(Path(project), Path(folder))
    finally:
        os._exit(0)
