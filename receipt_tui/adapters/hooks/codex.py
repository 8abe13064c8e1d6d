"""Codex's tools and hook events."""

import re
from pathlib import Path
from typing import ClassVar

from receipt_tui.adapters.hooks.host import Event, Host, folder_named, text, transcript_records
from receipt_tui.adapters.hooks.host_tools import (
    as_edits,
    as_read,
)
from receipt_tui.policy.words import word_set
from receipt_tui.receipt.calls import Call, Edit, Result

# These change only the conversation. In code mode, a namespace is joined to its tool with no separator.
_INNER_TOOLS = word_set(
    """update_plan request_user_input request_user_input_async send_message_to_user_async tool_search
    list_agent_models list_mcp_resources list_mcp_resource_templates clocksleep clockcurr_time"""
)
# A subagent's own calls come through the hook too.
_SUBAGENT_TOOLS = word_set(
    "spawn_agent wait_agent list_agents send_input send_message followup_task interrupt_agent resume_agent close_agent"
)
# Codex trims a line before it looks for a marker, so an indented one counts too.
_FILE_MARKER = r"\*\*\* (Add File|Update File|Delete File|Move to):(.+)"
_OTHER_MARKERS = ("*** Begin Patch", "*** End Patch", "*** End of File")


class Codex(Host):
    name = "codex"
    shared_settings = ".codex/hooks.json"
    next_step = "Start Codex and trust the hooks (/hooks): until then it skips them."
    before_event = "PreToolUse"
    after_events = ("PostToolUse",)
    prompt_event = "UserPromptSubmit"
    stop_event = "Stop"
    cut_off_events = ("SessionEnd",)
    cut_off_seconds = 3
    blocking_settings: ClassVar = {"onFailure": "block"}
    trusts_by_position = True

    def user_settings(self) -> Path:
        return folder_named("CODEX_HOME", Path.home() / ".codex") / "hooks.json"

    def describe(self, call: Call, event: Event) -> Call:
        if call.tool == "Bash":
            call = call._replace(command=text(call.arguments, "command"))
        elif call.tool == "apply_patch":
            call = as_edits(call, *_edits_in(text(call.arguments, "command")))
        elif call.tool == "view_image":
            call = as_read(call, text(call.arguments, "path"))
        elif call.tool in _INNER_TOOLS or call.tool.removeprefix("collaboration") in _SUBAGENT_TOOLS:
            call = as_read(call)
        # Paths on another machine can't be checked from here, so the tool counts as unknown.
        return call._replace(known_class=None, command=None) if event.get("tool_target_is_remote") else call

    def result(self, event: Event) -> Result:
        """For a command, Codex passes on the output alone, which could say anything. Its transcript has the code."""
        if event["tool_name"] == "apply_patch":
            code = re.match(r"Exit code: (\d+)\n", str(event.get("tool_response")))
            return Result(int(code[1]) if code else None)
        if event["tool_name"] == "Bash" and (call_id := event.get("tool_use_id")):
            for record in transcript_records(event, call_id):
                match record.get("payload"):
                    case {"type": "item_completed", "item": {"id": found, "exit_code": int(exit_code)}}:
                        if found == call_id:
                            return Result(exit_code)
        return Result()

    def output(self, event: Event) -> str:
        return str(event.get("tool_response") or "")


def _edits_in(patch: str) -> list[Edit]:
    """A patch with a marker that we don't know gives no edits, and is then held."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.strip().split("\n"):
        if marker := re.fullmatch(_FILE_MARKER, line.strip()):
            verb, path = marker[1], marker[2].removeprefix(" ")
            if verb == "Move to" and sections:
                sections[-1][2].append(f"@@ moved to {path} @@")
            sections.append((verb, path, ["@@ the file is deleted @@"] if verb == "Delete File" else []))
        elif line.strip() in _OTHER_MARKERS:
            continue
        elif line.lstrip().startswith("*** ") or not sections:
            return []
        else:
            sections[-1][2].append(line)
    return [Edit(path, "\n".join(lines), deletes=verb == "Delete File") for verb, path, lines in sections]


HOST = Codex()
