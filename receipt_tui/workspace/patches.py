"""A patch as git prints it, cut into files. Secrets are masked in one file at a time, when it is asked for."""

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from receipt_tui.receipt.calls import Edit
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.workspace.credentials import hides_values, masked_hunks

MAX_PATCH_BYTES = MAX_BYTES - 1_000
CUT_NOTE = f"The diff is longer than {MAX_BYTES // 2**20} MiB, and the rest of it is left out."
CREDENTIALS_NOTE = "it holds credentials, so its values are masked"

Change = Literal["added", "changed", "deleted", "renamed"]

_NOT_SHOWN = "Not shown: "


@dataclass(frozen=True)
class FileDiff:
    path: str
    change: Change
    hunks: str = field(default="", repr=False)
    """Not masked. Show `lines()`."""
    old_path: str | None = None
    remark: str | None = None

    @cached_property
    def added(self) -> int:
        return self.hunks.count("\n+") + self.hunks.startswith("+")

    @cached_property
    def removed(self) -> int:
        return self.hunks.count("\n-") + self.hunks.startswith("-")

    @property
    def note(self) -> str | None:
        """What the lines don't tell: that the file is binary, has a new mode, or was not read."""
        return CREDENTIALS_NOTE if self.hunks and any(map(hides_values, self._paths)) else self.remark

    def lines(self) -> list[str]:
        return self.masked_hunks.split("\n") if self.hunks else []

    @cached_property
    def masked_hunks(self) -> str:
        return masked_hunks(self.hunks, *self._paths)

    def summary(self) -> str:
        """As `src/app.py (+3 -1)`."""
        name = f"{self.old_path} → {self.path}" if self.old_path else self.path
        facts: list[str] = [self.change] if self.change in ("added", "deleted") else []
        facts += [f"+{self.added} -{self.removed}"] if self.hunks else filter(None, [self.remark])
        return f"{name} ({', '.join(facts)})" if facts else name

    @property
    def _paths(self) -> list[str]:
        return [path for path in (self.path, self.old_path) if path]


class Diff(NamedTuple):
    title: str
    files: list[FileDiff]
    notes: list[str]


def diff_from(title: str, patch: str, *notes: str) -> Diff:
    return Diff(title, parse_patch(patch), [*notes, *([CUT_NOTE] if _is_cut(patch) else [])])


def parse_patch(patch: str) -> list[FileDiff]:
    return [_file_diff(part) for part in _parts(patch)]


def masked_patch(patch: str) -> str:
    """Fit to be stored: masked, and within the limit."""
    patch = mark_if_cut(patch)
    parts = []
    for part in _parts(patch):
        file = _file_diff(part)
        heading = mask_secrets(part.partition("\n@@")[0])
        parts.append(f"{heading}\n{file.masked_hunks}\n" if file.hunks else f"{heading}\n")
    # A mask can be longer than what it hides.
    return mark_if_cut("".join(parts) + (f"{CUT_NOTE}\n" if _is_cut(patch) else ""))


def mark_if_cut(patch: str) -> str:
    """Cuts at the end of a line, as half a secret would no longer be found."""
    data = patch.removesuffix(f"{CUT_NOTE}\n").encode(errors="surrogateescape")
    if len(data) <= MAX_PATCH_BYTES:
        return patch
    kept = data[: data.rfind(b"\n", 0, MAX_PATCH_BYTES) + 1]
    return kept.decode(errors="surrogateescape") + f"{CUT_NOTE}\n"


def unshown_part(path: str, change: Change, why: str) -> str:
    """A file's part of a patch, for one whose contents were not read."""
    return f"{_heading(path, change)}{_NOT_SHOWN}{why}\n"


def part_of(path: str, hunks: str, change: Change = "changed") -> str:
    """A file's part of a patch."""
    if not hunks.startswith("@@"):
        hunks = f"@@\n{hunks}"
    # A line without a sign could pass for the heading of another file.
    signed = re.sub(r"(?m)^(?=[^-+ @\\\n])", " ", hunks.removesuffix("\n"))
    return f"{_heading(path, change)}{signed}\n"


def file_of_edit(edit: Edit) -> FileDiff:
    change: Change = "deleted" if edit.deletes else "changed"
    return FileDiff(edit.path, change, edit.diff)


def _heading(path: str, change: Change) -> str:
    mode = {"added": "new file mode 100644\n", "deleted": "deleted file mode 100644\n"}.get(change, "")
    return f"diff --git {_quote(f'a/{path}')} {_quote(f'b/{path}')}\n{mode}"


def _is_cut(patch: str) -> bool:
    return f"\n{patch[-len(CUT_NOTE) - 2 :]}".endswith(f"\n{CUT_NOTE}\n")


def _parts(patch: str) -> list[str]:
    text = "\n" + (patch.removesuffix(f"{CUT_NOTE}\n") if _is_cut(patch) else patch).removesuffix("\n")
    # No line of a hunk starts like git's heading. A patch from `diff -u` has only the two names.
    heading = r"diff --git " if "\ndiff --git " in text else r"--- [^\n]*\n\+\+\+ [^\n]*\n@@"
    return re.split(rf"\n(?={heading})", text)[1:]


def _file_diff(part: str) -> FileDiff:
    heading, mark, rest = part.partition("\n@@")
    lines = [line.removesuffix("\r") for line in heading.split("\n")]

    def after(label: str) -> str | None:
        return next((line[len(label) :] for line in lines if line.startswith(label)), None)

    old, new = _side(after("--- ")), _side(after("+++ "))
    renamed_from, renamed_to = after("rename from "), after("rename to ")
    path = _unquote(renamed_to) if renamed_to else new or old or _path_in_heading(lines[0])
    change: Change = "renamed" if renamed_from else "changed"
    if after("new file mode") or (new and not old):
        change = "added"
    elif after("deleted file mode") or (old and not new):
        change = "deleted"
    remark = after(_NOT_SHOWN)
    if after("Binary files ") or after("GIT binary"):
        remark, mark = "binary", ""
    elif mode := after("new mode "):
        remark = f"mode {after('old mode ')} → {mode}"
    return FileDiff(path, change, mark and f"@@{rest}", renamed_from and _unquote(renamed_from), remark)


def _side(named: str | None) -> str | None:
    name = _unquote((named or "").partition("\t")[0])
    return re.sub("^[ab]/", "", name) if name not in ("", "/dev/null") else None


def _path_in_heading(line: str) -> str:
    """Without a rename, the two names are the same, whatever spaces they hold."""
    names = line.removeprefix("diff --git ")
    return _unquote(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _quote(name: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def _unquote(name: str) -> str:
    if not re.fullmatch(r'"(?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7][0-7])*"', name):
        return name
    as_bytes = codecs.decode(name[1:-1].encode(errors="surrogateescape"), "unicode_escape").encode("latin-1")
    return as_bytes.decode(errors="surrogateescape")
