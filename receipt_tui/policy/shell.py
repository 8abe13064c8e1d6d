"""Reads a shell command line into plain commands, and says when there is more to it than that.

tree-sitter-bash finds the structure. It is more forgiving than a shell (it can join two lines into one
command, and hang arguments on a redirection), so each word and each gap between words is checked again here.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_COMMAND_LENGTH = 32_000
MAX_COMMANDS = 200

_GROUPS = {"program", "list", "pipeline", "redirected_statement"}
_OPERATORS = {"&&", "||", "|", "|&", ";"}
_DESCRIPTIONS = {
    "&": "a background job",
    "variable_assignment": "an assignment",
    "variable_assignments": "an assignment",
    "heredoc_redirect": "a here-document",
    "herestring_redirect": "a here-string",
}
_WORD_PART = re.compile(
    r"""'(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\$`]|\\[^\n]|\$(?=["|)/ ]))*+)"
      | \\(?P<escaped>[^\n])
      | (?P<bare>[^\s'"\\$`|&;()<>\[\]]+)""",
    re.VERBOSE,
)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_HARMLESS_REDIRECT = re.compile(r"(?:[12&]?>>?|<)[ \t]*/dev/null|[12]?>&[12]")
_FILE_REDIRECT = re.compile(r"(<|[12&]?>>?)[ \t]*(.+)")
_WITHIN_COMMAND = re.compile(rb"(?:[ \t](?:\\\n)?)+")
_BEFORE_OPERATOR = re.compile(rb"(?:[ \t](?:\\\n)?)*")
_AFTER_OPERATOR = re.compile(rb"(?:[ \t\n]|\\\n)*")
_NEW_LINE = re.compile(rb"[ \t]*\n[ \t\n]*")


class Word(NamedTuple):
    text: str
    """Without its quotes."""
    is_glob: bool = False


class Redirect(NamedTuple):
    path: str
    writes: bool


@dataclass
class Script:
    commands: list[list[Word]] = field(default_factory=list)
    """Every command that was found, those inside substitutions and loops too."""
    redirects: list[Redirect] = field(default_factory=list)
    doubt: str | None = None
    """Why the commands above may not be all that runs."""
    is_simple: bool = True
    """One command of fixed words: no operator, substitution, redirection, assignment or glob."""


def read_script(text: str, user_home: str) -> Script:
    if len(text) > MAX_COMMAND_LENGTH:
        return Script(doubt=f"more than {MAX_COMMAND_LENGTH:,} characters", is_simple=False)
    reader = _Reader(text.encode(errors="replace"), user_home)
    if _CONTROL_CHARACTER.search(text):
        reader.doubt("a control character")
    return reader.read()


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


class _Reader:
    def __init__(self, source: bytes, user_home: str) -> None:
        self.source, self.user_home = source, user_home
        self.script = Script()
        self.position = 0
        self.command_may_start = True

    def read(self) -> Script:
        root = _parser().parse(self.source).root_node
        if root.has_error:
            self.doubt("a syntax error")
        unread = [root]
        while unread and len(self.script.commands) <= MAX_COMMANDS:
            unread.extend(reversed(self.visit(unread.pop())))
        if len(self.script.commands) > MAX_COMMANDS:
            self.doubt(f"more than {MAX_COMMANDS} parts")
        if self.source[self.position :].strip(b" \t\n") or not self.script.commands:
            self.doubt("text that is not a command")
        if len(self.script.commands) != 1:
            self.script.is_simple = False
        return self.script

    def visit(self, node: "Node") -> list["Node"]:
        """Takes in one node, and returns the nodes inside it that are still to be read."""
        if node.type in _GROUPS:
            return node.children
        if node.type == "command":
            return self.command(node)
        self.script.is_simple = False
        if node.type == "file_redirect":
            return self.redirect(node)
        if node.type in _OPERATORS:
            self.step_over(node, _BEFORE_OPERATOR)
            self.command_may_start = True
        elif node.type == "comment":
            self.step_over(node, _AFTER_OPERATOR if self.command_may_start else _WITHIN_COMMAND, _NEW_LINE)
        else:
            self.doubt(_DESCRIPTIONS.get(node.type, f"shell syntax ({node.type.replace('_', ' ')})"))
        return node.children

    def command(self, node: "Node") -> list["Node"]:
        words: list[Word] = []
        unread = []
        for child in node.children:
            if child.type == "variable_assignment" or child.type.endswith("_redirect"):
                self.doubt(_DESCRIPTIONS.get(child.type, "a redirection before the command"))
                unread.append(child)
                continue
            first_gap = _AFTER_OPERATOR if self.command_may_start else _NEW_LINE
            self.step_over(child, _WITHIN_COMMAND if words else first_gap)
            word = self.word(self.text_of(child))
            if word is None:
                unread.extend(child.children)
            words.append(word or Word(self.text_of(child)))
        if words:
            self.script.commands.append(words)
            if words[0].is_glob or "=" in words[0].text:
                self.doubt("a program name that the shell would expand")
        self.command_may_start = False
        return unread

    def redirect(self, node: "Node") -> list["Node"]:
        self.step_over(node, _BEFORE_OPERATOR)
        if _HARMLESS_REDIRECT.fullmatch(self.text_of(node)):
            return []
        match = _FILE_REDIRECT.fullmatch(self.text_of(node))
        target = _unquote(match[2], self.user_home) if match else None
        if match and target and not target.is_glob:
            self.script.redirects.append(Redirect(target.text, writes=match[1] != "<"))
            return []
        self.doubt("a redirection that can't be followed")
        return node.children

    def word(self, text: str) -> Word | None:
        word = _unquote(text, self.user_home)
        if word is None:
            self.doubt("a variable, substitution or pattern that could expand to anything")
        elif word.is_glob:
            self.script.is_simple = False
        return word

    def step_over(self, node: "Node", *gaps: re.Pattern[bytes]) -> None:
        if not any(gap.fullmatch(self.source, self.position, node.start_byte) for gap in gaps):
            self.doubt("spacing that a shell may read differently")
        self.position = node.end_byte

    def text_of(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def doubt(self, why: str) -> None:
        self.script.doubt = self.script.doubt or why
        self.script.is_simple = False


def _unquote(text: str, user_home: str) -> Word | None:
    """The word as the program gets it, or None when only the shell can know."""
    bare = quoted = value = ""
    position = 0
    while position < len(text):
        part = _WORD_PART.match(text, position)
        if part is None or part.lastgroup is None:
            return None
        piece, position = part[part.lastgroup], part.end()
        if part.lastgroup == "double":
            piece = re.sub(r'\\([$`"\\])', r"\1", piece)
        if part.lastgroup == "bare":
            bare += piece
        else:
            quoted += piece
        value += piece
    if text == "~" or text.startswith("~/"):
        value = user_home + value[1:]
    elif not text or re.match(r"[~#]|=[^=]", text):  # zsh reads =name as a program's path.
        return None
    is_glob = "*" in bare or "?" in bare
    braces = bare.partition("{")[2].rpartition("}")[0]
    if "," in braces or ".." in braces or re.search("[=:]~", bare):
        return None
    # Shells differ on ** and on whether .* matches the parent folder.
    if is_glob and (re.search(r"[*?\[]", quoted) or re.search(r"\*\*|(?:^|/)\.[*?]", value)):
        return None
    return Word(value, is_glob)
