"""Installed hooks, and the operator who answers them."""

import json
import subprocess

from receipt_tui.adapters.hooks import host_named
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from tests.support.processes import run, until

SHELL_TOOLS = {"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


def install(host, project, *options, profile="strict"):
    """Returns the settings file."""
    project.mkdir(exist_ok=True)
    installed = run(
        "hook", host, "--install", project, *options, *(["--profile", profile] if profile else [])
    )
    assert installed.returncode == 0, installed.stderr
    return host_named(host).user_settings()


def event(host, project, tool, arguments, **more):
    name = host_named(host).before_event
    call = {"tool_name": tool, "tool_input": arguments}
    return {"hook_event_name": name, "session_id": "run-1", "cwd": str(project), **call, **more}


def shell_event(host, project, command, **more):
    return event(host, project, SHELL_TOOLS[host], {"command": command}, **more)


def start_hook(host, project, sent, **options):
    """As the host would: the command in the user's settings, through a shell."""
    settings = json.loads(host_named(host).user_settings().read_text())
    command = settings["hooks"][sent["hook_event_name"]][-1]["hooks"][0]["command"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    hook = subprocess.Popen(command, shell=True, cwd=project, text=True, **pipes, **options)
    with hook.stdin as stdin:
        json.dump(sent, stdin)
    hook.stdin = None
    return hook


def ended(hook):
    output, messages = hook.communicate(timeout=60)
    return hook.returncode, output, messages


def held_receipts(store):
    return sorted(store.inbox.glob("*.json"))


def waiting_case(store):
    def find():
        cases = (open_case(store, path) for path in held_receipts(store))
        return next((case for case in cases if case.history.waiting), None)

    return until(find, seconds=90)


def approve_waiting(store, signer, **terms):
    case = waiting_case(store)
    deciding.approve(store, signer, case, Terms(**terms))
    return case


def logged_calls(store):
    lines = [
        line for file in sorted(store.inbox.glob("runs/*.jsonl")) for line in file.read_text().splitlines()
    ]
    return [record for record in map(json.loads, lines) if "tool" in record]


def checkups_in(doctor):
    """The status and the detail of each subject, from a run of `doctor --json`."""
    return {each["subject"]: (each["status"], each["detail"]) for each in json.loads(doctor.stdout)}
