"""Starts git with none of this machine's settings, and with limits on its time and output."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import cause_of

PATIENCE_SECONDS = 10.0
MAX_OUTPUT_BYTES = 64 * 2**20


def run_git(
    scratch: Path,
    arguments: Sequence[str],
    *,
    feed: str = "",
    environment: Mapping[str, str] | None = None,
    cut_at: int | None = None,
) -> str:
    """Its output. With `cut_at`, git is stopped after that many bytes. Raises `Unreadable` when it fails."""
    most = cut_at or MAX_OUTPUT_BYTES
    with tempfile.TemporaryFile(dir=scratch) as fed, tempfile.TemporaryFile(dir=scratch) as errors:
        os.pwrite(fed.fileno(), os.fsencode(feed), 0)
        try:
            git = subprocess.Popen(
                ["git", *arguments],
                cwd=scratch,
                env=_bare_environment(scratch) | dict(environment or {}),
                stdin=fed,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise Unreadable(f"git can't be run: {cause_of(error)}") from None
        output = _output_of(git, most)
        complaint = os.pread(errors.fileno(), 200, 0).decode(errors="replace").strip()
    if len(output) >= most:
        if not cut_at:
            raise Unreadable(f"git's answer is longer than {MAX_OUTPUT_BYTES // 2**20} MiB")
    elif git.returncode < 0:
        raise Unreadable(f"git gave no answer within {PATIENCE_SECONDS:g} seconds")
    elif git.returncode:
        raise Unreadable(f"git says: {complaint}")
    return os.fsdecode(output)


def _output_of(git: "subprocess.Popen[bytes]", most: int) -> bytes:
    deadline = threading.Timer(PATIENCE_SECONDS, git.kill)
    deadline.daemon = True
    deadline.start()
    try:
        # Leaving the block closes the pipe, which ends a git that has more to say.
        with git:
            assert git.stdout
            return git.stdout.read(most)
    finally:
        deadline.cancel()


def _bare_environment(scratch: Path) -> dict[str, str]:
    return {
        # A relative entry in PATH could find a program in the workspace.
        "PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path())),
        "LC_ALL": "C",
        "GIT_CEILING_DIRECTORIES": str(scratch.parent),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
    }
