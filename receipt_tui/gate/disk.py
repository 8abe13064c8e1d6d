"""Gives the policy what it can't fetch, since it does no I/O: its rules, the folders around a call, and the disk."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from receipt_tui.errors import BadInput, Unreadable
from receipt_tui.policy.judge import judge
from receipt_tui.policy.places import Disk, Surroundings, is_within
from receipt_tui.policy.rules import Policy
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.inbox import run_logs
from receipt_tui.storage.store import Store

_MAX_MATCHES = 1_000
_MAX_WILD_FOLDERS = 3
_START_BYTES = 256 * 1024


def current_policy(store: Store) -> Policy:
    table = store.policy_table()
    if not table:
        return Policy()
    from receipt_tui.policy.policy_file import read_policy

    try:
        return read_policy(table)
    except BadInput as error:
        raise BadInput(f"{store.policy_file}: {error}") from None


def may_quote(store: Store, call: Call, path: str) -> bool:
    """Agents can read the inbox, so a receipt quotes only a file that policy would let this one read."""
    reading = call._replace(command=None, known_class="read", reads=(path,), edits=(), arguments={})
    ruling = judge(reading, current_policy(store), surroundings_of(store, call))
    return ruling.effect == "allow" and not ruling.sensitive_read


def surroundings_of(store: Store, call: Call) -> Surroundings:
    real = os.path.realpath
    cwd = real(call.cwd or call.project or ".")
    libraries = f"{sys.prefix}/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    package = os.path.dirname(os.path.dirname(__file__))
    our_receipts = (f"{store.inbox}/{folder}" for folder in (run_logs.FOLDER, run_logs.TURNS_FOLDER))
    own_files = (package, libraries, f"{sys.prefix}/pyvenv.cfg", *our_receipts)
    temporary = {"TMPDIR": os.environ["TMPDIR"]} if os.environ.get("TMPDIR") else {}
    return Surroundings(
        project=real(call.project or cwd),
        cwd=cwd,
        user_home=real(os.path.expanduser("~")),
        disk=RealDisk(),
        home=str(store.home),
        inbox=str(store.inbox),
        own_files=tuple(map(real, own_files)),
        scratch=tuple(dict.fromkeys(map(real, ("/tmp", "/var/tmp", *temporary.values())))),
        variables=temporary,
    )


class RealDisk(Disk):
    """Made anew for each call, so what it remembers is never old."""

    def __init__(self) -> None:
        self._resolved: dict[str, str] = {}

    def resolve(self, path: str) -> str:
        if path not in self._resolved:
            try:
                self._resolved[path] = os.path.realpath(path)
            except ValueError:  # No file can have this name.
                self._resolved[path] = os.path.normpath(path)
        return self._resolved[path]

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def matches(self, pattern: str, folder: str) -> list[str] | None:
        import glob

        if sum(map(glob.has_magic, pattern.split("/"))) > _MAX_WILD_FOLDERS or pattern.startswith("/**"):
            return None
        # zsh takes ** for any number of folders, which includes the one folder that bash takes it for.
        matches = sorted(islice(glob.iglob(pattern, root_dir=folder, recursive=True), _MAX_MATCHES + 1))
        return matches if len(matches) <= _MAX_MATCHES else None

    def entries(self, folder: str) -> Iterator[tuple[str, bool | None]]:
        with suppress(OSError, ValueError), os.scandir(folder) as entries:
            yield from ((entry.name, None if entry.is_symlink() else entry.is_dir()) for entry in entries)

    def start_of(self, path: str) -> str:
        with suppress(OSError, ValueError):
            if stat.S_ISREG(os.stat(path).st_mode):  # Opening a pipe would wait for ever.
                with open(path, "rb") as file:
                    return file.read(_START_BYTES).decode(errors="replace").removeprefix("\ufeff")
        return ""

    def shares_repository(self, path: str, project: str) -> bool:
        """The repository's own list decides, since any folder can claim to be a worktree."""

        def named_in(folder: str, file: str) -> str:
            return os.path.join(folder, self.start_of(os.path.join(folder, file)).strip())

        # In a linked worktree `.git` is a file, which names that worktree's own folder in the repository.
        own = self.start_of(f"{project}/.git").removeprefix("gitdir:").strip()
        common = self.resolve(named_in(os.path.join(project, own), "commondir") if own else f"{project}/.git")
        links = [
            named_in(f"{common}/worktrees/{name}", "gitdir")
            for name, _ in self.entries(f"{common}/worktrees")
        ]
        trees = [os.path.dirname(self.resolve(link)) for link in (*links, common) if link.endswith("/.git")]
        return any(is_within(path, tree) for tree in trees if own or tree != project)

    def is_tracked(self, path: str) -> bool:
        if not self.exists(path):
            return False
        from pathlib import Path

        from receipt_tui.workspace.repository import open_repository, work_tree_of

        try:
            if not work_tree_of(Path(path).parent):
                return False
            with open_repository(Path(path).parent) as repository:
                name = os.path.relpath(path, repository.work_tree)
                return bool(repository.git("ls-files", "--", f":(literal){name}", cut_at=1))
        except Unreadable:
            return True

    def untracked(self, folder: str, pathspecs: list[str], with_ignored: bool) -> list[str] | None:
        from pathlib import Path

        from receipt_tui.workspace.repository import open_repository

        with suppress(Unreadable), open_repository(Path(folder)) as repository:
            return repository.untracked(folder, pathspecs, with_ignored)
        return None

    def branch(self, folder: str) -> str | None:
        from receipt_tui.workspace.repository import Checkout

        return Checkout(folder).branch() if self.exists(folder) else None
