"""The state of the workspace that an approval is bound to."""

from dataclasses import dataclass
from typing import Literal

BindingKind = Literal["file", "folder", "pattern", "push", "branches", "revisions", "staged", "uncommitted"]

_SUBJECTS: dict[BindingKind, str] = {
    "file": "the contents of {}",
    "folder": "the manifests in {}",
    "pattern": "the files {}",
    "push": "the commits to be pushed",
    "branches": "the branches of {}",
    "revisions": "the commits to be pushed",
    "staged": "the changes to be committed",
    "uncommitted": "the changes to be committed",
}


@dataclass(frozen=True)
class Binding:
    """Something that a held command depends on. The gate stays closed unless it still has this digest."""

    kind: BindingKind
    place: str
    """The file, or the folder that git runs in."""
    digest: str
    words: tuple[str, ...] = ()
    """Which part of it counts: a push's arguments, revisions or paths."""

    def describe(self) -> str:
        return _SUBJECTS[self.kind].format(self.place)
