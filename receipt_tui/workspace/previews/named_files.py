"""Finds the scripts, plans and manifests that a command names, or reads without naming them."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from receipt_tui.policy.describe import CommandStep
from receipt_tui.policy.words import word_set
from receipt_tui.workspace.previews.paths import is_live_data, matches_of, text_in

_MOST_WORDS = 2_000
_CODE = tuple(word_set(".sh .bash .py .js .mjs .ts .rb .pl .php .ps1 .sql .yaml .yml .tf"))
# The file that defines a runner's targets. It counts only when the command names one of them.
_TARGETS_IN = {
    ("make", "gmake"): ("GNUmakefile", "makefile", "Makefile"),
    ("npm", "pnpm", "yarn", "bun"): ("package.json",),
    ("just",): ("justfile", "Justfile", ".justfile"),
    ("task",): ("Taskfile.yml", "Taskfile.yaml"),
    ("deno",): ("deno.json", "deno.jsonc"),
    ("composer",): ("composer.json",),
}
_READ_UNNAMED = {
    ("terraform", "tofu", "terragrunt"): ("*.tf", "*.tf.json", "*.tfvars", "terragrunt.hcl"),
    ("docker compose", "docker-compose", "podman compose"): ("compose*.y*ml", "docker-compose*.y*ml"),
    ("docker build", "docker buildx", "podman build"): ("Dockerfile", "Containerfile"),
    ("pulumi",): ("Pulumi*.yaml",),
    ("helmfile",): ("helmfile.yaml",),
    ("skaffold",): ("skaffold.yaml",),
    ("serverless", "sls"): ("serverless.y*ml",),
    ("fly", "flyctl"): ("fly.toml",),
    ("wrangler",): ("wrangler.*",),
    ("rake",): ("Rakefile",),
}


class Named(NamedTuple):
    path: str
    """It may be missing, a folder, or a pattern."""
    is_code: bool
    """Whether its text tells what the command does. Other files are only bound."""
    is_pattern: bool = False
    first_line: int = 0
    """Where the target that is run starts."""


def named_by(step: CommandStep) -> Iterator[Named]:
    yield from (Named(path, True, _is_pattern(path)) for path in step.inputs)
    if step.words and not step.known and "/" not in step.words[0]:
        found = shutil.which(step.words[0]) if step.words[0].isprintable() else None
        if found and (text_in(found) or "").startswith("#!"):
            yield Named(os.path.abspath(found), True)
    if step.words:
        yield from _unnamed(os.path.basename(step.words[0]), step.words[1:], step.folder)
        yield from named_among(step.words[0 if "/" in step.words[0] else 1 :], step.folder)


def named_among(words: Iterable[str], folder: str) -> Iterator[Named]:
    """The files that words name: alone, as a pattern, or as in `--plan=FILE`, `@FILE` and `file://FILE`."""
    for word in islice(words, _MOST_WORDS):
        if len(word) < 1_000 and word.isprintable():
            for name in filter(None, dict.fromkeys([word, re.split("=@?|^@|fileb?://", word)[-1]])):
                path = os.path.normpath(os.path.join(folder, os.path.expanduser(name)))
                if _is_pattern(path):
                    if any(matches_of(name, folder)):
                        yield Named(path, path.endswith(_CODE), is_pattern=True)
                elif os.access(path, os.F_OK):
                    yield from _named_at(path)


def _named_at(path: str) -> Iterator[Named]:
    if os.path.isfile(path) and not is_live_data(path):
        yield Named(path, path.endswith(_CODE) or os.access(path, os.X_OK))
    elif os.path.isfile(f"{path}/Chart.yaml") or os.path.isfile(f"{path}/kustomization.yaml"):
        yield Named(path, True)


def _unnamed(program: str, words: Sequence[str], folder: str) -> Iterator[Named]:
    for programs, names in _TARGETS_IN.items():
        for path in (os.path.join(folder, name) for name in names if program in programs):
            text = text_in(path) or ""
            if (line := _line_of_target(text, words)) is not None:
                yield Named(path, True, first_line=line)
                yield from (
                    each for each in named_among(_words_of_target(text, line), folder) if each.is_code
                )
            elif program.endswith(("make", "just")) and os.path.isfile(path):
                yield Named(path, False)
    for programs, patterns in _READ_UNNAMED.items():
        if {program, " ".join([program, *words[:1]])} & set(programs):
            present = (pattern for pattern in patterns if any(matches_of(pattern, folder)))
            yield from (
                Named(os.path.join(folder, pattern), True, glob.has_magic(pattern)) for pattern in present
            )
    if program == "go" and words[:1] == ("run",):
        sources = (
            os.path.normpath(os.path.join(folder, word, "*.go"))
            for word in words[1:3]
            if word.startswith(".")
        )
        yield from (Named(pattern, True, is_pattern=True) for pattern in sources)
    if program.startswith("python") and "-m" in words[:-1]:
        module = words[words.index("-m") + 1].replace(".", "/")
        yield from named_among([f"{module}.py", f"{module}/__main__.py"], folder)


def _line_of_target(text: str, words: Sequence[str]) -> int | None:
    for word in words[:20]:
        if word[:1].isalnum() and (
            found := re.search(rf'(?m)(?:^ *|"){re.escape(word)}(?:" *| [^:\n]{{0,80}})?:', text)
        ):
            return text.count("\n", 0, found.start())
    return None


def _words_of_target(text: str, line: int) -> list[str]:
    """Its own line, and those below it that are indented further."""
    first, *rest = text.split("\n")[line : line + 50]
    depth = len(first) - len(first.lstrip())
    body = takewhile(lambda each: each[: depth + 1].isspace(), rest)
    return re.findall(r"[\w./-]+", " ".join([first, *body]))


def _is_pattern(path: str) -> bool:
    return glob.has_magic(path) and not os.path.lexists(path)
