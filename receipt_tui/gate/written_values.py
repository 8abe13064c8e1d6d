"""Masks the values that a shell command writes into a credentials file.

The operator approves the command through the mask, so it covers only literal text, and never a command that
also stands somewhere else in it.
"""

import re
from collections import Counter
from collections.abc import Iterator

from receipt_tui.text.secrets import MASK
from receipt_tui.text.shell_grammar import Node, NotShell, Word, parse
from receipt_tui.workspace.credentials import hides_values, masked_line

_MOST_VALUES = 2_000
_WRITES = (">", ">>", ">|", "&>", "&>>")
_PRINTERS = ("echo", "printf")
_COPIERS = ("cat", "tee", "base64", "sponge", *_PRINTERS)
_SHELLS = ("sh", "bash", "zsh", "dash", "ssh")
# Stands for a variable or a substitution in a word.
_GAP = "$"
_ONE_WORD = r"""[^\s"'\\;&|<>()$`]+"""
_ASSIGNED = rf"""((?:(?<![\w-])|(?<=\\n))[A-Z][A-Z0-9_]*=\\?["']?)({_ONE_WORD})"""
_SED_SUBSTITUTION = r"(?s).{0,80}?s([/|#,@:~])(.*?)(?<!\\)\1(.*?)(?<!\\)\1[gIi0-9]*"

Value = tuple[str, str]
"""A setting's name, which may be empty, and a piece of its value. With no value, it names a shell variable."""


def mask_written_values(command: str) -> str:
    try:
        values = Counter(_values_in(parse(command), None))
    except NotShell:
        return re.sub(_ASSIGNED, rf"\1{MASK}", command)
    if len(values) > _MOST_VALUES:
        return re.sub(_ASSIGNED, rf"\1{MASK}", command)
    for (name, piece), count in sorted(values.items(), key=lambda item: -len("".join(item[0]))):
        if not piece:
            command = re.sub(rf"""(\b{name}=["']?){_ONE_WORD}""", rf"\1{MASK}", command)
            continue
        before = r"""[\\"']*""".join(map(re.escape, [*name, ""])) if name else r"(?<![\w\[])|(?<=\\n)"
        masked, found = re.subn(rf"({before}){re.escape(piece)}(?!\w)", rf"\1{MASK}", command)
        # One word after its name is a value wherever it stands.
        command = masked if found <= count or (name and re.fullmatch(_ONE_WORD, piece)) else command
    return command


def _values_in(node: Node, target: str | None) -> Iterator[Value]:
    """`target` is the credentials file that the node's output goes to."""
    for command in node.children if node.kind == "pipeline" else [node]:
        target = target or _file_written_by(command)
    for child in node.children:
        yield from _values_in(child, target)
    program, *words = _plain_words(node) or [""]
    fed = [_literal(each.target) for each in node.redirects if each.operator.startswith("<<")]
    if program in _SHELLS:
        for script in (*words, *fed):
            yield from _values_in_script(script, target)
    elif target and program in _COPIERS:
        parts = [
            part
            for word in (*node.words, *(each.target for each in node.redirects if "<<" in each.operator))
            for part in word
        ]
        yield from ((part.text, "") for part in parts if part.kind == "variable" and part.text.isidentifier())
        printed = [word for word in words if program in _PRINTERS and not re.fullmatch("-[neE]+", word)]
        lines = [line for text in printed for line in re.split(r"\n|\\n", text)]
        lines += [line for text in fed for line in text.split("\n")]
        yield from (
            value
            for line in lines
            if not re.fullmatch(r"(%s|[ =])*", line)
            for value in _values_of(line, target)
        )
    elif named := target or next((name for text in (*words, *fed) for name in _credentials_in(text)), None):
        for text in (*words, *fed):
            yield from _values_given_to(program, text, named)
        if program == "dotenv" and "set" in words:
            yield from _values_of(words[-1], named)


def _values_in_script(script: str, target: str | None) -> Iterator[Value]:
    try:
        yield from _values_in(parse(script), target) if " " in script else ()
    except NotShell:
        yield from re.findall(_ASSIGNED, script)


def _values_given_to(program: str, text: str, path: str) -> Iterator[Value]:
    """A program that is given a credentials file may be editing it."""
    if program in ("sed", "gsed", "perl") and (substitution := re.fullmatch(_SED_SUBSTITUTION, text)):
        for side in substitution.group(2, 3):
            literal = re.sub(r"^\^|\\[1-9]|\\?[()]|\.[*+]\$?$", "", side)
            yield from _values_of(literal, path) if not literal.endswith("=") else ()
    else:
        yield from ((name.rstrip("\\\"'"), value) for name, value in re.findall(_ASSIGNED, text))


def _values_of(line: str, path: str) -> Iterator[Value]:
    shown = masked_line(line, path)
    if shown.endswith(MASK) and line.startswith(name := shown.removesuffix(MASK)):
        rest = line[len(name) :]
        for number, piece in enumerate(re.split(r"""["'\\$`]+""", rest.lstrip("\"'"))):
            if piece.strip():
                yield (
                    (re.sub("[\"']", "", name.lstrip()), piece)
                    if name and not number
                    else ("", piece.strip())
                )


def _file_written_by(node: Node) -> str | None:
    names = [_literal(each.target) for each in node.redirects if each.operator in _WRITES]
    words = _plain_words(node)
    names += words[1:] if words and words[0] in ("tee", "sponge") else []
    return next(filter(hides_values, names), None)


def _credentials_in(text: str) -> Iterator[str]:
    return filter(hides_values, re.findall(r"[\w.~/-]+", text))


def _plain_words(node: Node) -> list[str]:
    words = [_literal(word) for word in node.words] if node.kind == "simple" else []
    words = words[1:] if words[:1] == ["sudo"] else words
    return [words[0].rpartition("/")[2], *words[1:]] if words else []


def _literal(word: Word) -> str:
    return "".join(part.text if part.kind == "text" else _GAP for part in word)
