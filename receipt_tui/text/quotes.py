"""Follows a command line's quotes, so that a quoted password can be masked whole without hiding a command."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from receipt_tui.text.shell_pieces import Piece

QUOTE_IN_QUOTES = r"""(?:'"'"'|'\\'')"""
"""The two ways to spell a single quote between single quotes. Joining a command's words gives the first."""
_QUOTED_SCRIPT = r"""'(?:[^']|'"'"')*+'|"[^"\\$`]*+\""""
_FARTHEST_QUOTE = 50_000
_MOST_NESTED = 6
_LONGEST_COMMAND = 2_000
# What opens or closes a quote or ends a command, and what makes quotes hard to follow. A comment does that only
# if it has such a mark in it.
_SHELL_MARKS = (
    QUOTE_IN_QUOTES + r"""|\\.|(?<!<)<<(?!<)|\$['(]|(?<!\S)#(?=[^\n'"`\\]{0,500}+[^\n])|['"`;|&\n]"""
)
_SHELLS = r"(?:ba|z|da|k|c|tc|a|fi)?sh"
# These hand their words to a shell, which takes a layer of quotes off. So does an `echo` whose output is run later.
_READS_AGAIN = (
    rf"(?<![\w.-])(?:{_SHELLS}|(?:auto|parallel-|p|c)?ssh|[rm]o?sh|pdsh|clush|plink|su|sg|runuser|watch|parallel|xargs"
    r"|tmux|screen|script|flock|trap|alias|shell|ansible|heroku|fly|flyctl|vagrant|cmd|pwsh|powershell|env -S"
    r"""|(?:echo|printf)(?!(?: -n| ['"]%s(?:\\n)?['"])? ['"]\Z))(?![\w.=-])"""
)


class Quotes:
    """Which quotes are open at a place. Quoted text may be a command line of its own, so they nest.

    Counting quote marks works in prose too, but loses track at a here-document, a comment or a substitution.
    The shell's grammar then finds the word or the here-document that holds the place, and the count starts there.
    """

    def __init__(
        self, text: str, start: int = 0, end: int | None = None, depth: int = 0, within: tuple[str, ...] = ()
    ) -> None:
        """`within` is the quote around the script that this part of the text belongs to, as after `sh -c`."""
        self._text, self._start, self._at, self._depth = text, start, start, depth
        self.end = len(text) if end is None else end
        self.open = self._outer_quote = within
        """The marks that opened them, the outermost first."""
        self._is_sure, self._has_backticks = True, False
        self._command_start = start
        self._outer_readers, self._is_word = 0, False
        self._open_backtick: int | None = None
        self._inner: dict[Piece, Quotes] = {}

    def at(self, place: int) -> "Quotes | None":
        """The count at that place, or None when a shell might see it otherwise. Places must come in order."""
        self._read_to(place)
        if self._is_sure:
            return self
        if self._depth == _MOST_NESTED or not (piece := self._piece_at(place)):
            return None
        if piece not in self._inner:
            self._inner[piece] = self._count_in(piece)
        return self._inner[piece].at(place)

    def is_mere_text(self, quoted: str) -> bool:
        """Whether masking all of this text, which starts at the last place, can hide no command."""
        if any(mark in quoted for mark in ("\n", *self.open)) or ("`" in quoted and self._has_backticks):
            return False
        if self.open != ("'",) and re.search(r"[`\\]|\$[({]", quoted):
            return False
        if not re.search(r"[;|&<>`\\]|\$\(", quoted):
            return True
        return self._readers(self._command_start, self._at) < len(self.open)

    def _readers(self, start: int, end: int) -> int:
        """How many layers of quotes the command may take off, beside the one that the first shell takes."""
        if _is_fed_to_shell(self._text) or end - start > _LONGEST_COMMAND:
            return _MOST_NESTED
        return self._outer_readers + len(re.compile(_READS_AGAIN).findall(self._text, start, end))

    def _read_to(self, place: int) -> None:
        self._is_sure &= place - self._start <= _FARTHEST_QUOTE
        for mark in re.compile(_SHELL_MARKS, re.DOTALL).finditer(self._text, self._at, place):
            if not self._is_sure:
                break
            self._step_over(mark[0], mark.end())
        self._at = max(self._at, place)

    def _step_over(self, mark: str, end: int) -> None:
        if mark[0] == "'" and len(mark) > 1 and self.open[:1] != ("'",):
            self._is_sure = False
        elif mark[0] in "'\"":
            self.open = self.open[: self.open.index(mark)] if mark in self.open else (*self.open, mark)
        elif mark[0] == "\\":
            self._is_sure = not (self._has_backticks or (self.open and mark[1] in "'\""))
        elif mark in ("`", "$("):
            self._is_sure = not self.open
            if mark == "`":
                self._has_backticks = True
                self._open_backtick = None if self._open_backtick or self.open else end
        elif mark not in ";|&\n":
            self._is_sure = False
        elif not self.open and self._ends_command(end - 1):
            self._command_start = end

    def _ends_command(self, at: int) -> bool:
        """Not in a redirection such as `2>&1`, and not in a substitution, after which the command goes on."""
        if at - self._command_start > _LONGEST_COMMAND:
            return False
        so_far = self._text[self._command_start : at]
        return not (so_far.endswith(("<", ">")) or "(" in so_far or so_far.count("`") % 2)

    @cached_property
    def _pieces(self) -> "list[Piece]":
        from receipt_tui.text.shell_pieces import Piece, as_written_until, pieces_of

        script = self._text[self._start : self.end]
        if self._is_word:
            if self._outer_quote or not re.fullmatch(_QUOTED_SCRIPT, script):
                return []
            return [Piece(self._start + 1, self.end - 1, self._command_start, is_script=True)]
        if self._outer_quote == ("'",):
            # Five single quotes open or close a quote as one does, and keep everything in its place.
            script = script.replace("""'"'"'""", "'" * 5)
        pieces = pieces_of(script, self._start)
        # The prose around a Markdown code block is not shell, so the grammar may never get that far.
        if start := self._open_backtick:
            end = as_written_until(self._text, start, self.end)
            pieces.append(Piece(start, end, self._command_start, is_script=True))
        return sorted(pieces)

    def _piece_at(self, place: int) -> "Piece | None":
        from bisect import bisect_right

        before = bisect_right(self._pieces, place, key=lambda piece: piece.start)
        return self._pieces[before - 1] if before and place < self._pieces[before - 1].end else None

    def _count_in(self, piece: "Piece") -> "Quotes":
        within = (self._text[self._start],) if self._is_word else self._outer_quote
        inner = Quotes(self._text, piece.start, piece.end, self._depth + 1, within)
        inner._is_word = not piece.is_script
        if piece.is_script:
            inner._outer_readers = self._readers(piece.command_start, piece.start)
        else:
            inner._outer_readers, inner._command_start = self._outer_readers, piece.command_start
        return inner


@lru_cache(maxsize=1)
def _is_fed_to_shell(text: str) -> bool:
    """Whether any value in the text may end up as a shell's input."""
    runner = rf"(?:\S{{0,50}}/|sudo (?:-\w+ ){{0,5}})?(?:{_SHELLS}|ssh|xargs)\b"
    return bool(re.search(rf"""\beval\b|\| ?{runner}|\b{_SHELLS} -c ["']?\$""", text))
