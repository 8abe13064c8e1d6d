"""One repository of GitHub's REST API, on loopback. Its requests and replies must fit GitHub's own description."""

import hashlib
import itertools
import json
import re
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.boards.github_description import Operation, least_valid

_REPO = "/repos/{owner}/{repo}"
_PULL = f"{_REPO}/pulls/{{pull_number}}"
_ROUTES = {
    ("GET", "/user"): "_user",
    ("GET", f"{_REPO}/pulls"): "_list",
    ("GET", _PULL): "_one",
    ("GET", f"{_PULL}/reviews"): "_reviews_of",
    ("POST", f"{_PULL}/reviews"): "_add_review",
    ("PUT", f"{_PULL}/reviews/{{review_id}}/dismissals"): "_dismiss",
    ("GET", f"{_REPO}/commits/{{ref}}/status"): "_status",
    ("GET", f"{_REPO}/commits/{{ref}}/check-runs"): "_check_runs",
    ("GET", f"{_REPO}/compare/{{basehead}}"): "_compare",
}
_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
_DIFF = "diff --git a/retry.py b/retry.py\n--- a/retry.py\n+++ b/retry.py\n@@ -1 +1 @@\n-RETRIES = 0\n+RETRIES = {}\n"


@contextmanager
def running_github():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.github = github = GitHubMock(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield github
        finally:
            server.shutdown()
    assert not github.misfits


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        github, size = self.server.github, int(self.headers.get("content-length", 0))
        body = json.loads(self.rfile.read(size)) if size else None

        def answer():
            return github.answer(self.command, self.path, self.headers, body)

        try:
            reply = github.intercept(self.command, self.path, answer)
        except Exception as error:
            github.misfits.append(f"{self.command} {self.path}: {error!r}")
            reply = 500, {}, ""
        github.requests.append((self.command, self.path, reply and reply[0]))
        if not reply:
            self.close_connection = True
            return
        status, headers, content = reply
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_DELETE = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class GitHubMock:
    """`intercept(method, path, answer)` may be replaced. It returns status, headers and content; None hangs up."""

    name = "acme/shop"
    token_variable = "GH_ENTERPRISE_TOKEN"
    changes_requested = "CHANGES_REQUESTED"

    def __init__(self, url):
        self.url = url
        self.settings = f'[[board]]\nkind = "github"\nurl = "{url}"\nrepo = "{self.name}"\n'
        self.tokens = {
            login: hashlib.sha1(login.encode()).hexdigest() for login in ("bot", "oncall", "second")
        }
        self.requests, self.misfits, self.pulls = [], [], {}
        self.intercept = lambda method, path, answer: answer()
        self._admins, self._all_reviews, self._runs, self._statuses, self._diffs = set(), {}, {}, {}, {}
        self._ticks = itertools.count(1)
        self._shapes = {
            name: least_valid(name) for name in ("pull-request-simple", "pull-request", "simple-user")
        }

    def grant(self, login, permission):
        (self._admins.add if permission == "admin" else self._admins.discard)(login)

    def open(self, title="Cap webhook retries", body="Caps retries.", author="bot", labels=(), reviewers=()):
        number = len(self._all_reviews) + 1
        label = least_valid("label") | {"description": ""}
        self._all_reviews[number], self.pulls[number] = [], {}
        self._change(number, number=number, state="open", title=title, body=body, user=self._account(author))
        self._change(
            number,
            html_url=f"{self.url}/{self.name}/pull/{number}",
            created_at=self.pulls[number]["updated_at"],
            labels=[label | {"name": name} for name in labels],
            requested_reviewers=[self._account(login) for login in reviewers],
            base={"ref": "main", "sha": "b" * 40},
        )
        self.push(number, retries=5)
        return number

    def head(self, number):
        return self.pulls[number]["head"]["sha"]

    def push(self, number, retries=500):
        commit = hashlib.sha1(str(next(self._ticks)).encode()).hexdigest()
        self._diffs[commit] = _DIFF.format(retries)
        self._change(number, head={"ref": f"change-{number}", "sha": commit})

    def edit(self, number, body):
        self._change(number, body=body)

    def set_state(self, number, state):
        self._change(number, state=state)

    def set_check(self, number, name, state):
        ended = (
            {"status": "in_progress"} if state == "pending" else {"status": "completed", "conclusion": state}
        )
        self._runs.setdefault(self.head(number), {})[name] = least_valid("check-run") | {
            "name": name,
            **ended,
        }

    def set_status(self, number, name, state):
        status = least_valid("simple-commit-status") | {"context": name, "state": state}
        self._statuses.setdefault(self.head(number), {})[name] = status

    def review_as(self, login, number, text):
        self._add_review(
            login, {}, {"event": "COMMENT", "body": text, "commit_id": self.head(number)}, number
        )

    def reviews(self, number):
        """Those that count: a reviewer's later verdict replaces their earlier one."""
        reviews = self._all_reviews[number]
        last = {each["user"]["login"]: each for each in reviews if each["state"] != "COMMENTED"}
        counting = [each for each in reviews if each["state"] == "COMMENTED" or each in last.values()]
        return [each for each in counting if each["state"] != "DISMISSED"]

    def merges(self, number):
        states = {each["state"] for each in self.reviews(number)}
        if merged := "APPROVED" in states and "CHANGES_REQUESTED" not in states:
            self.set_state(number, "closed")
        return merged

    def answer(self, method, target, headers, body):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        logins = [
            login for login, token in self.tokens.items() if headers["authorization"] == f"Bearer {token}"
        ]
        if not logins:
            return 401, {}, {"message": "Bad credentials"}
        if path != "/user" and not path.startswith(f"/repos/{self.name}/"):
            return 404, {}, {"message": "Not Found"}
        (template, match), *_ = (
            (template, match)
            for verb, template in _ROUTES
            if verb == method and (match := re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", template), path))
        )
        operation = Operation(method, template)
        operation.check_request(query, body)
        assert headers["user-agent"]
        values = [int(value) if re.fullmatch(r"\d{1,9}", value) else value for value in match.groups()[2:]]
        status, content = getattr(self, _ROUTES[method, template])(logins[0], query, body, *values)
        if isinstance(content, str):
            assert headers["accept"] == "application/vnd.github.diff"
            return status, {}, content
        extra = {}
        if isinstance(content, list):
            page, size = int(query.get("page", 1)), min(100, int(query.get("per_page", 30)))
            if len(content) > page * size:
                following = urlencode(query | {"page": page + 1})
                extra["Link"] = f'<{self.url}/repositories/1/pulls?{following}>; rel="next"'
            content = content[(page - 1) * size : page * size]
        if template.endswith("/pulls"):
            content = [self._shaped("pull-request-simple", pull) for pull in content]
        operation.check_reply(status, content)
        if method == "GET" and status == 200:
            extra["ETag"] = f'"{hashlib.sha1(json.dumps(content).encode()).hexdigest()}"'
            if headers["if-none-match"] == extra["ETag"]:
                return 304, extra, ""
        return status, extra, content

    def _change(self, number, /, **values):
        moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ticks))
        self.pulls[number] |= values | {"updated_at": f"{moment:%Y-%m-%dT%H:%M:%SZ}"}

    def _account(self, login):
        return self._shapes["simple-user"] | {"login": login}

    def _shaped(self, name, pull):
        shape = self._shapes[name]
        return shape | pull | {side: shape[side] | pull[side] for side in ("head", "base")}

    def _user(self, login, query, body):
        return 200, least_valid("public-user") | {"login": login}

    def _list(self, login, query, body):
        pulls = [pull for pull in self.pulls.values() if query.get("state", "open") in ("all", pull["state"])]
        order = f"{query.get('sort', 'created')}_at"
        return 200, sorted(pulls, key=lambda pull: pull[order], reverse=query.get("direction") != "asc")

    def _one(self, login, query, body, number):
        if number not in self.pulls:
            return 404, {"message": "Not Found"}
        return 200, self._shaped("pull-request", self.pulls[number])

    def _reviews_of(self, login, query, body, number):
        return 200, list(self._all_reviews[number])

    def _add_review(self, login, query, body, number):
        if login == self.pulls[number]["user"]["login"] and body["event"] != "COMMENT":
            errors = ["Can not approve your own pull request"]
            return 422, {"message": "Unprocessable Entity", "errors": errors, "documentation_url": "x"}
        review = least_valid("pull-request-review") | {"id": next(self._ticks), "user": self._account(login)}
        review |= {"state": _STATES[body["event"]], "body": body["body"], "commit_id": body["commit_id"]}
        self._all_reviews[number].append(review)
        asked = [each for each in self.pulls[number]["requested_reviewers"] if each["login"] != login]
        self._change(number, requested_reviewers=asked)
        return 200, review

    def _dismiss(self, login, query, body, number, review_id):
        if login not in self._admins:
            return 422, {"message": "You may not dismiss reviews on this branch", "documentation_url": "x"}
        review = next(each for each in self._all_reviews[number] if each["id"] == review_id)
        review["state"] = "DISMISSED"
        return 200, review

    def _status(self, login, query, body, commit):
        statuses = list(self._statuses.get(commit, {}).values())
        return 200, least_valid("combined-commit-status") | {
            "statuses": statuses,
            "total_count": len(statuses),
        }

    def _check_runs(self, login, query, body, commit):
        runs = list(self._runs.get(commit, {}).values())
        return 200, {"total_count": len(runs), "check_runs": runs}

    def _compare(self, login, query, body, commits):
        return 200, self._diffs[commits.rpartition("...")[2]]
