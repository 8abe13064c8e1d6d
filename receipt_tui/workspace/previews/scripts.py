"""The text of the files that a command runs or applies."""

import os
import re
from collections.abc import Callable, Iterable

from receipt_tui.receipt.bindings import BindingKind
from receipt_tui.text.brevity import counted
from receipt_tui.text.diffs import diff_texts
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.workspace.credentials import hides_values
from receipt_tui.workspace.patches import part_of, unshown_part
from receipt_tui.workspace.previews.digests import bind
from receipt_tui.workspace.previews.named_files import Named
from receipt_tui.workspace.previews.paths import files_matching, manifests_under, text_in
from receipt_tui.workspace.previews.preview import Preview, joined, listing

_MOST_BOUND = 200
_MOST_IN_DIFF = 50
_MOST_QUOTED = 2
_QUOTED_LINES = 15
_QUOTED_WIDTH = 200


def preview_files(named: Iterable[Named], folder: str, may_quote: Callable[[str], bool]) -> Preview:
    """A file that is missing is bound too, or it could be written after the approval."""
    every = list(dict.fromkeys(named))[:_MOST_BOUND]
    code = {file: each.first_line for each in every if each.is_code for file in _files_of(each)}
    names = [path.removeprefix(f"{folder.rstrip('/')}/") for path in code]
    previews = [
        _preview_file(path, name, code[path], may_quote)
        for path, name in zip(code, names[:_MOST_IN_DIFF], strict=False)
    ]
    lines = [line for preview in previews[:_MOST_QUOTED] for line in preview.lines]
    if rest := names[_MOST_QUOTED:]:
        lines += listing("Also uses", rest)
    bindings = [
        bind(kind, path) for kind, path in dict.fromkeys((_kind_of(each), each.path) for each in every)
    ]
    return joined(previews)._replace(lines=lines, bindings=bindings)


def _kind_of(named: Named) -> BindingKind:
    return "pattern" if named.is_pattern else "folder" if os.path.isdir(named.path) else "file"


def _files_of(named: Named) -> list[str]:
    return manifests_under(named.path) if _kind_of(named) == "folder" else files_matching(named.path)


def _preview_file(path: str, name: str, first_line: int, may_quote: Callable[[str], bool]) -> Preview:
    is_secret = hides_values(path) or hides_values(os.path.realpath(path))
    text = text_in(path) if not is_secret and may_quote(path) else None
    if text is None:
        why = "it holds credentials" if is_secret else "it is large, is not text, or may not be read"
        return Preview([f"Uses {name}, which is not shown: {why}."], unshown_part(name, "changed", why))
    lines = mask_secrets(text).removesuffix("\n").split("\n")
    cut = (line[:_QUOTED_WIDTH] + " …" * (len(line) > _QUOTED_WIDTH) for line in lines[first_line:])
    extent = f"from line {first_line + 1}" if first_line else counted(len(lines), "line")
    # Shown as unchanged lines, since the command reads the file and doesn't write it.
    whole = re.sub(r"(?m)^\+", " ", diff_texts("", text))
    return Preview(listing(f"Uses {name} ({extent})", cut, _QUOTED_LINES), part_of(name, whole))
