"""Takes a call apart into steps (run this, read that, write there), each with the default policy's answer."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from receipt_tui.policy import defaults, places
from receipt_tui.policy.classes import class_of_command, class_of_tool, inner_script
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.reads import Reach, names_its_folders, reach_of, split_git, takes_any_option
from receipt_tui.policy.rules import Rule
from receipt_tui.policy.shell import Script, Word, read_script
from receipt_tui.receipt.calls import Call

_MAX_FOLDERS = 8
_MAX_SHELLS_DEEP = 3
_MAX_PATH_LENGTH = 1024
_PATH_ARGUMENT = re.compile("path|file|dir|folder|^source$|^destination$", re.IGNORECASE)


@dataclass(frozen=True)
class Step:
    kind: Literal["command", "tool", "read", "write", "use"]
    """`use` is a file named to a program that might do anything with it."""
    default: Rule
    words: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Where each path leads, links followed."""
    spelled: tuple[str, ...] = ()
    """The same paths before links are followed."""
    reach: Reach = "nothing"


def steps_of(call: Call, script: Script | None, surroundings: Surroundings) -> list[Step]:
    if script:
        return list(_script_steps(script, [surroundings.cwd], surroundings, depth=0))
    if call.known_class not in ("read", "write"):
        return list(_tool_steps(call, surroundings))
    steps = [_read_step(name, surroundings.cwd, "tree of contents", surroundings) for name in call.reads]
    for edit in call.edits:
        steps.append(
            _write_step(edit.path, surroundings.cwd, defaults.DELETE if edit.deletes else None, surroundings)
        )
    return steps or [Step("tool", defaults.READ if call.known_class == "read" else defaults.UNKNOWN_TOOL)]


def texts_in(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each text among a tool's arguments, however deep, with the key that it stands under."""
    unread: list[tuple[str, Any]] = [("", arguments)]
    while unread:
        key, value = unread.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            unread.extend((str(name), member) for name, member in value.items())
        elif isinstance(value, list | tuple):
            unread.extend((key, member) for member in value)


def _tool_steps(call: Call, surroundings: Surroundings) -> Iterator[Step]:
    named = [
        (key, text.removeprefix("file://")) for key, text in texts_in(call.arguments) if _may_be_path(text)
    ]
    files = [
        _use_step(text, surroundings.cwd, surroundings) for key, text in named if _PATH_ARGUMENT.search(key)
    ]
    default = replace(defaults.UNKNOWN_TOOL, action_class=call.known_class or class_of_tool(call.tool))
    yield Step("tool", default, paths=tuple(step.paths[0] for step in files))
    yield from files
    for key, text in named:
        if not _PATH_ARGUMENT.search(key) and ("/" in text.strip("/") or text.startswith(".")):
            yield replace(_use_step(text, surroundings.cwd, surroundings), reach="contents")


def _script_steps(
    script: Script, folders: list[str], surroundings: Surroundings, depth: int
) -> Iterator[Step]:
    """`folders` are all those that the shell may be in by now, since any `cd` may have failed."""
    if script.doubt:
        yield _doubt(script.doubt)
    for command in script.commands:
        words = [word.text for word in command]
        yield from _command_steps(command, folders, surroundings)
        if words[0] in ("cd", "pushd", "popd"):
            if len(words) != 2 or words[1].startswith(("-", "+")) or command[1].is_glob:
                yield _doubt("a change of folder that can't be followed")
            folders = [
                *folders,
                *(path for folder in folders for path in surroundings.locate(words[-1], folder)),
            ]
            folders = list(dict.fromkeys(folders))
            if len(folders) > _MAX_FOLDERS:
                yield _doubt("too many changes of folder")
                del folders[_MAX_FOLDERS:]
        if (inner := inner_script(words)) is not None:
            if depth < _MAX_SHELLS_DEEP:
                yield from _script_steps(
                    read_script(inner, surroundings.user_home), folders, surroundings, depth + 1
                )
            else:
                yield _doubt("shells within shells")
    for redirect in script.redirects:
        for folder in folders:
            if redirect.writes:
                yield _write_step(redirect.path, folder, defaults.REDIRECT, surroundings)
            else:
                step = _read_step(redirect.path, folder, "contents", surroundings)
                yield replace(step, default=defaults.REDIRECT) if step.default is defaults.READ else step


def _command_steps(command: list[Word], folders: list[str], surroundings: Surroundings) -> Iterator[Step]:
    for folder in folders:
        words = _expand(command, folder, surroundings)
        if words is None:
            yield _doubt("a glob that matches too much, or could match a name that looks like an option")
            words = [word.text for word in command]
        yield from _expanded_steps(words, folder, surroundings)


def _expanded_steps(words: list[str], folder: str, surroundings: Surroundings) -> Iterator[Step]:
    reach = reach_of(words)
    if words[0] == "git":
        folder = surroundings.resolve(posixpath.join(folder, *split_git(words[1:])[0]))
        reach = None if places.in_bare_repository(folder, surroundings) else reach
    default = defaults.READ if reach else replace(defaults.COMMAND, action_class=class_of_command(words))
    operands = [surroundings.locate(word, folder)[1] for word in _operands(words[1:]) if _may_be_path(word)]
    yield Step("command", default, tuple(words), tuple(operands))
    if reach == "nothing":
        return
    searches_here = reach and reach.startswith("tree") and not names_its_folders(words)
    yield _read_step(".", folder, reach if reach and searches_here else "names", surroundings)
    for name in _names_in(words if "/" in words[0] else words[1:]):
        yield (
            _read_step(name, folder, reach, surroundings) if reach else _use_step(name, folder, surroundings)
        )


def _expand(command: list[Word], folder: str, surroundings: Surroundings) -> list[str] | None:
    words = []
    for word in command:
        matches = surroundings.expand(word.text, folder) if word.is_glob else []
        if matches is None:
            return None
        if word.is_glob and word.text[0] in "*?-" and not takes_any_option(command[0].text):
            return None
        words.extend(matches or [word.text])
    return words


def _operands(arguments: Sequence[str]) -> list[str]:
    """What isn't an option, with the values that are attached to options."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    before = [word if not word.startswith("-") else _attached_value(word) for word in arguments[:end]]
    return [*before, *arguments[end + 1 :]]


def _attached_value(option: str) -> str:
    return option.partition("=")[2] if option.startswith("--") else re.sub(r"^-[a-zA-Z\d]*=?", "", option)


def _names_in(arguments: Sequence[str]) -> list[str]:
    """Whatever could be a file's name: `x`, `--file=x`, `-fx`, `HEAD:x`, `@x`."""
    names = []
    for word in arguments:
        if not word.startswith("--exclude"):
            names += [word, _attached_value(word), re.split("[=:@]", word)[-1]]
    return [name for name in dict.fromkeys(names) if _may_be_path(name)]


def _may_be_path(text: str) -> bool:
    return 0 < len(text) <= _MAX_PATH_LENGTH and "\0" not in text


def _read_step(name: str, folder: str, reach: Reach, surroundings: Surroundings) -> Step:
    spelled, path = surroundings.locate(name, folder)
    secret = reach.endswith("contents") and any(
        places.holds_credentials(one, surroundings) for one in (spelled, path)
    )
    if secret or (reach == "tree of contents" and places.contains_credentials(path, surroundings)):
        default = replace(defaults.CREDENTIALS, source=path)
    else:
        default = defaults.READ
    return Step("read", default, paths=(path,), spelled=(spelled,), reach=reach)


def _use_step(name: str, folder: str, surroundings: Surroundings) -> Step:
    return replace(_read_step(name, folder, "contents", surroundings), kind="use", reach="tree of contents")


def _write_step(name: str, folder: str, default: Rule | None, surroundings: Surroundings) -> Step:
    spelled, path = surroundings.locate(name, folder)
    # A host may take `..` out before it follows links, or after, so both readings have to be safe.
    paths = tuple(dict.fromkeys((path, surroundings.resolve(spelled))))
    if any(places.runs_later(one, surroundings) for one in (spelled, *paths)):
        default = defaults.RUNS_LATER
    elif any(places.holds_credentials(one, surroundings) for one in (spelled, *paths)):
        default = defaults.CREDENTIALS_EDIT
    elif default is None:
        default = (
            defaults.EDIT
            if all(places.is_within(one, surroundings.project) for one in paths)
            else defaults.OUTSIDE
        )
    return Step("write", default, paths=paths, spelled=(spelled,))


def _doubt(why: str) -> Step:
    return Step("tool", replace(defaults.NOT_UNDERSTOOD, reason=f"the command has {why}"))
