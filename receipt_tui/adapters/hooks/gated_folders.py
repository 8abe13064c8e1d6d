"""Which folders an installed hook gates.

Only a user's own settings are loaded wherever an agent starts, so our entries go there, and each begins
with a test of where that is. The test is in shell, so that other projects don't wait for Python to start
and aren't blocked when receipt-tui is removed.
"""

import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

from receipt_tui.adapters.hooks.host import Host
from receipt_tui.errors import StorageError


def scope_test(host: Host, project: Path, inner: Iterable[Path] = ()) -> str:
    """Ends the command unless the agent started in the project. An `inner` project has its own entries."""
    # Claude Code runs a hook where the model has moved to, and names where it started.
    start = f'"${{{host.start_variable}:-.}}"' if host.start_variable else "."
    outside_inner = "".join(f" && ! {_inside(host, each)}" for each in sorted(inner))
    return f"cd -P {start} 2>/dev/null; {_inside(host, project)}{outside_inner} || exit 0; "


def covers(host: Host, project: Path, folder: Path) -> bool:
    test = ["/bin/sh", "-c", f"cd -P .; {_inside(host, project)}"]
    return folder.is_dir() and subprocess.run(test, cwd=folder, capture_output=True).returncode == 0


def _inside(host: Host, project: Path) -> str:
    marked = f"git config --local {shlex.quote(_mark(host, project))} >/dev/null 2>&1"
    if prefix := git(project, "rev-parse", "--show-prefix"):
        marked += f' && case "$(git rev-parse --show-prefix)" in {shlex.quote(prefix)}*) ;; *) false;; esac'
    folder = shlex.quote(f"{str(project).rstrip('/')}/")
    # Gemini CLI would fill in a plain $PWD when it loads its settings.
    return f'case "${{PWD%/}}/" in {folder}*) ;; *) {marked};; esac'


def _mark(host: Host, project: Path) -> str:
    """A key in the repository's configuration, which its worktrees share and which moves with it."""
    return f"receipt-tui.{project}.{host.name}"


def lacks_mark(host: Host, project: Path) -> bool:
    """A project that is a linked worktree needs no mark, since one would gate the whole repository."""
    own = git(project, "rev-parse", "--absolute-git-dir")
    is_main = own is not None and Path(own).resolve() == repository_of(project)
    return is_main and git(project, "config", "--local", _mark(host, project)) is None


def add_mark(host: Host, project: Path) -> None:
    if lacks_mark(host, project) and git(project, "config", "--local", _mark(host, project), "true") is None:
        raise StorageError(f"can't write git's configuration in {project}, so its worktrees can't be gated")


def remove_mark(host: Host, project: Path, folder: Path) -> None:
    git(folder, "config", "--local", "--unset", _mark(host, project))


def repository_of(folder: Path) -> Path | None:
    common = git(folder, "rev-parse", "--git-common-dir")
    return (folder / common).resolve() if common else None


def git(folder: Path, *arguments: str) -> str | None:
    """None when git says no, or isn't installed. The repository's own monitor program is never run."""
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        ended = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    except FileNotFoundError:
        return None
    return None if ended.returncode else ended.stdout.removesuffix("\n")
