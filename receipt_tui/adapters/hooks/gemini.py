"""Gemini CLI's tools and hook events."""

import json
import os
import re
from pathlib import Path
from typing import Any, ClassVar

from receipt_tui.adapters.hooks.host import Arguments, Event, Host, folder_named, text, transcript_records
from receipt_tui.adapters.hooks.host_tools import (
    as_edits,
    as_fetch,
    as_listing,
    as_read,
    as_search,
    searched,
    text_replaced,
    whole_file,
)
from receipt_tui.errors import BadInput, Denied
from receipt_tui.policy.words import word_set
from receipt_tui.receipt.calls import Call, Result

_INNER_TOOLS = word_set(
    """update_topic write_todos ask_user enter_plan_mode exit_plan_mode activate_skill get_internal_docs
    complete_task list_background_processes read_background_output invoke_agent"""
)
_REWRITTEN = r"^@|^file:|%[0-9a-fA-F]{2}"
_COMMAND_END = (
    r"(?:\nExit Code: (\d+))?(?:\nSignal: (\w+))?(?:\nBackground PIDs: .*)?"
    r"\nProcess Group PGID: \d+\n</untrusted_context>$"
)


class Gemini(Host):
    name = "gemini"
    shared_settings = ".gemini/settings.json"
    next_step = "Restart Gemini CLI in that project, and trust the folder: until then it skips the hooks."
    before_event = "BeforeTool"
    after_events = ("AfterTool",)
    prompt_event = "BeforeAgent"
    stop_event = "AfterAgent"
    cut_off_events = ("SessionEnd",)
    timeout_units_per_second = 1000
    approval: ClassVar = {"decision": "allow"}
    go_on = "deny"

    def user_settings(self) -> Path:
        return folder_named("GEMINI_CLI_HOME", Path.home()) / ".gemini" / "settings.json"

    def describe(self, call: Call, event: Event) -> Call:
        call = _describe_tool(call, event)
        folder = call.arguments.get("dir_path")
        for path in filter(None, (*call.reads, *(edit.path for edit in call.edits), folder)):
            if re.search(_REWRITTEN, path):
                raise BadInput(
                    f"Gemini CLI would rewrite the path {path!r}: give it in full, without @ or % escapes"
                )
        if (
            call.tool == "replace"
            and call.arguments["old_string"]
            and event["hook_event_name"] == "BeforeTool"
        ):
            # Given a name that isn't there, it edits any file whose path ends that way.
            path = call.edits[0].path
            if not os.path.isabs(path) and not os.path.exists(os.path.join(text(event, "cwd"), path)):
                raise BadInput(f"there is no file {path!r} in the working directory: give its full path")
        return call

    def result(self, event: Event) -> Result:
        """A command's exit code comes only as text after its output, and only when it isn't 0."""
        response = event.get("tool_response") or {}
        if error := response.get("error"):
            return Result(error=str(error.get("message")).partition("\n")[0])
        is_command = event["tool_name"] == "run_shell_command"
        end = re.search(_COMMAND_END, str(response.get("llmContent"))[-500:]) if is_command else None
        if end and end[2]:
            return Result(error=f"ended by signal {end[2]}")
        return Result(int(end[1] or 0)) if end else Result()

    def output(self, event: Event) -> str:
        content = str((event.get("tool_response") or {}).get("llmContent") or "")
        return content.removeprefix("<untrusted_context>\nOutput: ").rpartition("\nProcess Group PGID: ")[0]

    def closing_message(self, event: Event) -> str:
        """The event joins all that the model said in the turn. The transcript tells where the last reply starts."""
        said = str(event.get("prompt_response") or "").strip()
        last = str(_last_reply(event).get("content") or "").strip()
        return last if last and said.endswith(last) else said.removesuffix("[no response text]")

    def replacing(self, sent: Arguments, new: Arguments) -> dict[str, Any]:
        """It merges the new arguments into the model's, so it can't leave one out."""
        if dropped := sorted(sent.keys() - new.keys()):
            raise Denied(
                f"the operator took {', '.join(dropped)} out of this call: call again with {json.dumps(new)}"
            )
        return {"tool_input": new}

    def turns_hooks_off(self, settings: dict[str, Any]) -> str | None:
        match settings:
            case {"hooksConfig": {"enabled": False}}:
                return "hooksConfig.enabled"
            case {"hooksConfig": {"disabled": names}} if "receipt_tui" in str(names):
                return "hooksConfig.disabled"
        return None

    def model(self, event: Event) -> str | None:
        return _last_reply(event).get("model")


def _describe_tool(call: Call, event: Event) -> Call:
    arguments = call.arguments
    folder = arguments.get("dir_path") or "."
    match call.tool:
        case "run_shell_command":
            cwd = os.path.normpath(os.path.join(text(event, "cwd"), folder))
            return call._replace(command=text(arguments, "command"), cwd=cwd)
        case "read_file":
            return as_read(call, text(arguments, "file_path"))
        case "list_directory":
            return as_listing(call, folder, ".")
        case "glob":
            return as_listing(call, folder, text(arguments, "pattern"))
        case "grep_search":
            globs = [text(arguments, "include_pattern")] if arguments.get("include_pattern") else []
            return as_search(call, folder, globs, *(["--no-ignore"] if arguments.get("no_ignore") else []))
        case "read_many_files" if isinstance(patterns := arguments.get("include"), list):
            # A pattern may also be a folder, whose files are all read.
            globs = [*patterns, *(f"{pattern.rstrip('/')}/**" for pattern in patterns)]
            globs += [f"!{pattern}" for pattern in arguments.get("exclude") or ()]
            call = as_search(
                call, ".", (glob.replace("./", "", glob.startswith("./")) for glob in globs), "--no-ignore"
            )
            return as_read(call, *(searched(".", pattern) for pattern in patterns))
        case "write_file":
            return as_edits(call, whole_file(arguments))
        case "replace":
            path = text(arguments, "file_path")
            return as_edits(call, text_replaced(path, arguments, arguments.get("allow_multiple")))
        case "web_fetch":
            return as_fetch(
                call, *(word for word in " ".join(map(str, arguments.values())).split() if "://" in word)
            )
        case "google_web_search":
            return as_fetch(call)
    return as_read(call) if call.tool in _INNER_TOOLS else call


def _last_reply(event: Event) -> dict[str, Any]:
    return next((each for each in transcript_records(event, '"gemini"') if each.get("type") == "gemini"), {})


HOST = Gemini()
