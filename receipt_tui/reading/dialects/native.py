"""The two formats that we write ourselves: the native receipt and the run log."""

from typing import Any

from pydantic import ValidationError

from receipt_tui.errors import Unreadable
from receipt_tui.reading.extract.declarations import note_data_flows
from receipt_tui.reading.extract.interpretation import interpret
from receipt_tui.reading.phrases.times import sure_time
from receipt_tui.reading.syntax.decode import plain
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import NATIVE_VERSION, Action, ClaimedApproval, Receipt, Section, Sourced
from receipt_tui.receipt.terms import RISKS, action_class_named

_RUN_KEYS = {"run_id": "run_id", "agent": "owner", "title": "title", "workspace": "workspace"}
_CALL_KEYS = ("tool", "rule", "decision_id", "source", "sink", "data_class", "result")


def is_marked(document: Node, key: str) -> bool:
    """Whether it has the key that marks one of our formats. Raises `Unreadable` for a later version."""
    for node in document.children:
        if node.label == key:
            if node.text != str(NATIVE_VERSION):
                cause = f"{key} is '{node.text[:20]}', and this receipt-tui reads version {NATIVE_VERSION}"
                raise Unreadable(f"{cause}: upgrade it, or correct the file", node.line)
            return True
    return False


def read_native(document: Node) -> Receipt:
    nodes = {node.label: node for node in document.children}
    claimed = nodes.pop("receipt_decisions", None)
    data = {key: plain(node) for key, node in nodes.items()}
    if isinstance(call := data.get("call"), dict):
        call.pop("simple_words", None)  # Release 0.1.0 stored the command's words again, under this name.
    lines = {key: node.line for key, node in nodes.items()}
    try:
        receipt = Receipt.model_validate(
            data | {"receipt_tui": NATIVE_VERSION, "dialect": "native", "lines": lines}
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such field" if first["type"] == "extra_forbidden" else first["msg"]
        where = ".".join(str(step)[:80] for step in first["loc"])
        line = _line_at(document, first["loc"])
        raise Unreadable(f"{where}: {cause} (`receipt-tui schema` prints the format)", line) from None
    if not receipt.title.strip():
        raise Unreadable("title is blank: say what the task is", lines["title"])
    _point_at_source(receipt, document)
    listed = {item.text for item in receipt.blockers}
    receipt.blockers += [item for item in receipt.publish_blockers if item.text not in listed]
    if claimed:
        receipt.claimed_approvals.append(ClaimedApproval(text=claimed.inline(), line=claimed.line))
    return interpret(receipt, document.children)


def _line_at(node: Node, path: tuple[int | str, ...]) -> int:
    for step in path:
        below = (child for index, child in enumerate(node.children) if step in (index, child.label))
        node = next(below, node)
    return node.line


def _point_at_source(model: object, node: Node) -> None:
    """Give each item its real line, whatever line the file claims for it."""
    if isinstance(model, Sourced):
        model.line = node.line
    for child in node.children:
        value = getattr(model, child.label, None)
        if isinstance(value, list):
            for item, source in zip(value, child.children, strict=False):
                _point_at_source(item, source)
        elif child.kind == "map" and child.label not in ("call", "lines"):
            _point_at_source(value, child)


def read_run_log(documents: list[Node]) -> Receipt:
    header, *calls = documents
    said = _keys(header)
    values: dict[str, Any] = {field: said[key] for key, field in _RUN_KEYS.items() if said.get(key)}
    lines = dict.fromkeys(values, header.line)
    values.setdefault("title", f"Run {said.get('run_id', '')}".strip())
    receipt = Receipt(dialect="run-log", handed_off_at=sure_time(said.get("at")), **values)
    _keep_other_keys(receipt, header, {"receipt_tui_run", "at", *_RUN_KEYS})
    for call in calls:
        said = _keys(call)
        if said.get("text") or said.get("tool"):
            receipt.performed.append(_performed(said, call.line))
            receipt.policy_version = said.get("policy_version") or receipt.policy_version
            lines.setdefault("performed", call.line)
        _keep_other_keys(receipt, call, {"at", "text", "action_class", "risk", "policy_version", *_CALL_KEYS})
    receipt.lines = lines
    note_data_flows(receipt.performed)
    return receipt


def _keys(document: Node) -> dict[str, str]:
    if document.kind != "map":
        raise Unreadable("each line of a run log must be a JSON object", document.line)
    return {node.label: node.body() for node in document.children}


def _performed(said: dict[str, str], line: int) -> Action:
    return Action(
        line=line,
        text=said.get("text") or said["tool"],
        action_class=action_class_named(said.get("action_class", "")),
        at=sure_time(said.get("at")),
        policy_risk=next((risk for risk in RISKS if risk == said.get("risk")), None),
        **{key: said.get(key) or None for key in _CALL_KEYS},
    )


def _keep_other_keys(receipt: Receipt, document: Node, known: set[str]) -> None:
    for node in document.children:
        if node.label == "receipt_decisions":
            receipt.claimed_approvals.append(ClaimedApproval(text=node.inline(), line=node.line))
        elif node.label not in known:
            receipt.sections.append(Section(label=node.label, text=node.body(), line=node.line))
