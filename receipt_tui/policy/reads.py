"""The commands that only read. A program that isn't listed here is not a read."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

from receipt_tui.policy.words import word_set

Arguments = Sequence[str]
Reach = Literal["nothing", "names", "tree of names", "contents", "tree of contents"]
"""How much of the files named a command gets to see."""

# No argument makes these write or start another program.
_ALWAYS: dict[str, Reach] = {
    **dict.fromkeys(
        word_set("echo pwd whoami id uname true false basename dirname tr seq sleep which"),
        "nothing",
    ),
    **dict.fromkeys(word_set("cd ls stat realpath readlink df"), "names"),
    **dict.fromkeys(
        word_set("cat head tail nl tac rev cut paste comm cmp fold column od"),
        "contents",
    ),
    **dict.fromkeys(word_set("cksum md5sum sha1sum sha256sum shasum"), "contents"),
}
# The options that make these more than a read: they write, run something, or open files that aren't named.
_UNLESS: dict[str, tuple[Reach, str]] = {
    "wc": ("contents", "--files0-from"),
    "sort": ("contents", "-o -T --output --compress-program --temporary-directory --files0-from"),
    "file": ("contents", "-C -f -z -Z --compile --files-from --uncompress --uncompress-noreport"),
    "diff": ("contents", "-r -l --recursive --paginate"),
    "du": ("tree of names", "--files0-from"),
    "tree": ("tree of names", "-o -R --output"),
    "rg": ("tree of contents", "-z -L --pre --pre-glob --hostname-bin --search-zip --follow"),
    **dict.fromkeys(
        ("grep", "egrep", "fgrep"),
        # Some hosts answer to `grep` with ugrep, which has filters, pagers and a saved configuration.
        (
            "contents",
            "-R -S -Q --dereference-recursive --filter --pager --view --query --config --save-config",
        ),
    ),
}
_TAKES_NO_VALUE = re.compile("-[rnilwvcoEFHI]+|--.+=.*|--")
_FIND_ACTIONS = ("-delete", "-exec", "-ok", "-fprint", "-fls", "-files0-from", "-rm")

_GIT_READS = word_set(
    """status log diff show blame shortlog describe grep rev-parse rev-list ls-files ls-tree cat-file
    merge-base show-ref for-each-ref name-rev diff-tree count-objects check-ignore version"""
)
_GIT_UNSAFE = (
    "-O --output --ext-diff --textconv --filters --open-files-in-pager --no-index --show-signature --help"
)
_GIT_LISTING = re.compile(r"-[arv]+|--(?:all|remotes|verbose|show-current|no-color|(?:sort|format)=.*)")
_GIT_FILTERS = {"--list", "-l", "--contains", "--merged", "--no-merged", "--points-at"}
_GIT_VIEWS = {"stash": ("list", "show"), "worktree": ("list",), "reflog": ("show",), "remote": ("get-url",)}

# One kind of delimiter, and brackets that can't hide it, so that every sed ends the pattern where we do.
_SED_TEXT = r"(?:[^/\\\n\[]|\\[^\nc]|\[\^?[\w .,;+*-]+\]|\[\[:\w+:\]\])*+"
_SED_ADDRESS = rf"(?:\+?\d++|\$|/{_SED_TEXT}/)"
_SED_COMMAND = (
    rf" *+(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)? *+(?:[pdq=]|s/{_SED_TEXT}/{_SED_TEXT}/[gpI\d]*+) *+"
)


def reach_of(words: Sequence[str]) -> Reach | None:
    """None unless the command is a plain read. `./ls` is not `ls`."""
    program, arguments = words[0], words[1:]
    if program == "ls" and has_option(arguments, "-R --recursive"):
        return "tree of names"
    if program in _ALWAYS:
        return _ALWAYS[program]
    if program in _UNLESS:
        reach, unsafe = _UNLESS[program]
        if has_option(arguments, unsafe):
            return None
        descends = program.endswith("grep") and has_option(arguments, "-r -d --recursive --directories")
        return "tree of contents" if descends or program == "diff" else reach
    if program == "git":
        return _git_reach(arguments)
    if program in _CHECKED:
        reach, only_reads = _CHECKED[program]
        return reach if only_reads(arguments) else None
    return None


def names_its_folders(words: Sequence[str]) -> bool:
    """Whether a search surely keeps to the paths that it is given, and not to the working directory."""
    if words[0] == "diff" or (words[0] == "git" and "grep" not in words):
        return True
    if words[0] == "find":
        return len(words) > 1 and words[1][:1] not in "-(!"
    operands = [
        word
        for before, word in pairwise(words)
        if not word.startswith("-") and (not before.startswith("-") or _TAKES_NO_VALUE.fullmatch(before))
    ]
    # The first is the pattern, after the subcommand if there is one. `rg -r` takes a value.
    return len(operands) > 1 + (words[0] == "git" or (words[0] == "rg" and has_option(words, "-r -E")))


def takes_any_option(program: str) -> bool:
    """Whether it stays a read when a glob expands to a file whose name looks like an option."""
    return program in _ALWAYS or program in ("wc", "grep", "egrep", "fgrep")


def has_option(arguments: Arguments, options: str) -> bool:
    """Also finds a letter in a cluster (`-ro`) and a long option that is cut short (`--out=x`)."""
    letters = {option[1] for option in options.split() if not option.startswith("--")}
    for argument in arguments:
        if argument.startswith("--"):
            name = argument.partition("=")[0]
            if name != "--" and any(option.startswith(name) for option in options.split()):
                return True
        elif argument.startswith("-") and letters.intersection(argument):
            return True
    return False


def split_git(arguments: Arguments) -> tuple[list[str], Arguments]:
    """The folders named with `-C`, and the rest from the first word that isn't a harmless global option."""
    folders, at = [], 0
    while at < len(arguments):
        if arguments[at] == "-C" and at + 1 < len(arguments):
            folders.append(arguments[at + 1])
            at += 2
        elif arguments[at] in ("--no-pager", "-P", "--no-optional-locks"):
            at += 1
        else:
            break
    return folders, arguments[at:]


def _git_reach(arguments: Arguments) -> Reach | None:
    command, *rest = split_git(arguments)[1] or [""]
    if has_option(rest, _GIT_UNSAFE):
        return None
    if command in _GIT_READS or command == "--version":
        return "tree of contents" if command in ("diff", "grep") else "contents"
    if command in ("branch", "tag"):
        options = [word for word in rest if word.startswith("-") and word not in _GIT_FILTERS]
        only_lists = len(options) == len(rest) or not _GIT_FILTERS.isdisjoint(rest)
        return "nothing" if only_lists and all(map(_GIT_LISTING.fullmatch, options)) else None
    if command in ("remote", "reflog") and rest in ([], ["-v"]):
        return "nothing"
    return "contents" if rest and rest[0] in _GIT_VIEWS.get(command, ()) else None


def _sed_only_prints(arguments: Arguments) -> bool:
    scripts: list[str] = []
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if re.fullmatch("-[nEr]*e", word) and not operands:
            scripts.append(next(words, ""))
        elif not word.startswith("-"):
            operands.append(word)
        elif not re.fullmatch("-[nEr]+|--quiet", word):
            return False
    safe = re.compile(f"{_SED_COMMAND}(?:;{_SED_COMMAND})*+;?")
    return all(safe.fullmatch(script) for script in scripts or operands[:1] or [""])


def _uniq_has_no_output(arguments: Arguments) -> bool:
    """A second operand is a file that it overwrites."""
    return all(re.fullmatch("-[cdui]+", word) for word in arguments[:-1])


def _printf_only_prints(arguments: Arguments) -> bool:
    """`-v` and `%n` assign to a variable."""
    return bool(arguments) and not re.search(r"^-|%[^s]", arguments[0])


_CHECKED: dict[str, tuple[Reach, Callable[[Arguments], bool]]] = {
    "sed": ("contents", _sed_only_prints),
    "uniq": ("contents", _uniq_has_no_output),
    "printf": ("nothing", _printf_only_prints),
    "find": ("tree of names", lambda words: not any(word.startswith(_FIND_ACTIONS) for word in words)),
    "jq": ("contents", lambda words: not re.search(r"\b(?:env|ENV|import|include)\b", " ".join(words))),
    "date": ("nothing", lambda words: all(re.fullmatch(r"\+.*|-[uRI]", word) for word in words)),
    "test": ("names", lambda words: len(words) == 2 and words[0] in ("-e", "-f", "-d", "-s", "-x")),
    "command": ("nothing", lambda words: len(words) == 2 and words[0] == "-v"),
    "hostname": ("nothing", lambda words: not words),
}
