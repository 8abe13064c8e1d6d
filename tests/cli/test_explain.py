import json

import pytest

from tests.support.processes import run

KEYS = {"effect", "rule", "reason", "action_class", "risk"}


def payload(tool, run_id="run-1", **arguments):
    return json.dumps({"session_id": run_id, "cwd": "/project", "tool_name": tool, "tool_input": arguments})


def explained(host, *lines, profile="routine"):
    options = ("--host", host, "--profile", profile, "--project", "/project", "--json", "-")
    ran = run("explain", *options, input="\n".join(lines))
    assert (ran.returncode, ran.stderr) == (0, "")
    answers = [json.loads(line) for line in ran.stdout.splitlines()]
    assert all(answer.keys() >= KEYS for answer in answers)
    return answers


def test_it_explains_step_by_step_and_neither_runs_nor_records(tmp_path):
    ran = run("explain", "--profile", "routine", "--", "touch made && git push origin main", cwd=tmp_path)
    assert ran.returncode == 0
    assert ran.stdout.splitlines()[0] == "Held for an operator: `git push` pushes to a shared branch (main)."
    assert "  allow  touch made" in ran.stdout
    assert not any(tmp_path.iterdir())


def test_several_words_are_one_command_and_its_password_is_masked():
    answer = run("explain", "--json", "--", "mysql", "-phunter2", "-e", "DROP TABLE a; SELECT 1").stdout
    assert (json.loads(answer)["risk"], "hunter2" in answer) == ("high", False)


def test_payloads_are_judged_as_if_each_hold_were_approved():
    fetch = {"url": "https://example.com", "prompt": "Sum it up"}
    lines = [payload("WebFetch", **fetch), payload("Read", file_path=".env"), payload("WebFetch", **fetch)]
    answers = explained("claude-code", *lines, "", "{broken", payload("WebFetch", "run-2", **fetch))
    assert [answer["rule"] for answer in answers] == [
        "default:routine",
        "default:credentials",
        "always:data-flow",
        "always:bad-input",
        "default:routine",
    ]
    assert answers[3]["reason"].startswith("line 5: ")


@pytest.mark.parametrize(
    ("host", "tools"),
    [
        ("claude-code", "CronList ScheduleWakeup SendMessage TaskStop LSP Agent EnterWorktree"),
        (
            "codex",
            """collaborationspawn_agent collaborationwait_agent collaborationlist_agents clocksleep clockcurr_time
            request_user_input_async send_message_to_user_async list_mcp_resources""",
        ),
        ("gemini", "invoke_agent ask_user write_todos"),
    ],
)
def test_the_hosts_own_habits_pass_even_the_strict_profile(host, tools):
    answers = explained(host, *map(payload, tools.split()), payload("CronCreate"), profile="strict")
    assert [answer["effect"] for answer in answers] == ["allow"] * len(tools.split()) + ["hold"]
