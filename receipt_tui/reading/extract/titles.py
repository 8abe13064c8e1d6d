"""A receipt's title and task id, which producers leave out, mix up or make generic."""

import re
from typing import NamedTuple

from receipt_tui.reading.labels.fields import Fields
from receipt_tui.reading.labels.vocabulary import Vocabulary, words_of
from receipt_tui.reading.phrases.wording import is_nothing
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.text.brevity import cut_to

_LONGEST = 160
# Standards, algorithms and products whose names have the shape of a ticket.
_NOT_A_TICKET = (
    r"(?!(?i:utf|ucs|latin|windows|iso|iec|ieee|rfc|pep|ecma|wcag|fips|pkcs|sha|sha3|crc|aes|rsa|tls|ssl"
    r"|http|ipv|oauth|base|x86|arm|utc|gmt|gpt|llama|claude|gemini|python|node|java|ubuntu|debian|covid)[-_]\d)"
)
_LEADING_ID = re.compile(rf"(#\d+|{_NOT_A_TICKET}[A-Za-z][A-Za-z\d]{{0,15}}[-_]\d[\w.-]*+)(?:[ :,–—-]++|$)")
_TICKET = rf"(?<![\w-]){_NOT_A_TICKET}" + r"[A-Z]{2,10}-\d{1,8}(?:-\d{1,4})?(?![\w.-])"
_COMMIT_SUBJECT = r"(?:feat|fix|chore|docs|refactor|perf|style|revert)(?:\([^()]{1,40}\))?!?: "
_GENERIC_WORDS = """
    handoff hand off handover over session log worklog journal work report note entry summary status receipt agent
    current latest next active context document doc file task pr pull request body description continue here cross
    completion final progress update project state model for the to of and ai claude codex md t z utc am pm
    entrada sesion sessao registro de da traspaso passation ubergabe sitzung
    引き継ぎ 引継ぎ 引き継ぎメモ 引き継ぎ書 セッション引き継ぎ ハンドオフ 交接 交接文档 会话交接 交接记录
    인수인계 핸드오프
"""
_GENERIC = frozenset(word.removesuffix("s") for word in _GENERIC_WORDS.split())


class Named(NamedTuple):
    text: str
    line: int

    def __bool__(self) -> bool:
        return bool(self.text)


_NONE = Named("", 0)


def title_lines(nodes: list[Node], vocabulary: Vocabulary) -> list[Node]:
    """The heading that names the receipt, or else a first line that stands alone."""
    text = [node for node in nodes if node.kind in ("heading", "prose", "item") and node.level < 7]
    if not text:
        return []
    headings = [node for node in text if node.kind == "heading"]
    first = next((node for node in headings if node.level == 1), text[0])
    if first.kind == "heading":
        has_siblings = first.children and any(
            node is not first and node.level == first.level for node in headings
        )
        is_section = vocabulary.meaning(first.label) or (first.level > 1 and len(first.full.split()) <= 2)
        return [] if has_siblings and is_section and not first.text else [first]
    is_sentence = first.full.endswith(".") or len(first.full) > 100
    is_field = first.label and (first.text or first.children) and not re.match(_COMMIT_SUBJECT, first.full)
    if first.kind == "prose" and len(text) > 1 and not is_sentence and not is_field:
        return [first]
    return headings if len(headings) == 1 and not vocabulary.meaning(headings[0].label) else []


def first_value(fields: Fields, name: str) -> Named:
    """The first line of the outermost one that has a value."""
    for entry in fields.ranked(name):
        node = entry.node
        text = node.text.strip() or (node.children[0].full.strip() if node.children else "")
        if node.kind != "map" and not is_nothing(text):
            return Named(text, node.line)
    return _NONE


def task_id_of(fields: Fields, headings: list[Node]) -> Named:
    for name in ("task_id", "task", "id"):
        if name in fields.found and (said := first_value(fields, name)):
            text = said.text.replace("`", "")
            # Beside a phase, a number counts that phase's steps. A bare `id` is often a serial number.
            is_count = text.isdigit() and (name == "id" or (name == "task" and _phase(fields)))
            if is_count or (name == "id" and re.search(r"[\da-f]{8}-[\da-f]{4}-", text)):
                continue
            if _is_id(text) or (name != "task" and " " not in text):
                return Named(text, said.line)
            if leading := _LEADING_ID.match(text):
                return Named(leading[1], said.line)
    tickets = set(re.findall(_TICKET, headings[0].full)) if headings else set()
    return Named(tickets.pop(), headings[0].line) if len(tickets) == 1 else _NONE


def _is_id(text: str) -> bool:
    return text.isascii() and " " not in text and re.search(r"[\d_-]", text) is not None


def _phase(fields: Fields) -> Named:
    """A planning tool's name for the stretch of work."""
    subjects = fields.ranked("subject")
    phases = [
        each.node
        for each in subjects
        if each.depth == subjects[0].depth and "phase" in each.node.label.lower()
    ]
    return next(
        (Named(node.text, node.line) for node in phases if node.kind == "string" and node.text), _NONE
    )


def title_of(fields: Fields, headings: list[Node], vocabulary: Vocabulary, task_id: Named) -> Named:
    """The most telling name that the file offers; empty when it offers none."""
    named = [Named(_heading_title(heading, vocabulary), heading.line) for heading in headings]
    telling = next((title for title in named if not _is_generic(title.text, task_id.text)), _NONE)
    title = first_value(fields, "title")
    if telling and title and fields.ranked("title")[0].depth > 1:
        title = _NONE
    phase, issue = _phase(fields), first_value(fields, "task_id")
    # "Platform team handoff" says what kind of file this is, and the task says what it is about.
    if telling.text.lower().endswith(("handoff", "handover")):
        telling = _task(fields, phase) or telling
    chosen = (
        title
        or (
            _NONE
            if phase and phase.line < telling.line and "handoff" not in telling.text.lower()
            else telling
        )
        or _task(fields, phase)
        or _first_sentence(first_value(fields, "goal"))
        or (issue if " " in issue.text else _NONE)
        or (_NONE if phase.text.isdigit() else phase)
        or telling
        or _first_sentence(first_value(fields, "summary"))
        or first_value(fields, "subject")
        or next(filter(None, named), _NONE)
        or task_id
        or _first_words(fields)
    )
    return Named(cut_to(_LONGEST, " ".join(chosen.text.split())), chosen.line)


def _task(fields: Fields, phase: Named) -> Named:
    task = first_value(fields, "task")
    if _is_id(task.text.replace("`", "")):
        return _NONE
    return Named(f"{phase.text}: {task.text}", task.line) if task and phase else task


def _heading_title(heading: Node, vocabulary: Vocabulary) -> str:
    meaning = vocabulary.exact(heading.label)
    if meaning and meaning.field in ("task", "title", "goal"):
        return heading.text
    is_field = meaning and (heading.level != 1 or not heading.text)
    return "" if is_field else heading.full


def _is_generic(title: str, task_id: str) -> bool:
    words = words_of(re.sub(r"[\d(]+", " ", title.replace(task_id or "\0", "")).lower())
    return _GENERIC.issuperset(words.split())


def _first_words(fields: Fields) -> Named:
    """The first thing that reads like a sentence."""
    nodes = [
        *fields.rest,
        *(node for name in ("scope", "status", "changed", "next_actions") for node in fields.nodes(name)),
    ]
    texts = (
        Named(each.text, each.line)
        for node in sorted(nodes, key=lambda node: node.line)
        for each in node.walk()
        if each.kind != "code"
    )
    return _first_sentence(
        next((said for said in texts if " " in said.text.strip() or not said.text.isascii()), _NONE)
    )


def _first_sentence(said: Named) -> Named:
    text = " ".join(said.text[: _LONGEST * 4].split())
    end = re.compile(r"\. |。").search(text, 20)
    return Named(text[: end.start()] if end else text.removesuffix("."), said.line)
