"""Real processes that start in a millisecond, and can belong to another account."""

import importlib
import multiprocessing
import os
import pkgutil
import tempfile
import traceback
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

import receipt_tui

forking = multiprocessing.get_context("fork")
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root, to act as other accounts")


class Child:
    """Runs a function. As a context manager, it leaves no process behind."""

    def __init__(self, work, *arguments):
        self._results, sending = forking.Pipe(duplex=False)
        self._process = forking.Process(target=_report, args=(sending, work, arguments), daemon=True)
        self._process.start()
        sending.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self._process.kill()
        self._process.join()

    def result(self, seconds=120):
        """What the function returned; None if the process was killed before that."""
        assert self._results.poll(seconds), "the child process hangs"
        try:
            value, failure = self._results.recv()
        except EOFError:
            return None
        assert not failure, failure
        return value


def _report(sending, work, arguments):
    try:
        sending.send((work(*arguments), None))
    except BaseException:
        sending.send((None, traceback.format_exc()))


def become(uid, groups=(), umask=0o022):
    """For a child. The ids need no entry in /etc/passwd."""
    os.setgroups(groups)
    os.setgid(uid)
    os.setuid(uid)
    os.umask(umask)


@cache
def import_everything():
    """Another account may have no way into the folders that hold Python and the project."""
    for module in pkgutil.walk_packages(receipt_tui.__path__, "receipt_tui."):
        if module.name.split(".")[1] not in ("__main__", "adapters", "console"):
            importlib.import_module(module.name)
    for name in ("yaml", "difflib", "encodings.utf_8_sig"):
        importlib.import_module(name)


@contextmanager
def reachable_folder():
    """Other accounts can't enter pytest's own folders."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
