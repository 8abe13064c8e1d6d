"""Describes an agent CLI's own tools in the policy's terms: as reads, edits, searches and fetches."""

from collections.abc import Iterable

from receipt_tui.adapters.hooks.host import Arguments, text
from receipt_tui.errors import BadInput
from receipt_tui.receipt.calls import Call, Edit
from receipt_tui.text.diffs import diff_texts


def as_read(call: Call, *paths: str) -> Call:
    _require_plain(paths)
    return call._replace(known_class="read", reads=paths)


def as_edits(call: Call, *edits: Edit) -> Call:
    _require_plain(edit.path for edit in edits)
    return call._replace(known_class="write", edits=edits)


def _require_plain(paths: Iterable[str]) -> None:
    """Hosts tidy such a path, and would then open another file than the one that was judged."""
    for path in paths:
        if path != path.strip() or "\0" in path:
            raise BadInput(f"the path {path!r} has blanks around it or a null in it: give it plainly")


def whole_file(arguments: Arguments) -> Edit:
    content = text(arguments, "content")
    return Edit(text(arguments, "file_path"), diff_texts("", content), content=content)


def text_replaced(path: str, change: Arguments, everywhere: object) -> Edit:
    """Line numbers count from the start of the replaced text."""
    diff = diff_texts(text(change, "old_string"), text(change, "new_string"))
    return Edit(path, f"@@ every occurrence @@\n{diff}" if everywhere else diff)


def as_listing(call: Call, folder: str, pattern: str) -> Call:
    """A tool that finds files by name."""
    top = searched(folder, pattern)
    _require_plain([top])
    return call._replace(known_class="read", acts_like=("find", _not_an_option(top)))


def as_search(call: Call, folder: str, globs: Iterable[str], *options: str) -> Call:
    """A tool that reads files as ripgrep does, hidden ones included."""
    globs = list(globs)
    named = [searched(folder, glob) for glob in globs if glob.startswith(("/", "~")) or ".." in glob]
    words = ("rg", "--hidden", *options, *(f"--glob={glob}" for glob in globs), "--", "", folder, *named)
    return as_read(call, folder)._replace(acts_like=words)


def as_fetch(call: Call, *addresses: str) -> Call:
    """A tool that fetches pages, or asks a search engine."""
    return call._replace(acts_like=("curl", "--", *(addresses or ["https://search.invalid"])))


def searched(folder: str, pattern: str) -> str:
    """The path under which a pattern matches: it can name a file, or climb out of the folder."""
    fixed = pattern
    for wildcard in "*?[{(":
        if wildcard in fixed:
            fixed = fixed.partition(wildcard)[0].rpartition("/")[0] or ("/" if pattern[0] == "/" else ".")
    # What follows a wildcard could lead anywhere if it climbs or offers other roots.
    rest = pattern.removeprefix(fixed)
    if ".." in rest or any(f"{opener}{root}" in rest for opener in "{,(|" for root in "/~"):
        fixed = "/"
    return fixed if fixed.startswith(("/", "~")) else f"{folder}/{fixed}"


def _not_an_option(path: str) -> str:
    return path if path.startswith(("/", "~")) else f"./{path}"
