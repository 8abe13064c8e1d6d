"""The steps of a tool that is not the host's own, such as an MCP server's. Its name's verb gives its kind."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from receipt_tui.policy import defaults
from receipt_tui.policy.command import LONGEST_PATH, File
from receipt_tui.policy.kinds import KINDS
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.programs.verbs import kind_of_tool
from receipt_tui.policy.rules import Policy
from receipt_tui.policy.steps import Step, file_step, rule_for
from receipt_tui.policy.words import fits_any, fits_glob, names_production, words_in
from receipt_tui.receipt.terms import risk_of_class

if TYPE_CHECKING:
    from receipt_tui.receipt.calls import Call

_PATH_KEYS = "*path* *file* *dir* *folder* source destination"


def tool_steps(call: "Call", policy: Policy, profile: str, around: Surroundings) -> Iterator[Step]:
    texts = [(key.lower(), text) for key, text in texts_in(call.arguments)]
    named = [
        (key, text.removeprefix("file://"))
        for key, text in texts
        if 0 < len(text) <= LONGEST_PATH and "\0" not in text
    ]
    files = [
        File("use", *around.locate(text, around.cwd)) for key, text in named if fits_any(key, _PATH_KEYS)
    ]
    own = next(
        (tool.does[0] for tool in policy.own_tools if any(fits_glob(call.tool, each) for each in tool.tools)),
        None,
    )
    name = None if call.known_class else own or _kind_of(call.tool, texts)
    kind = KINDS[name] if name else None
    if kind:
        default = rule_for(
            kind,
            profile,
            f"{call.tool} {kind.does}{'' if own else ', going by its name'}",
            defaults.UNKNOWN_TOOL,
            call.tool,
        )
    else:
        default = defaults.UNKNOWN_TOOL._replace(
            action_class=call.known_class, risk=risk_of_class(call.known_class)
        )
    step = Step("tool", default, call.tool, paths=tuple(file.path for file in files), kind=kind)
    step.sends |= call.known_class == "external-send"
    yield step
    files += [
        File("maybe", *around.locate(text, around.cwd))
        for key, text in named
        if not fits_any(key, _PATH_KEYS) and ("/" in text.strip("/") or text.startswith("."))
    ]
    yield from (file_step(file, around, "use") for file in files)


def texts_in(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each text among a tool's arguments, however deep, with the key that it stands under."""
    unread: list[tuple[str, Any]] = [("", arguments)]
    while unread:
        key, value = unread.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            unread.extend((str(name), member) for name, member in value.items())
        elif isinstance(value, list | tuple):
            unread.extend((key, member) for member in value)


def _kind_of(tool: str, texts: list[tuple[str, str]]) -> str | None:
    """A tool whose name says that it reads counts as a fetch, so only the routine profile trusts the name."""
    words = words_in(tool.rpartition("__")[2])
    # A skill of Claude Code may run the project's commands as it loads, as a test does.
    if tool == "Skill" or words[-3:] == ["ask", "user", "question"]:
        return "local"
    kind = kind_of_tool(tool)
    takes_sql = not {"sql", "query"}.isdisjoint(words) and kind in (None, "query", "change")
    statements = [
        text for key, text in texts if key in ("sql", "statement") or (key == "query" and takes_sql)
    ]
    if statements and (takes_sql or kind in (None, "query", "change")):
        from receipt_tui.policy.programs.sql import kind_of_sql

        found = kind_of_sql(";\n".join(statements))
        kind = found if takes_sql or found != "query" else kind
    if kind == "query" and any(
        key in ("method", "action", "operation", "command") and kind_of_tool(text) != "query"
        for key, text in texts
    ):
        return None
    if kind in ("change", "share") and any(names_production(text) for _, text in texts if " " not in text):
        return "deploy"
    return "fetch" if kind == "query" else kind
