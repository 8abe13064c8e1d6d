"""From what the terminal sends to Textual's events.

Textual's parser types out a sequence that it doesn't know as if it were keys. So the input is cut into whole
sequences first, and those that mean nothing to us are dropped.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from textual import constants, events
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.message import Message

_ESCAPE = "\x1b"
_WHOLE = re.compile(
    r"""(?P<text>[^\x1b]+ | \x1b(?=\x1b) | \x1b[^\[O\]P_^X\x1b])
      | \x1b\[M[^\x1b]{3}                           # a click, from a terminal that has only the oldest protocol
      | \x1b\[\[[A-E]                               # a function key of the Linux console
      | \x1b\[[0-?]*[ -/]*(?!M[^\x1b]{0,2}\Z(?<!\dM)|\[\Z)[@-~]
      | \x1bO\d*[^\d\x1b]
      | \x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)     # a reply that holds a string
      | \x1b[\[O\]P_^X][^\x1b]*(?=\x1b[^\\])        # one that the next cuts short
    """,
    re.VERBOSE,
)
# The kitty keyboard protocol: the key's code, the modifiers, whether it is released, and the text that it types.
_KITTY_KEY = re.compile(r"\x1b\[(\d{0,7})[\d:]*(?:;(\d{0,3})(?::(\d))?)?(?:;([\d:]*))?u")
_SHIFT, _CTRL, _LOCKS, _RELEASED = 1, 4, 64 | 128, "3"
_LONGEST_KNOWN = 32
_MOST_PENDING = 100_000
# The rest of a sequence or of a paste may be late on a slow link.
_SEQUENCE_SECONDS, _PASTE_SECONDS = 0.5, 3.0


class InputDecoder:
    def __init__(self) -> None:
        self._pending = ""

    @property
    def patience(self) -> float | None:
        """The seconds to wait for more before `give_up` is called. None when nothing is unfinished."""
        if self._pending.startswith(BRACKETED_PASTE_START):
            return _PASTE_SECONDS
        if self._pending:
            return constants.ESCAPE_DELAY if self._pending == _ESCAPE else _SEQUENCE_SECONDS
        return None

    def feed(self, received: str) -> list[Message]:
        text, at = self._pending + received, 0
        messages: list[Message] = []
        while match := _WHOLE.match(text, at):
            if match[0] != BRACKETED_PASTE_START:
                messages += _parsed(match[0]) if match["text"] else _meaning(match[0])
                at = match.end()
            elif (end := text.find(BRACKETED_PASTE_END, at)) >= 0:
                messages.append(events.Paste(text[match.end() : end]))
                at = end + len(BRACKETED_PASTE_END)
            else:
                break
        self._pending = text[at:]
        if len(self._pending) > _MOST_PENDING:  # No field takes this much, so only its end matters.
            self._pending = self._pending[: _MOST_PENDING // 2] + self._pending[-_LONGEST_KNOWN:]
        return messages

    def give_up(self) -> list[Message]:
        pending, self._pending = self._pending, ""
        if pending.startswith(BRACKETED_PASTE_START):
            return [events.Paste(pending.removeprefix(BRACKETED_PASTE_START))]
        return list(_parsed(pending)) if pending == _ESCAPE else []


def _parsed(text: str) -> Iterator[Message]:
    """Plain text, the escape key, or a key with alt."""
    parser = XTermParser()
    yield from parser.feed(text)
    yield from parser.feed("")


def _meaning(sequence: str) -> list[Message]:
    with suppress(ValueError, OverflowError):  # It holds a number that is no character.
        if key := _KITTY_KEY.fullmatch(sequence):
            return [message for character in _typed(*key.groups("")) for message in _parsed(character)]
        if len(sequence) <= _LONGEST_KNOWN and sequence.count(_ESCAPE) == 1:
            # We ask for no reports of the size, so one that comes is stray and may be absurd.
            return [each for each in XTermParser().feed(sequence) if not isinstance(each, events.Resize)]
    return []


def _typed(code: str, modifiers: str, event: str, text: str) -> str:
    """What a terminal without the protocol would have sent."""
    held = max(0, int(modifiers or 1) - 1) & ~_LOCKS
    if event == _RELEASED:
        return ""
    if text:
        return "".join(chr(number) for number in map(int, text.split(":")) if number >= ord(" "))
    character = chr(int(code))
    if held == _CTRL and character.isascii() and character.isalpha():
        return chr(ord(character) % 32)
    if held > _SHIFT or not (character.isprintable() or character in "\t\r\x1b\x7f"):
        return ""  # Function keys have codes from a private area, which are not printable.
    return character.upper() if held else character
