"""How to undo a turn, worked out from what it changed. Nothing here is run."""

import re
import shlex
from collections.abc import Iterator, Sequence

from receipt_tui.gate.turns.turn_record import RecordedCall
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES
from receipt_tui.text.brevity import counted, first_few
from receipt_tui.text.visible import first_line
from receipt_tui.workspace.changes import Changes

_MOST_NAMED = 12


def way_back(changes: Changes | None, edited: Sequence[str], outward: Sequence[RecordedCall]) -> str:
    """`edited` are the files that git doesn't tell of."""
    steps = list(_in_git(changes)) if changes else []
    if edited:
        steps.append(f"No earlier version is on record of {_named(edited)}.")
    pushed = changes and (changes.earlier_pushed or any(commit.pushed for commit in changes.commits))
    if pushed:
        steps.append("The push can't be undone: others may have fetched it.")
    others = [call for call in outward if not (pushed and _only_pushes(call))]
    for lasting, words in (
        (True, "Can't be undone from here"),
        (False, "May have effects that git doesn't show"),
    ):
        texts = [call.text for call in others if (call.action_class in HIGH_RISK_CLASSES) == lasting]
        if named := [f"`{first_line(text)}`" for text in dict.fromkeys(texts)]:
            steps.append(f"{words}: {_named(named)}.")
    return " ".join(steps) or "Nothing was changed."


def _only_pushes(call: RecordedCall) -> bool:
    """A forced push, or a high-risk line with other commands in it, is still named on its own."""
    if call.risk != "high":
        return bool(re.search(r"\bgit .*\bpush\b", call.text))
    return call.action_class != "destructive" and bool(re.fullmatch(r"git push[^;&|\n]*", call.text))


def _in_git(changes: Changes) -> Iterator[str]:
    uncommitted, earlier = set(changes.uncommitted), set(changes.earlier)
    files = [file for file in changes.files if file.path in uncommitted]
    own = [file for file in files if earlier.isdisjoint((file.path, file.old_path))]
    # Restoring a file that already had changes would lose those too.
    if mixed := [file.path for file in changes.files if not earlier.isdisjoint((file.path, file.old_path))]:
        yield f"Undo {_named(mixed)} by hand from the diff: there was earlier work in it."
    if changed := [file.old_path or file.path for file in own if file.change != "added"]:
        yield _command("git restore --staged --worktree --", changed, "Restore")
    if added := [file.path for file in own if file.change in ("added", "renamed")]:
        yield _command("rm --", added, "Remove")
    if changes.dropped and changes.head_before:
        lost = counted(len(changes.dropped), "commit")
        yield f"`git branch before-turn {changes.head_before[:12]}` brings back the {lost} that it dropped."
    if commits := [commit.hash[:8] for commit in changes.commits]:
        named = " ".join(commits) if len(commits) <= _MOST_NAMED else f"{commits[-1]}^..{commits[0]}"
        yield f"`git revert {named}`{', then push' if any(commit.pushed for commit in changes.commits) else ''}."
    if changes.branch_before and changes.branch != changes.branch_before:
        yield f"`git switch {shlex.quote(changes.branch_before)}` goes back to the branch that it began on."
    elif changes.pulled and changes.head_before:
        yield f"It pulled {counted(changes.pulled, 'commit')} onto {changes.head_before[:8]}."


def _command(start: str, paths: list[str], verb: str) -> str:
    if len(paths) > _MOST_NAMED:
        return f"{verb} {counted(len(paths), 'uncommitted file')}, with `{start} FILE`."
    # Git reads `*` and `[` in a path as a pattern, which could take other files with it.
    is_pattern = start.startswith("git ") and any(mark in path for path in paths for mark in "*?[:")
    program = start.replace("git", "git --literal-pathspecs") if is_pattern else start
    return f"`{program} {shlex.join(paths)}`."


def _named(paths: Sequence[str]) -> str:
    return ", ".join(first_few(_MOST_NAMED, paths))
