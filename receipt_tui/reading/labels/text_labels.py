"""Finds the label in one line of Markdown or plain text."""

import re

from receipt_tui.reading.labels.vocabulary import Vocabulary

_LONGEST = 80
_BOLD_START = re.compile(r"[^\w*`]{0,6}(\*\*|__)([^*]{1,80}?)\1(.*)")
_AFTER_BOLD = re.compile(r"\s*+(\([^()]{0,60}\))?\s*+(?:[:：]|[-–—→]\s|$)")
_COLON = re.compile(r":(?=\s|$)|：")
_EMPHASIS = re.compile(r"(?<![\w/*])\*\*(?=[^\s/*.])|(?<=[^\s/*])\*\*(?![/*])")
_BRACKETED = re.compile(r"[【\[]([^】\]]{1,40})[】\]](?!\()[:：]?(.*)")


def without_emphasis(text: str) -> str:
    """Bold marks go; the stars of a glob such as `src/**/*.py` stay."""
    return (_EMPHASIS.sub("", text) if "**" in text else text).strip()


def split_label(line: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """The label and the text. The label is empty when the line has none."""
    if bold := _BOLD_START.fullmatch(line):
        label, rest = bold[2].strip(), bold[3]
        if label.endswith((":", "：")):
            return label[:-1].strip(), without_emphasis(rest)
        after = _AFTER_BOLD.match(rest)
        if after and not _COLON.search(label) and not label.endswith((".", "!", "。")):
            return f"{label} {after[1] or ''}".strip(), without_emphasis(rest[after.end() :])
    line = re.sub(r"^([*_])([^*_]{1,80}):\1", r"\2:", without_emphasis(line))
    if (bracketed := _BRACKETED.fullmatch(line)) and (vocabulary.is_label(bracketed[1]) or line[0] == "【"):
        return bracketed[1], bracketed[2].strip()
    if colon := _COLON.search(line, 0, _LONGEST + 2):
        label, text = line[: colon.start()].strip(), line[colon.end() :].strip()
        if label and colon.start() <= _LONGEST and _is_whole(label):
            return label.strip("*_") or label, text
    for separator in (":", "\t", " = ", " — ", " – ", " - "):
        label, found, text = line.partition(separator)
        if found and not text.startswith(("//", ":")) and _is_named_field(label, separator, vocabulary):
            return label.strip(), text.strip()
    return "", line


def _is_whole(label: str) -> bool:
    """The colon isn't inside code or brackets."""
    return label.count("`") % 2 == 0 and label.count("(") <= label.count(")")


def _is_named_field(label: str, separator: str, vocabulary: Vocabulary) -> bool:
    # `test:unit` is a script's name, and `Status:done` a label that lacks its space.
    if separator == ":" and label.islower() and label in ("test", "build", "lint", "check", "file", "verify"):
        return False
    return label[:1].isalpha() and _is_whole(label) and vocabulary.is_label(label)
