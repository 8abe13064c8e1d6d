"""Claude Code's tools and hook events."""

import re
from pathlib import Path
from typing import Any, ClassVar

from receipt_tui.adapters.hooks.host import Event, Host, folder_named, text
from receipt_tui.adapters.hooks.host_tools import (
    as_edits,
    as_fetch,
    as_listing,
    as_read,
    as_search,
    text_replaced,
    whole_file,
)
from receipt_tui.policy.words import word_set
from receipt_tui.receipt.calls import Call, Edit, Result
from receipt_tui.text.diffs import diff_texts

# These change only the conversation. A subagent's own calls come through the hook too.
_INNER_TOOLS = word_set(
    """Agent ListAgents AskUserQuestion EnterPlanMode ExitPlanMode ToolSearch TodoWrite ReportFindings
    TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop Task BashOutput KillShell SendMessage
    CronList ScheduleWakeup EnterWorktree ExitWorktree ListMcpResourcesTool"""
)


class ClaudeCode(Host):
    name = "claude-code"
    shared_settings = ".claude/settings.json"
    private_settings = ".claude/settings.local.json"
    next_step = "Restart Claude Code in that project."
    before_event = "PreToolUse"
    after_events = ("PostToolUse", "PostToolUseFailure")
    prompt_event = "UserPromptSubmit"
    stop_event = "Stop"
    cut_off_events = ("StopFailure", "SessionEnd")
    blocking_settings: ClassVar = {"onFailure": "block"}
    start_variable = "CLAUDE_PROJECT_DIR"
    approval: ClassVar = {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    }

    def user_settings(self) -> Path:
        return folder_named("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json"

    def describe(self, call: Call, event: Event) -> Call:
        arguments = call.arguments
        match call.tool:
            case "Bash":
                return call._replace(command=text(arguments, "command"))
            case "Monitor" if "command" in arguments:
                return call._replace(command=text(arguments, "command"))
            case "Read":
                return as_read(call, text(arguments, "file_path"))
            case "Glob":
                return as_listing(call, arguments.get("path") or ".", text(arguments, "pattern"))
            case "Grep":
                types = [f"--type={arguments['type']}"] if arguments.get("type") else []
                return as_search(
                    call, arguments.get("path") or ".", _globs_in(arguments.get("glob") or ""), *types
                )
            case "LSP":
                return as_read(call, arguments.get("filePath") or ".")
            case "Write":
                return as_edits(call, whole_file(arguments))
            case "Edit":
                return as_edits(
                    call, text_replaced(text(arguments, "file_path"), arguments, arguments.get("replace_all"))
                )
            case "NotebookEdit":
                cell = f"@@ {arguments.get('edit_mode', 'replace')} cell {arguments.get('cell_id', '')} @@"
                diff = diff_texts("", arguments.get("new_source", ""))
                return as_edits(call, Edit(text(arguments, "notebook_path"), f"{cell}\n{diff}"))
            case "WebFetch":
                return as_fetch(call, text(arguments, "url"))
            case "WebSearch":
                return as_fetch(call)
            case "ExitWorktree" if arguments.get("discard_changes"):
                return call._replace(known_class="destructive")
        # A subagent that is isolated by anything but a worktree may run elsewhere, out of the hook's sight.
        is_here = arguments.get("isolation") in (None, "worktree")
        return as_read(call) if call.tool in _INNER_TOOLS and is_here else call

    def result(self, event: Event) -> Result:
        seconds = event["duration_ms"] / 1000 if "duration_ms" in event else None
        if event["hook_event_name"] == "PostToolUseFailure":
            first_line = str(event.get("error", "")).partition("\n")[0]
            code = re.fullmatch(r"Exit code (\d+)", first_line)
            return (
                Result(int(code[1]), seconds) if code else Result(None, seconds, error=first_line or "failed")
            )
        response = event.get("tool_response")
        if event["tool_name"] != "Bash" or not isinstance(response, dict):
            return Result(seconds=seconds)
        if response.get("backgroundTaskId"):
            return Result(confirmation="still running in the background")
        if response.get("interrupted"):
            return Result(seconds=seconds, error="interrupted")
        # It takes some exit codes, such as grep's 1, for success, and then gives words in place of the number.
        meaning = response.get("returnCodeInterpretation")
        return Result(None if meaning else 0, seconds, meaning)

    def output(self, event: Event) -> str:
        response = event.get("tool_response")
        if isinstance(response, dict):
            return f"{response.get('stdout') or ''}\n{response.get('stderr') or ''}"
        return str(event.get("error") or "")

    def turns_hooks_off(self, settings: dict[str, Any]) -> str | None:
        return "disableAllHooks" if settings.get("disableAllHooks") else None


def _globs_in(listed: str) -> list[str]:
    """Claude Code splits at blanks, and at commas where there are no braces."""
    return [glob for word in listed.split() for glob in ([word] if "{" in word else word.split(",")) if glob]


HOST = ClaudeCode()
