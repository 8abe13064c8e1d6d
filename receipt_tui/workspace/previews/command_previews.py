"""Puts together what each step of a command would do."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.policy.describe import CommandStep, describe_command
from receipt_tui.policy.table.loading import is_known_program
from receipt_tui.policy.words import word_set
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.workspace.previews.digests import bind, bind_in
from receipt_tui.workspace.previews.named_files import Named, named_among, named_by
from receipt_tui.workspace.previews.paths import text_in
from receipt_tui.workspace.previews.pending import Staging, preview_commit, preview_discard
from receipt_tui.workspace.previews.preview import Preview, joined
from receipt_tui.workspace.previews.pushes import preview_push
from receipt_tui.workspace.previews.removals import preview_removal
from receipt_tui.workspace.previews.scripts import preview_files
from receipt_tui.workspace.repository import Repository, open_repository

_MOST_STEPS = 50
_REMOVERS = ("rm", "unlink", "shred")
_PUSH = r"\bgit\b[^\n;&|]{0,200}?\spush\b"
_OPEN_PUSH = rf"{_PUSH}[^\n;&|]{{0,200}}[$`]|\bxargs\b[^\n;&|]{{0,200}}{_PUSH}"
_PLAIN_SENTENCE = r"\w+(?: [\w,.#%+-]+)*"
_MOVE_BRANCHES = word_set("checkout switch merge rebase cherry-pick revert reset branch tag pull am")


def preview_sentence(text: str, cwd: str, may_quote: Callable[[str], bool]) -> Preview:
    """Text that starts with no program and has no shell syntax is not a command, but it may name files."""
    words = text.split()
    if (
        not re.fullmatch(_PLAIN_SENTENCE, text)
        or re.search(_PUSH, text)
        or is_known_program(words[0])
        or shutil.which(words[0])
    ):
        return preview_command(text, cwd, may_quote)
    named = list(named_among(words, cwd))
    return preview_command(text, cwd, may_quote) if named else Preview()


def preview_command(command: str, cwd: str, may_quote: Callable[[str], bool]) -> Preview:
    description = describe_command(command, cwd, os.path.expanduser("~"))
    steps = description.steps[:_MOST_STEPS]
    if description.action_class == "read" and description.understood:
        return Preview()
    with ExitStack() as stack:
        git = _GitSteps(stack, [step for step in steps if _program(step) == "git"])
        previews = list(git.previews())
    previews += [preview_removal(step.folder, step.operands) for step in steps if _program(step) in _REMOVERS]
    named = list(_named_files(command, steps, cwd))
    previews.append(preview_files(named, cwd, may_quote))
    unread = not description.understood and len(re.findall(_PUSH, command)) > git.pushes
    is_open = unread or bool(re.search(_OPEN_PUSH, command))
    if is_open or any(re.search(_PUSH, text_in(each.path) or "") for each in named[:10] if each.is_code):
        # What it pushes can't be worked out, so any new commit makes a new request.
        folders = dict.fromkeys(step.folder for step in steps) or [cwd]
        lines = ["What it pushes is settled only when it runs."] if is_open else []
        previews.append(Preview(lines, bindings=[bind("branches", folder) for folder in folders]))
    return joined(previews)


def _program(step: CommandStep) -> str:
    return os.path.basename(step.words[0]) if step.words else ""


def _named_files(command: str, steps: Sequence[CommandStep], cwd: str) -> Iterator[Named]:
    for step in steps:
        yield from named_by(step) if _program(step) not in (*_REMOVERS, "git") else ()
    yield from named_among(re.findall(r"""(?<!<)< *["']?([^\s;&|<>()"']+)""", command), cwd)
    if not steps:
        yield from named_among(re.findall(r"""[^\s;&|<>()"'`]+""", command), cwd)


class _GitSteps:
    def __init__(self, stack: ExitStack, steps: Sequence[CommandStep]) -> None:
        self._stack, self._steps = stack, steps
        self._open: dict[str, Repository] = {}
        self._staging = Staging()
        self._commits = False
        self._new_branch: str | None = None
        self.pushes = 0

    def previews(self) -> Iterator[Preview]:
        for number, step in enumerate(self._steps):
            folder = step.folder
            try:
                yield self._preview(step, folder, self._steps[number + 1 :])
            except Unreadable as why:
                if "push" in step.words:
                    yield Preview(
                        [f"What it sends can't be told: {why}."], bindings=[bind("branches", folder)]
                    )

    def _preview(self, step: CommandStep, folder: str, later: Sequence[CommandStep]) -> Preview:
        if folder not in self._open:
            self._open[folder] = self._stack.enter_context(open_repository(Path(folder)))
        repository = self._open[folder]
        options, verb, words = _parts(repository, step)
        # A binding stores the words, and a remote's URL may hold a password.
        words = [mask_secrets(word) for word in words]
        is_pushed = any(_parts(repository, each)[1] == "push" for each in later)
        previews = []
        if verb in ("add", "commit"):
            self._staging = self._staging.after(repository, folder, verb, words)
        if verb in ("checkout", "switch") and len(words) == 2 and words[0] in ("-b", "-c"):
            self._new_branch = words[1]
            return Preview()
        if verb == "commit":
            self._commits = True
            previews.append(preview_commit(repository, folder, self._staging, is_pushed))
        elif verb == "push":
            self.pushes += 1
            previews.append(preview_push(repository, folder, self._as_from_head(words), self._commits))
        elif verb in ("reset", "checkout", "switch", "restore", "clean"):
            previews.append(preview_discard(repository, folder, verb, words))
        if verb in _MOVE_BRANCHES and is_pushed:
            names = ["HEAD", *(word for word in words if re.fullmatch(r"[\w@][\w./@~^{}-]*", word))]
            note = f"`git {verb}` runs first, and may change what is sent."
            previews.append(Preview([note], bindings=[bind_in(repository, "revisions", folder, names)]))
        unseen = options or repository.settings_like("include*")
        if (verb == "push" and unseen) or verb.startswith("!") or (verb != "stash" and words[:1] == ["push"]):
            previews.append(Preview(bindings=[bind_in(repository, "branches", folder)]))
        return joined(previews)

    def _as_from_head(self, words: list[str]) -> list[str]:
        """A push's words, if an earlier step makes the branch that it sends. That branch starts at `HEAD`."""
        if not self._new_branch:
            return words
        spec = f"HEAD:refs/heads/{self._new_branch}"
        operands = [word for word in words if not word.startswith("-")]
        missing = ["origin", spec][len(operands) :]
        return [spec if word in (self._new_branch, "HEAD") else word for word in words] + missing


def _parts(repository: Repository, step: CommandStep) -> tuple[list[str], str, list[str]]:
    """Git's own options that change its settings, the subcommand with an alias spelled out, and its words."""
    words, options = list(step.words[1:]), []
    while words and words[0].startswith("-"):
        option = words.pop(0)
        if option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env") and words:
            words.pop(0)
        options += [option] if option not in ("-C", "--no-pager", "-P") else []
    if (
        words
        and words[0] not in ("push", "commit", "add")
        and (alias := repository.setting(f"alias.{words[0]}"))
    ):
        try:
            words[:1] = shlex.split(alias)
        except ValueError:
            words[:1] = [alias]
    return options, words[0] if words else "", words[1:]
