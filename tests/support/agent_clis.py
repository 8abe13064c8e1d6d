"""Starts the real agent CLIs, each with a home of its own, a dummy key and a model on loopback."""

import json
import os
import subprocess
from pathlib import Path

PROGRAMS = Path(__file__).parents[2] / ".agents" / "node_modules" / ".bin"
PROMPT = "Do the task."


def claude_code(user_home, project, url):
    environment = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return ["-p", PROMPT, "--permission-mode", "default", "--allowedTools", "Bash,Edit,Write"], environment


def codex(user_home, project, url):
    write(
        user_home / ".codex" / "config.toml",
        f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        features = {{ plugins = false, apps = false }}
        projects."{project}".trust_level = "trusted"

        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        wire_api = "responses"
        env_key = "SCRIPTED_KEY"
        """,
    )
    options = ["--skip-git-repo-check", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
    return ["exec", *options, PROMPT], {"SCRIPTED_KEY": "dummy"}


def gemini(user_home, project, url):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    file = user_home / ".gemini" / "settings.json"
    write(file, json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))
    write(user_home / ".gemini" / "trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"}))
    environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_NO_RELAUNCH": "true"}
    return ["--model", "gemini-2.5-flash", "--yolo", "--prompt", PROMPT], environment


# Each is started with its own prompts off, so that nothing but our hook stands before the tool.
CLIS = {"claude-code": ("claude", claude_code), "codex": ("codex", codex), "gemini": ("gemini", gemini)}


def program_of(host):
    return PROGRAMS / CLIS[host][0]


def start_agent(host, user_home, project, model, *options):
    arguments, environment = CLIS[host][1](user_home, project, model.url)
    (user_home / "tmp").mkdir(parents=True, exist_ok=True)
    return subprocess.Popen(
        [program_of(host), *arguments, *options],
        cwd=project,
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(user_home),
            "TMPDIR": str(user_home / "tmp"),
            **environment,
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
