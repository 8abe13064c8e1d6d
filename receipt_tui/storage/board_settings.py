"""The `[[board]]` tables of `config.toml`. Only commands that use boards check them, so a typo stops no agent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from receipt_tui.errors import BadInput
from receipt_tui.storage.settings import path_named
from receipt_tui.text.durations import parse_duration

GITHUB_API = "https://api.github.com"
_HERMES_KEYS = ("kind", "board", "command", "every")
_FORGE_KEYS = (
    *("kind", "repo", "url", "author", "label", "review_requested"),
    *("drafts", "token_env", "allow_http", "every"),
)


@dataclass(frozen=True)
class HermesSettings:
    board: str
    command: str
    every: float
    """Seconds between two looks at the board."""

    @property
    def folder(self) -> str:
        return "hermes" if self.board == "default" else f"hermes+{self.board}"

    @property
    def name(self) -> str:
        return f"Hermes board {self.board}"


@dataclass(frozen=True)
class ForgeSettings:
    """One repository on GitHub or Gitea. A pull request must match every filter that is set."""

    kind: Literal["github", "gitea"]
    api: str
    repo: str
    authors: tuple[str, ...]
    labels: tuple[str, ...]
    reviewers: tuple[str, ...]
    """Logins and teams; `@me` is the token's own account."""
    drafts: bool
    token_env: str | None
    every: float

    @property
    def host(self) -> str:
        return "github.com" if self.api == GITHUB_API else urlsplit(self.api).netloc

    @property
    def folder(self) -> str:
        return re.sub(r"[^\w.+-]", "_", f"{self.host}+{self.repo.replace('/', '+')}").lower()

    @property
    def name(self) -> str:
        return f"{self.host}/{self.repo}"


BoardSettings = HermesSettings | ForgeSettings


def boards_from(tables: Sequence[Mapping[str, Any]], home: Path) -> list[BoardSettings]:
    boards: dict[str, BoardSettings] = {}
    for number, table in enumerate(tables, 1):
        try:
            for board in _boards(table, home):
                if boards.setdefault(board.folder, board) is not board:
                    raise BadInput(f"{board.name} is listed twice: give it one table, with lists as filters")
        except BadInput as error:
            raise BadInput(f"{home / 'config.toml'}: [[board]] {number}: {error}") from None
    return list(boards.values())


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _boards(table: Mapping[str, Any], home: Path) -> Sequence[BoardSettings]:
    kind = _text(table, "kind", "").lower()
    if kind not in ("hermes", "github", "gitea"):
        raise BadInput('kind must be "hermes", "github" or "gitea"')
    known = _HERMES_KEYS if kind == "hermes" else _FORGE_KEYS
    if "token" in table:
        raise BadInput("a token doesn't belong in this file: put it in the environment, as token_env names")
    if unknown := [key for key in table if key not in known]:
        raise BadInput(f"{kind} has no setting '{unknown[0]}': it takes {', '.join(known[1:])}")
    if kind == "hermes":
        return [_hermes(table, home)]
    return _repositories("github" if kind == "github" else "gitea", table)


def _hermes(table: Mapping[str, Any], home: Path) -> HermesSettings:
    board, command = _text(table, "board", "default").lower(), _text(table, "command", "hermes")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", board):
        raise BadInput(f"'{board}' is not a board's slug, as `hermes kanban boards list` prints it")
    if "/" in command:
        command = str(home / path_named(command, "command"))
    return HermesSettings(board, command, parse_duration(_text(table, "every", "3s")))


def _repositories(kind: Literal["github", "gitea"], table: Mapping[str, Any]) -> list[ForgeSettings]:
    repos = [repo.strip("/").removesuffix(".git") for repo in _texts(table, "repo")]
    if not repos or not all(re.fullmatch(r"[\w-][\w.-]*/(?!\.+$)[\w.-]+", repo, re.ASCII) for repo in repos):
        raise BadInput('repo must be "OWNER/NAME", or a list of those; the server\'s address goes in url')
    asked = table.get("review_requested", False)
    reviewers = ("@me",) * asked if isinstance(asked, bool) else _texts(table, "review_requested")
    token_env = _text(table, "token_env", "")
    if token_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", token_env):
        raise BadInput("token_env is the name of a variable, such as REVIEW_TOKEN, and not the token")
    return [
        ForgeSettings(
            kind,
            _api(kind, table, repo),
            repo,
            authors=tuple(login.casefold().removeprefix("@") for login in _texts(table, "author")),
            labels=tuple(label.casefold() for label in _texts(table, "label")),
            reviewers=tuple(
                name if name == "@me" else name.casefold().removeprefix("@").rpartition("/")[2]
                for name in reviewers
            ),
            drafts=_flag(table, "drafts"),
            token_env=token_env or None,
            every=parse_duration(_text(table, "every", "30s")),
        )
        for repo in repos
    ]


def _api(kind: str, table: Mapping[str, Any], repo: str) -> str:
    url = _text(table, "url", GITHUB_API if kind == "github" else "").rstrip("/")
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not (parts.query or parts.fragment)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https") or not re.fullmatch(r"[^\s]+", url):
        raise BadInput('url must be the server\'s address, as in "https://git.example.com"')
    if "@" in parts.netloc:
        raise BadInput("url must not hold a name or password: the token comes from the environment")
    if parts.scheme == "http" and not is_loopback(url) and not _flag(table, "allow_http"):
        raise BadInput("http would send your token unencrypted: use https, or set allow_http = true")
    url = url.removesuffix(".git").removesuffix(f"/{repo}")
    if kind == "gitea":
        return url.removesuffix("/api/v1") + "/api/v1"
    return GITHUB_API if parts.hostname in ("github.com", "www.github.com") else url


def _text(table: Mapping[str, Any], key: str, default: str) -> str:
    value = table.get(key, default)
    if not isinstance(value, str):
        raise BadInput(f"{key} must be text in quotes")
    return value.strip()


def _texts(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each.strip() for each in values):
        raise BadInput(f"{key} must be a name in quotes, or a list of names")
    return tuple(each.strip() for each in values)


def _flag(table: Mapping[str, Any], key: str) -> bool:
    value = table.get(key, False)
    if not isinstance(value, bool):
        raise BadInput(f"{key} must be true or false")
    return value
