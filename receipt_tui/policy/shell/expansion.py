"""Turns the words of a command into the arguments that its program would get."""

import re
from collections.abc import Callable

from receipt_tui.policy.shell.marks import UNKNOWN, UNKNOWN_WORDS
from receipt_tui.text.shell_grammar import NotShell, Part, Word

MAX_WORDS = 5_000
MAX_VALUE_LENGTH = 1_000_000
_UNSURE_IN_GLOBS = ("/.*/", "/.?/", "/.[", "[^", "[:", "\\")

Piece = tuple[str, bool]
"""Text, and whether it is quoted."""


class Expander:
    def __init__(
        self, value_of: Callable[[Part], str], matches_of: Callable[[str], list[str] | None], user_home: str
    ) -> None:
        self.value_of, self.matches_of, self.user_home = value_of, matches_of, user_home

    def text(self, word: Word) -> str:
        """As in an assignment or a here-document: one value, with no splitting and no globs."""
        text = "".join(
            part.text if part.kind == "text" else self.value_of(part) for part in self._with_home(word)
        )
        if len(text) > MAX_VALUE_LENGTH:
            raise NotShell(f"a value of more than {MAX_VALUE_LENGTH:,} characters")
        return text

    def arguments(self, words: list[Word]) -> list[str]:
        arguments: list[str] = []
        for word in words:
            for variant in _without_braces(word):
                for field in self._fields(self._with_home(variant)):
                    arguments += self._globbed(field)
                if len(arguments) > MAX_WORDS:
                    raise NotShell(f"more than {MAX_WORDS:,} words")
        return arguments

    def _with_home(self, word: Word) -> Word:
        if not word or word[0].kind != "text" or word[0].quoted:
            return word
        text = word[0].text
        if text.startswith("~/") or (text == "~" and len(word) == 1):
            return [Part("text", self.user_home, True), Part("text", text[1:], False), *word[1:]]
        # zsh reads =name as a program's path.
        if text.startswith("~") or (text[:1] == "=" and text[1:2].isalpha()):
            return [Part("text", UNKNOWN, True), *word]
        name, _, value = text.partition("=")
        if name.isidentifier() and (value.startswith("~") or ":~" in value):
            return [Part("text", f"{name}=", True), *self._with_home([Part("text", value, False), *word[1:]])]
        return word

    def _fields(self, word: Word) -> list[list[Piece]]:
        fields: list[list[Piece]] = [[]]
        for part in word:
            value = part.text if part.kind == "text" else self.value_of(part)
            if part.kind == "text" or part.quoted:
                fields[-1].append((value, part.quoted))
            elif UNKNOWN in value:
                fields[-1].append((value.replace(UNKNOWN, UNKNOWN_WORDS), True))
            else:
                for number, piece in enumerate(value.replace("\t", " ").replace("\n", " ").split(" ")):
                    if number:
                        fields.append([])
                    if piece:
                        fields[-1].append((piece, False))
        return [field for field in fields if field]

    def _globbed(self, field: list[Piece]) -> list[str]:
        literal = "".join(text for text, _ in field)
        bare = "".join(text for text, quoted in field if not quoted)
        if UNKNOWN in literal or not ("*" in bare or "?" in bare or ("[" in bare and "]" in literal[1:])):
            return [literal]
        pattern = "".join(re.sub(r"([*?[])", r"[\1]", text) if quoted else text for text, quoted in field)
        # Shells differ on whether .* matches the parent folder, and Python's globs have no named classes.
        if literal in (".*", ".?") or any(mark in f"/{pattern}" for mark in _UNSURE_IN_GLOBS):
            return [UNKNOWN_WORDS + literal]
        matches = self.matches_of(pattern)
        if matches is None:
            raise NotShell("a glob that matches too much")
        return matches or [literal]


def _without_braces(word: Word) -> list[Word]:
    """`a{b,c}` is `ab` and `ac`, and `{1..3}` counts."""
    bare = "".join(part.text for part in word if part.kind == "text" and not part.quoted)
    inside = bare.partition("{")[2].rpartition("}")[0]
    if "," not in inside and ".." not in inside:
        return [word]
    if len(word) > 1:
        if bare.count("{") > 1 or not any(
            "{" in part.text and "}" in part.text and not part.quoted for part in word
        ):
            raise NotShell("braces that can't be followed")
        at = next(at for at, part in enumerate(word) if "{" in part.text and not part.quoted)
        if at and word[at - 1].kind == "variable" and not word[at - 1].quoted and word[at].text[0] == "{":
            raise NotShell("braces that can't be followed")
        return [[*word[:at], *middle, *word[at + 1 :]] for middle in _without_braces([word[at]])]
    return [[Part("text", text, False)] if text else [] for text in _expanded(bare)]


def _expanded(text: str) -> list[str]:
    """Takes the innermost braces first. With nested ones, that makes some words twice."""
    done: list[str] = []
    pending, is_nested = [text], bool(re.search(r"\{[^}]*\{", text))
    for _ in range(MAX_WORDS):
        if not pending:
            return list(dict.fromkeys(done)) if is_nested else done
        text = pending.pop()
        if inner := re.search(r"\{([^{}]*)\}", text):
            pending += [
                text[: inner.start()] + choice + text[inner.end() :] for choice in _choices(inner[1])[::-1]
            ]
        elif "{" in text or "}" in text:
            raise NotShell("braces that can't be followed")
        else:
            done.append(text)
    raise NotShell(f"more than {MAX_WORDS:,} words")


def _choices(inside: str) -> list[str]:
    if "," in inside:
        return inside.split(",")
    span = re.fullmatch(r"(0|[1-9][0-9]{0,2})\.\.([1-9][0-9]{0,2})", inside)
    if span and int(span[1]) <= int(span[2]):
        return [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    raise NotShell("braces that can't be followed")
