"""Compares a receipt's claims with the disk. It only reads, and only under the operator's roots."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.workspace.findings import Finding, finding
from receipt_tui.workspace.git_probes import (
    CLEAN_CLAIM,
    UNPUSHED_CLAIM,
    RecordedCommands,
    repository_findings,
)
from receipt_tui.workspace.mentions import is_plainly_a_file, path_in
from receipt_tui.workspace.repository import Checkout, Repository, open_repository, work_tree_of
from receipt_tui.workspace.roots import Roots

MAX_ATTACHMENT_BYTES = 512 * 1024
_MOST_TRIED = 12
_NO_ROOTS = (
    "no roots are set: install the hook in the project, or list the folders that may be looked at "
    "as roots = [...] in config.toml"
)


class Prober:
    def __init__(
        self,
        receipt: Receipt,
        roots: Sequence[Path],
        folder: Path | None,
        inbox: Path,
        why_no_roots: str = _NO_ROOTS,
        recorded: RecordedCommands = lambda work_tree, since: (),
    ) -> None:
        """`folder` holds the receipt. Attachments may lie beside it, if that is inside the inbox."""
        self.receipt = receipt
        self.roots = Roots(roots)
        self.inbox = Roots([inbox])
        self.folder = folder
        self._why_no_roots = why_no_roots
        self._recorded = recorded

    def findings(self) -> Iterator[Finding]:
        receipt = self.receipt
        if receipt.workspace:
            yield finding(f"workspace {receipt.workspace} exists", self._workspace_exists)
        yield from self.file_findings()
        yield from self.git_findings()

    def file_findings(self) -> Iterator[Finding]:
        for kind, items in (("artifact", self.receipt.artifacts), ("evidence", self.receipt.attachments)):
            for item in items:
                yield finding(
                    f"{kind} {item.text} exists", partial(self._exists, item.text, kind == "evidence")
                )

    def lasting_findings(self) -> Iterator[Finding]:
        """Only claims that stay true. A workspace may since have been removed, or worked in again."""
        receipt = self.receipt
        if receipt.commit:
            yield from (
                each for each in self.git_findings() if each.claim not in (CLEAN_CLAIM, UNPUSHED_CLAIM)
            )
        if receipt.workspace and finding("", self._workspace_exists).verdict == "confirmed":
            on_this_branch = not receipt.branch or receipt.branch == Checkout(str(self._workspace())).branch()
            # A file may be missing only because another branch is checked out.
            for item in receipt.artifacts[:_MOST_TRIED] if on_this_branch else ():
                if is_plainly_a_file(item.text, receipt.traits.free_form):
                    yield finding(f"artifact {item.text} exists", partial(self._exists, item.text, True))

    def read_attachment(self, mention: str) -> str:
        """Of a long file, the end: that is where a log has its result."""
        if not (found := self._locate(mention, beside=True)):
            raise Unreadable("there is no such file")
        roots, path = found
        with roots.open(path) as descriptor:
            skipped = max(0, os.fstat(descriptor).st_size - MAX_ATTACHMENT_BYTES)
            data = os.pread(descriptor, MAX_ATTACHMENT_BYTES, skipped)
        if b"\0" in data:
            raise Unreadable(f"it is not text: open {path} in another program")
        text = data.decode("utf-8-sig", "backslashreplace")
        # The cut line goes whole, or the tail of a secret would be shown unmasked.
        return f"[the first {skipped:,} bytes are left out]\n" + text.partition("\n")[2] if skipped else text

    def _workspace(self) -> Path | None:
        """None when it is named and is not there."""
        if not self.roots.folders:
            raise Unreadable(self._why_no_roots)
        named = self.receipt.workspace or ""
        if not named:
            raise Unreadable("the receipt names no workspace")
        name = path_in(named) or named.strip("` ")
        candidates = [root / os.path.expanduser(name) for root in self.roots.folders]
        if found := next(filter(self.roots.exists, candidates), None):
            return self.roots.confine(found)
        if not os.path.isabs(name):
            raise Unreadable(f"no root holds a workspace named {name}")
        return None

    def _workspace_exists(self) -> tuple[bool, str]:
        workspace = self._workspace()
        return (True, f"found {workspace}") if workspace else (False, "there is no such folder")

    def _locate(self, mention: str, beside: bool) -> tuple[Roots, Path] | None:
        """None only when the receipt says where the file is, and it is not there."""
        if not (name := path_in(mention)):
            raise Unreadable("it names no file")
        path = Path(os.path.expanduser(name))
        if beside and self.folder and _holds(self.inbox, self.folder / path):
            return self.inbox, self.folder / path
        if not (path.is_absolute() or self.receipt.workspace):
            for root in self.roots.folders:
                if _holds(self.roots, root / path):
                    return self.roots, root / path
        if not path.is_absolute():
            if not (workspace := self._workspace()):
                return None
            path = workspace / path
        return (self.roots, path) if self.roots.exists(path) else None

    def _exists(self, mention: str, beside: bool) -> tuple[bool, str]:
        if not (found := self._locate(mention, beside)):
            return False, "there is no such file"
        real = found[0].confine(found[1])
        if not (real.is_file() or real.is_dir()):
            raise Unreadable(f"{real} is not a regular file")
        return True, f"found {real}"

    @contextmanager
    def repository(self) -> Iterator[Repository]:
        """The workspace's repository. A commit that is no hash is refused, since git could take it for an option."""
        if self.receipt.commit and not re.fullmatch("[0-9a-fA-F]{4,64}", self.receipt.commit):
            raise Unreadable("it is not a commit hash")
        workspace = self._workspace() if self.receipt.workspace else self._likely_workspace()
        if not workspace:
            raise Unreadable("the workspace is not there")
        with open_repository(workspace, self.roots) as repository:
            yield repository

    def _likely_workspace(self) -> Path:
        """For a receipt that names no workspace: a root with its commit, else its project, else the folder it is in."""
        if not self.roots.folders:
            raise Unreadable(self._why_no_roots)
        project, likely = self.receipt.project, []
        if project:
            likely = [
                root if root.name == project else root / os.path.expanduser(project)
                for root in self.roots.folders
            ]
        elif self.folder:
            with suppress(Unreadable):
                likely = list(filter(None, [work_tree_of(self.folder, self.roots)]))
        likely = [folder for folder in likely if _holds(self.roots, folder / ".git")]
        candidates = list(dict.fromkeys([*likely, *self.roots.folders]))[:_MOST_TRIED]
        for folder in candidates if self.receipt.commit else ():
            with suppress(Unreadable), open_repository(folder, self.roots) as repository:
                if repository.commit_named(self.receipt.commit or ""):
                    return folder
        if not likely:
            raise Unreadable("the receipt names no workspace")
        return likely[0]

    def git_findings(self) -> list[Finding]:
        commit, branch = self.receipt.commit, self.receipt.branch
        if not (commit or branch):
            return []
        claim = f"commit {commit} exists" if commit else f"branch {branch} exists"
        try:
            with self.repository() as repository:
                return list(repository_findings(self.receipt, repository, claim, self._recorded))
        except Unreadable as why:
            return [Finding(claim, "not checkable", str(why))]


def _holds(roots: Roots, path: Path) -> bool:
    try:
        return roots.exists(path)
    except Unreadable:
        return False
