"""`grep -r`, ripgrep, find and their like: which folders they search, and which files they leave out."""

import json
import posixpath
from itertools import pairwise

from receipt_tui.policy import places
from receipt_tui.policy.command import Command, excluded_by
from receipt_tui.policy.programs.line_filters import files_after_pattern, read_lines
from receipt_tui.policy.programs.search_reach import Search, read_through
from receipt_tui.policy.shell.marks import LISTED, UNKNOWN
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import word_set

# ripgrep's types whose files have the type's name for an ending, or are source code anyway.
_PLAIN_TYPES = word_set(
    """json toml txt xml py python js ts typescript tsx jsx go rust java kotlin c cpp cs ruby php swift md
    markdown html css sql vue svelte"""
)
_NEGATIONS = ("!", "-not")
_GIT_EXCLUSION = "':!*{}'"


def recursive_grep(command: Command, usage: Usage, files: list[str]) -> None:
    search = Search(advice="--exclude='{}'")
    for option in usage.options:
        if option.name in ("--include", "--exclude"):
            search.globs.append((option.value or "", option.name == "--include"))
    if search.globs and not search.globs[0][1]:
        search.globs.insert(0, ("*", True))  # GNU grep reads what no glob fits, unless --include comes first.
    search.follows_links = usage.has("--dereference-recursive")
    search.skipped_folders = usage.values("--exclude-dir")
    search.hunts = _hunts(usage)
    _search(command, files, search, lists=usage.has("--files-with-matches"))


def ripgrep(command: Command, usage: Usage) -> None:
    unrestricted = sum(option.name == "--unrestricted" for option in usage.options)
    search = Search(advice="-g '!{}'")
    search.hidden = usage.has("--hidden") or unrestricted > 1
    search.ignored = usage.has("--no-ignore*") or unrestricted > 0
    search.is_ripgrep, search.follows_links = True, usage.has("--follow")
    for option in usage.options:
        if option.value and option.name in ("--glob", "--iglob"):
            search.add_glob(option.value.lower() if option.name == "--iglob" else option.value)
    search.types = [f"*.{name}" if name in _PLAIN_TYPES else "*" for name in usage.values("--type")]
    search.hunts = _hunts(usage)
    if usage.has("--files"):
        _list(command, usage.operands or ["."], search)
    elif (files := files_after_pattern(command, usage)) or not command.stdin:
        _search(command, files, search, lists=usage.has("--files-with-matches"))
    else:
        read_lines(command, usage, files)


def git_grep(command: Command, usage: Usage) -> None:
    disk, has_untracked = command.surroundings.disk, usage.has("--untracked")
    search = Search(ignored=usage.has("--no-exclude-standard") or not has_untracked, advice=_GIT_EXCLUSION)
    folders = []
    for name in files_after_pattern(command, usage):
        if (glob := excluded_by(name)) is not None:
            search.globs.append((glob, False))
        elif name in (usage.after_dashes or ()) or disk.exists(posixpath.join(command.folder, name)):
            folders += ["." if "*" in name or name.startswith(":") else name]
            search.globs.insert(0, (posixpath.basename(name) if "*" in name else "*", True))
        else:  # It may be a revision, and then the whole folder is searched.
            folders += [".", name.rpartition(":")[2]]
    _search(command, folders, search)
    for file in [file for file in command.files if file.role == "found" and not has_untracked]:
        if disk.exists(file.path) and not disk.is_tracked(file.path):
            command.files.remove(file)


def diff(command: Command, usage: Usage) -> None:
    """Given folders, it prints their files."""
    search = Search(advice="--exclude='{}'")
    search.globs = [(glob, False) for glob in usage.values("--exclude")]
    if usage.has("--brief"):
        command.note_possible_files("tree", usage.operands)
    else:
        read_through(command, usage.operands, search)


def find(command: Command, usage: Usage) -> None:
    words = usage.arguments[usage.arguments[:1] in (["-L"], ["-H"], ["-P"], ["-E"]) :]
    first_test = next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    folders, tests = words[:first_test] or ["."], words[first_test:]
    search = Search(advice="! -name '{}'")
    search.follows_links = True
    is_negated_twice = any(one in _NEGATIONS and other in _NEGATIONS for one, other in pairwise(tests))
    is_plain = {"-o", "-or", ",", "("}.isdisjoint(tests) and not is_negated_twice
    for at, word in enumerate(tests):
        if word == "-name" and is_plain and tests[at + 1 :]:
            takes = at == 0 or tests[at - 1] not in _NEGATIONS
            search.globs.insert(0 if takes else len(search.globs), (tests[at + 1], takes))
        elif word == "-delete":
            _delete_found(command, folders, search)
        elif word.startswith(("-fprint", "-fls", "-files0-from", "-rm")):
            command.raise_to("change", "writes or removes files")
        elif word.startswith(("-exec", "-ok")) and word != "-executable" and not command.wraps:
            command.raise_to("run", "has an option that runs another program")
            found = f"{folders[0]}/{search.globs[0][0] if search.globs else '{}'}"
            end = next((end for end in range(at, len(tests)) if tests[end] in (";", "+")), None)
            command.wraps = [found if each == "{}" else each for each in tests[at + 1 : end]]
    _list(command, folders, search)
    if any(word.startswith(("-printf", "-ls")) for word in tests):
        command.prints = UNKNOWN


def tracked_files(command: Command, usage: Usage) -> None:
    stays_here = not any(".." in name or name.startswith((":", "/")) for name in usage.operands)
    if stays_here and not usage.has("--others", "--ignored", "--format"):
        search = Search(ignored=False, advice=_GIT_EXCLUSION)
        if all("*" in name for name in usage.operands):
            search.globs = [(posixpath.basename(name), True) for name in usage.operands]
        _list(command, ["."], search)


def read_listed(command: Command) -> None:
    """For `xargs`, when its input is what `_list` printed."""
    search = Search()
    folders, settings = json.loads(command.stdin.removeprefix(LISTED))
    vars(search).update(settings)
    read_through(command, folders, search)


def _hunts(usage: Usage) -> bool:
    """Whether the pattern looks like the name of a secret setting, such as `API_KEY`."""
    patterns = usage.values("--regexp") or usage.operands[:1]
    return any(
        word.upper() in pattern for pattern in patterns for word in ("key", "token", "secret", "password")
    )


def _search(command: Command, names: list[str], search: Search, lists: bool = False) -> None:
    disk = command.surroundings.disk
    # If none of them is there, an option that the table lacks may have taken the pattern's place.
    are_missing = not any(disk.exists(posixpath.join(command.folder, name)) for name in names)
    if not names or (are_missing and disk.exists(command.folder)):
        names = [*names, "."]
    read_through(command, names, search)
    if lists:
        _list(command, names, search)


def _list(command: Command, folders: list[str], search: Search) -> None:
    """The command prints the names of these files, which an `xargs` after it may go on to read."""
    paths = [file.path for name in folders if (file := command.note_file("tree", name))]
    command.prints = LISTED + json.dumps([paths, vars(search)])


def _delete_found(command: Command, folders: list[str], search: Search) -> None:
    around = command.surroundings
    paths = [f"{folder}/{glob}" for folder in folders for glob, takes in search.globs if takes]
    if paths and all(places.is_disposable(around.locate(path, command.folder)[1], around) for path in paths):
        command.raise_to("local", "removes build output or scratch files")
    else:
        command.raise_to("discard", "deletes every file that it finds")
