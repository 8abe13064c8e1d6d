"""A real Gitea on loopback, with the accounts admin, bot, oncall and second. Its pages are tiny."""

import base64
import itertools
import os
import pwd
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.boards.programs import GITEA
from tests.support.processes import until

_SETTINGS = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 3
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


@contextmanager
def running_gitea():
    """Gitea is not meant to run as root, so under root it runs as nobody, from a copy that nobody can reach."""
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "app.ini").write_text(_SETTINGS.format(user=account.pw_name, port=port))
        command = [shutil.copy(GITEA, folder), "--config", folder / "app.ini", "--work-path", folder]
        environment = {"HOME": name, "USER": account.pw_name, "PATH": os.environ["PATH"]}
        options = {"cwd": folder, "env": environment, "text": True}
        if os.geteuid() == 0:
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            for path in (folder, folder / "app.ini"):
                os.chown(path, account.pw_uid, account.pw_gid)
        subprocess.check_output([*command, "migrate"], **options)
        tokens = {}
        for login in ("admin", "bot", "oncall", "second"):
            create = ["admin", "user", "create", "--username", login, "--email", f"{login}@example.com"]
            create += ["--random-password", "--must-change-password=false", "--access-token"]
            tokens[login] = re.search(r"\b\w{40}\b", subprocess.check_output(command + create, **options))[0]
        with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options) as process:
            try:
                server = GiteaServer(f"http://127.0.0.1:{port}", tokens)
                until(server.answers, seconds=120)
                yield server
            finally:
                server.client.close()
                process.kill()


class GiteaServer:
    def __init__(self, url, tokens):
        self.url, self.tokens, self._numbers = url, tokens, itertools.count()
        self.client = httpx.Client(base_url=f"{url}/api/v1", timeout=120, trust_env=False)

    def answers(self):
        with suppress(httpx.TransportError):
            return self.client.get("/version").is_success

    def request(self, login, method, path, **body):
        headers = {"Authorization": f"token {self.tokens[login]}"}
        return self.client.request(method, path, json=body or None, headers=headers)

    def new_repository(self):
        return GiteaRepository(self, f"shop{next(self._numbers)}")


class GiteaRepository:
    """Private, and its main branch takes one approving review."""

    token_variable = "GITEA_TOKEN"
    changes_requested = "REQUEST_CHANGES"

    def __init__(self, server, name):
        self.server, self.name, self.tokens = server, f"admin/{name}", server.tokens
        self.settings = f'[[board]]\nkind = "gitea"\nurl = "{server.url}"\nrepo = "{self.name}"\n'
        self._numbers = itertools.count(1)
        made = {"name": name, "auto_init": True, "default_branch": "main", "private": True}
        server.request("admin", "POST", "/user/repos", **made).raise_for_status()
        for login in ("bot", "oncall", "second"):
            self.grant(login, "write")
        self.call("admin", "POST", "/branch_protections", rule_name="main", required_approvals=1)

    def call(self, login, method, path, **body):
        response = self.server.request(login, method, f"/repos/{self.name}{path}", **body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def grant(self, login, permission):
        self.call("admin", "PUT", f"/collaborators/{login}", permission=permission)

    def open(self, title="Cap webhook retries", body="Caps retries.", author="bot", labels=(), reviewers=()):
        branch = f"change-{next(self._numbers)}"
        self._commit(author, "RETRIES = 5\n", branch="main", new_branch=branch)
        ids = [self.call("admin", "POST", "/labels", name=name, color="#00aa00")["id"] for name in labels]
        more = {"labels": ids, "reviewers": list(reviewers)}
        return self.call(author, "POST", "/pulls", title=title, body=body, head=branch, base="main", **more)[
            "number"
        ]

    def head(self, number):
        return self.call("bot", "GET", f"/pulls/{number}")["head"]["sha"]

    def push(self, number):
        self._commit(
            "bot", "RETRIES = 500\n", branch=self.call("bot", "GET", f"/pulls/{number}")["head"]["ref"]
        )

    def edit(self, number, body):
        self.call("bot", "PATCH", f"/pulls/{number}", body=body)

    def set_state(self, number, state):
        self.call("bot", "PATCH", f"/pulls/{number}", state=state)

    def set_check(self, number, name, state):
        self.call("bot", "POST", f"/statuses/{self.head(number)}", context=name, state=state)

    def review_as(self, login, number, text):
        self.call(login, "POST", f"/pulls/{number}/reviews", event="COMMENT", body=text)

    def reviews(self, number):
        """Those that count, each with `user`, `state`, `commit_id` and `body`."""
        reviews = self.call("bot", "GET", f"/pulls/{number}/reviews")
        return [each for each in reviews if each["state"] != "REQUEST_REVIEW" and not each["dismissed"]]

    def merges(self, number):
        """Whether the author gets it merged."""

        def answer():
            reply = self.server.request("bot", "POST", f"/repos/{self.name}/pulls/{number}/merge", Do="merge")
            return "try again later" not in reply.text and [reply.is_success]

        return until(answer, seconds=90)[0]

    def _commit(self, login, text, **where):
        content = base64.b64encode(text.encode()).decode()
        self.call(login, "POST", f"/contents/retry_{next(self._numbers)}.py", content=content, **where)
