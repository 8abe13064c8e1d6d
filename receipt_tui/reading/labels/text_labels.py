"""Finds the label in one line of Markdown or plain text."""

import re

from receipt_tui.reading.labels.vocabulary import Vocabulary

_LONGEST = 80
_BOLD_START = re.compile(r"[^\w*`]{0,6}(\*\*|__)([^*]{1,80}?)\1(.*)")
_AFTER_BOLD = re.compile(r"\s*+(\([^()]{0,60}\))?\s*+(?:[:：]|[-–—→]\s|$)")
_COLON = re.compile(r":(?=\s|$)|：")
_EMPHASIS = re.compile(r"(?<![\w/*])\*\*(?=[^\s/*.])|(?<=[^\s/*])\*\*(?![/*])")
_MAY_HAVE_LABEL = re.compile(r"[:：*_\t\[【=—–-]")
_ITALIC_LABEL = re.compile(r"^([*_])([^*_]{1,80}):\1")
_NEXT_LABEL = re.compile(
    r"(?: {1,3}[|·•—] {1,3}|[,;] |\t| {2,9}| (?=\*\*))"
    r"(?=\*\*(?P<bold>[^*:：]{1,40})(?:[:：]\*\*|\*\*[:：])|(?P<plain>\w[\w ]{0,24})(?:: |：))"
)
_BRACKETED = re.compile(r"[【\[]([^】\]]{1,40})[】\]](?!\()[:：]?(.*)")


def without_emphasis(text: str) -> str:
    """Bold marks go; the stars of a glob such as `src/**/*.py` stay."""
    return (_EMPHASIS.sub("", text) if "**" in text else text).strip()


def split_label(line: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """The label and the text. The label is empty when the line has none."""
    if not _MAY_HAVE_LABEL.search(line):
        return "", line.strip()
    if "*" in line or "_" in line[:7]:
        if labelled := _bold_label(line):
            return labelled
        line = without_emphasis(line)
        if line[:1] in ("*", "_"):
            line = _ITALIC_LABEL.sub(r"\2:", line)
    else:
        line = line.strip()
    bracketed = line.startswith(("[", "【")) and _BRACKETED.fullmatch(line)
    if bracketed and (vocabulary.is_label(bracketed[1]) or line[0] == "【"):
        return bracketed[1], bracketed[2].strip()
    if (":" in line or "：" in line) and (colon := _COLON.search(line, 0, _LONGEST + 2)):
        label, text = line[: colon.start()].strip(), line[colon.end() :].strip()
        if label and colon.start() <= _LONGEST and _is_whole(label):
            return label.strip("*_") or label, text
    for separator in (":", "\t", " = ", " — ", " – ", " - "):
        if separator in line:
            label, _, text = line.partition(separator)
            if not text.startswith(("//", ":")) and _is_named_field(label, separator, vocabulary):
                return label.strip(), text.strip()
    return "", line


def _bold_label(line: str) -> tuple[str, str] | None:
    if bold := _BOLD_START.fullmatch(line):
        label, rest = bold[2].strip(), bold[3]
        if label.endswith((":", "：")):
            return label[:-1].strip(), without_emphasis(rest)
        after = _AFTER_BOLD.match(rest)
        if after and not _COLON.search(label) and not label.endswith((".", "!", "。")):
            return f"{label} {after[1] or ''}".strip(), without_emphasis(rest[after.end() :])
    return None


def labelled_pieces(line: str, vocabulary: Vocabulary) -> list[str]:
    """`Owner: ana | Priority: P1` is two lines, and so is `**Owner:** ana  **Due:** noon`."""
    if line.count(":") + line.count("：") < 2:
        return [line]
    pieces: list[str] = []
    start = 0
    for cut in _NEXT_LABEL.finditer(line):
        is_bold = cut["bold"] and cut[0].strip(" ,;")
        is_field = (
            vocabulary.is_label(cut["bold"] or cut["plain"]) and line.count("`", start, cut.start()) % 2 == 0
        )
        is_header = len(pieces) < 12 and (
            cut["bold"] or cut[0].strip(" ,;") or _heads_a_receipt(cut["plain"], vocabulary)
        )
        if (is_bold or (is_field and is_header)) and _COLON.search(
            line.replace("*", " "), start, cut.start()
        ):
            pieces.append(line[start : cut.start()])
            start = cut.end()
    return [*pieces, line[start:]]


def _heads_a_receipt(label: str, vocabulary: Vocabulary) -> bool:
    meaning = vocabulary.exact(label)
    return meaning is not None and meaning.field in ("priority", "due", "declared_risk", "subject")


def _is_whole(label: str) -> bool:
    """The colon isn't inside code or brackets."""
    return label.count("`") % 2 == 0 and label.count("(") <= label.count(")")


def _is_named_field(label: str, separator: str, vocabulary: Vocabulary) -> bool:
    # `test:unit` is a script's name, and `Status:done` a label that lacks its space.
    if separator == ":" and label.islower() and label in ("test", "build", "lint", "check", "file", "verify"):
        return False
    return label[:1].isalpha() and _is_whole(label) and vocabulary.is_label(label)
