"""Which files git, and so ripgrep, ignores. Asking git would cost a search more than its walk does."""

import posixpath
from collections.abc import Iterable

from receipt_tui.policy.places import Disk
from receipt_tui.policy.words import depths_matched, fits_glob

GITS_IGNORE_FILES = (".gitignore",)
RIPGREPS_IGNORE_FILES = (".gitignore", ".ignore", ".rgignore")

_Rule = tuple[str, str, bool]
"""The folder of an ignore file, one of its patterns, and whether that ignores or takes back."""


class Ignores:
    def __init__(self, rules: list[_Rule]) -> None:
        self._rules = rules
        # A name can fit a pattern only if it ends as the pattern does, and most end as none do.
        self._endings = tuple({_plain_ending(pattern) for _, pattern, _ in rules} - {""})
        self._open_ended = [rule for rule in rules if not _plain_ending(rule[1])]

    def with_files(self, folder: str, names: Iterable[str], disk: Disk) -> "Ignores":
        lines = (line.rstrip() for name in names for line in disk.start_of(f"{folder}/{name}").splitlines())
        added = [
            (folder, line.removeprefix("!"), line[0] != "!") for line in lines if line and line[0] != "#"
        ]
        return Ignores([*self._rules, *added]) if added else self

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether it is ignored. None when no rule speaks of it."""
        for folder, pattern, ignores in reversed(
            self._rules if path.endswith(self._endings) else self._open_ended
        ):
            applies = is_folder or not pattern.endswith("/")
            if applies and fits_path(path[len(folder) :].lstrip("/"), pattern.rstrip("/")):
                return ignores
        return None


def work_tree_above(folder: str, disk: Disk) -> str | None:
    while not disk.exists(f"{folder}/.git"):
        if folder == "/":
            return None
        folder = posixpath.dirname(folder)
    return folder


def ignores_above(folder: str, work_tree: str, names: Iterable[str], disk: Disk) -> Ignores:
    """The rules that reach a folder from those above it, in the ignore files with these names."""
    ignores, above = Ignores([]).with_files(work_tree, [".git/info/exclude"], disk), work_tree
    for name in filter(None, folder.removeprefix(work_tree).split("/")):
        ignores, above = ignores.with_files(above, names, disk), posixpath.join(above, name)
    return ignores


def fits_path(path: str, glob: str) -> bool:
    """As in an ignore file: a glob with no slash fits a name at any depth."""
    if "/" not in glob:
        return fits_glob(path.rpartition("/")[2], glob)
    return path.count("/") + 1 in depths_matched(path, glob.strip("/"))


def _plain_ending(pattern: str) -> str:
    name = pattern.rstrip("/").rpartition("/")[2]
    return name[max(name.rfind(mark) for mark in "*?]") + 1 :]
