"""Real git repositories."""

import os
import subprocess

GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments, check=True):
    command = ["git", "-c", "user.name=Agent", "-c", "user.email=agent@example.com", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=GIT_ENVIRONMENT, check=check, capture_output=True, text=True
    ).stdout.strip()


def new_repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    (folder / "app.txt").write_text("one\n")
    commit_all(folder)
    return folder


def commit_all(folder, subject="Work"):
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", subject)
    return git(folder, "rev-parse", "HEAD")


def with_remote(folder):
    """Pushes `main` to a new bare repository beside the folder, and returns that."""
    remote = folder.with_name(f"{folder.name}.git")
    git(folder, "init", "--bare", "-b", "main", remote)
    git(folder, "remote", "add", "origin", remote)
    git(folder, "push", "-u", "origin", "main")
    return remote


def times_under(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in folder.rglob("*")}


def with_root(store, folder):
    """Lets probes and diffs look there. A `Store` that is made afterwards has the setting."""
    store.home.mkdir(exist_ok=True)
    (store.home / "config.toml").write_text(f"roots = ['{folder}']\n")
    return folder
