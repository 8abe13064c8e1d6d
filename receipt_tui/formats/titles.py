"""A receipt's title and task id, which producers leave out, mix up or make generic."""

import re

from receipt_tui.formats.fields import Fields
from receipt_tui.formats.outline import Node
from receipt_tui.formats.vocabulary import Vocabulary, words_of
from receipt_tui.formats.wording import is_nothing

_LONGEST = 160
_LEADING_ID = r"(#\d+|[A-Za-z][A-Za-z\d]{0,15}[-_]\d[\w.-]*+)(?:[ :,–—-]++|$)"
_GENERIC = frozenset(
    words_of(
        "handoff hand off handover over session log worklog work report note entry summary status receipt agent "
        "current latest next context document doc file task pr pull request body description continue here "
        "completion final progress update project state for the to of and ai claude codex md t z utc am pm "
        "entrada sesion sessao registro de da traspaso passation ubergabe sitzung "
        "引き継ぎ 引継ぎ 引き継ぎメモ 引き継ぎ書 セッション引き継ぎ ハンドオフ 交接 交接文档 会话交接 交接记录 인수인계 핸드오프"
    ).split()
)


def first_value(fields: Fields, name: str) -> str:
    """The first line of the outermost one that has a value."""
    for entry in fields.ranked(name):
        node = entry.node
        if node.kind == "map":
            continue
        text = node.text.strip() or (node.children[0].full.strip() if node.children else "")
        if not is_nothing(text):
            return text
    return ""


def task_id_of(fields: Fields) -> str | None:
    if named := first_value(fields, "task_id").replace("`", ""):
        leading = re.match(_LEADING_ID, named)
        if leading or " " not in named:
            return leading[1] if leading else named
    task = first_value(fields, "task").replace("`", "")
    if leading := re.match(_LEADING_ID, task):
        return leading[1]
    # Beside a phase, a number counts the steps of that phase.
    if _is_id(task) and not (task.isdigit() and "subject" in fields.found):
        return task
    own_id = first_value(fields, "id").replace("`", "")
    is_serial = own_id.isdigit() or re.search(r"[\da-f]{8}-[\da-f]{4}-", own_id)
    return own_id if own_id and " " not in own_id and not is_serial else None


def _is_id(text: str) -> bool:
    return text.isascii() and " " not in text and re.search(r"[\d_-]", text) is not None


def title_of(fields: Fields, headings: list[Node], vocabulary: Vocabulary, task_id: str | None) -> str:
    """The most telling name that the file offers; empty when it offers none."""
    if title := first_value(fields, "title"):
        return shortened(title)
    named = [_heading_title(heading, vocabulary) for heading in headings]
    task = first_value(fields, "task")
    candidates = (
        next((title for title in named if not _is_generic(title, task_id)), ""),
        "" if _is_id(task.replace("`", "")) else task,
        _first_sentence(first_value(fields, "goal")),
        first_value(fields, "task_id") if " " in first_value(fields, "task_id") else "",
        _first_sentence(first_value(fields, "summary")),
        first_value(fields, "subject"),
        next(filter(None, named), ""),
        task_id or "",
    )
    return shortened(next(filter(None, candidates), "") or _first_words(fields))


def _heading_title(heading: Node, vocabulary: Vocabulary) -> str:
    meaning = vocabulary.meaning(heading.label)
    if meaning and meaning.field in ("task", "title", "goal"):
        return heading.text
    return "" if meaning and meaning.exact and (heading.level != 1 or not heading.text) else heading.full


def _is_generic(title: str, task_id: str | None) -> bool:
    words = words_of(re.sub(r"\d+", " ", title.replace(task_id or "\0", "").replace("(", " ")))
    return _GENERIC.issuperset(words.split())


def _first_words(fields: Fields) -> str:
    """The first thing that reads like a sentence."""
    nodes = [*fields.rest, *fields.nodes("scope"), *fields.nodes("status"), *fields.nodes("next_actions")]
    nodes.sort(key=lambda node: node.line)
    texts = (each.text for node in nodes for each in node.walk() if each.kind != "code")
    return _first_sentence(next((text for text in texts if " " in text.strip() or not text.isascii()), ""))


def _first_sentence(text: str) -> str:
    text = " ".join(text[: _LONGEST * 4].split())
    end = re.compile(r"\. |。|\.$").search(text, 20)
    return text[: end.start()] if end else text


def shortened(title: str) -> str:
    title = " ".join(title.split())
    return title if len(title) <= _LONGEST else f"{title[: _LONGEST - 1]}…"
