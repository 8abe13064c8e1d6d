"""Requests to GitHub or Gitea: paging, rate limits and errors. The token goes to the configured address only."""

import time
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, suppress
from functools import cache
from time import sleep
from typing import Any, NamedTuple, TypeVar, cast

import httpx
from pydantic import TypeAdapter, ValidationError

from receipt_tui.adapters.boards.board import BoardError, Declined, ItemError, NeedsMending
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.storage.board_records import Memory
from receipt_tui.text.secrets import MASK

T = TypeVar("T")
Page = TypeVar("Page", bound=Sized)

STRAY_WRITE_SECONDS = 10.0
"""GitHub ends any request after that long."""
_TIMEOUT = httpx.Timeout(30, connect=5)
_LONGEST_REPLY = 64 * 2**20
_MOST_PAGES = 1_000
_MOST_CACHED = 2_000
_LEAST_WAIT, _LONGEST_WAIT = 60, 3_600


class Token(NamedTuple):
    value: str
    source: str
    """Where it came from, for messages."""


class Missing(Declined):
    """A 404, which both servers also give for what the token may not see."""


class _Reply(NamedTuple):
    data: bytes
    etag: str | None
    has_next: bool
    total: float


class ForgeApi:
    def __init__(
        self, url: str, headers: dict[str, str], find_token: Callable[[], Token], memory: Memory
    ) -> None:
        """`memory` keeps a rate limit, and a write whose fate is unknown, for the next process."""
        self._url, self._find_token, self._memory = url, find_token, memory
        self._token: Token | None = None
        self._cached: dict[str, _Reply] = {}
        # Loading the trusted certificates takes longer than a whole sync of a server on plain HTTP.
        verify = url.startswith("https:")
        self._client = httpx.Client(headers={"User-Agent": "receipt-tui", **headers}, verify=verify)

    def get(self, shape: type[T], path: str) -> T:
        return _parsed(shape, self._fetch(path, {}).data)

    def pages(self, shape: type[Page], path: str, **query: str | int) -> Iterator[tuple[Page, bool]]:
        """Each page, and whether it is the last. For some lists Gitea sends no `Link`, and only the total."""
        seen = 0
        for number in range(1, _MOST_PAGES + 1):
            reply = self._fetch(path, {**query, "page": number} if number > 1 else query)
            page = _parsed(shape, reply.data)
            seen += len(page)
            goes_on = reply.has_next or (len(page) > 0 and seen < reply.total)
            yield page, not goes_on
            if not goes_on:
                return
        raise BoardError(f"the list goes on for more than {_MOST_PAGES:,} pages")

    def text(self, path: str, accept: str) -> str:
        """The reply is cut one byte past the largest file that we keep, so that the cut can be seen."""
        with self._request("GET", path, headers={"Accept": accept}) as response:
            return _read(response, MAX_BYTES + 1).decode(errors="replace")

    def send(self, method: str, path: str, body: dict[str, Any] | None = None) -> None:
        self._cached.clear()
        self._memory["stray_write_at"] = time.time()
        self._memory.save()
        try:
            with self._request(method, path, json=body):
                pass
        finally:
            if "stray_write_at" in self._memory:
                self._memory["stray_write_at"] = time.time()

    def wait_for_stray_write(self) -> None:
        """The server may still be working on a write that a kill or a broken connection left unanswered."""
        passed = time.time() - self._memory.get("stray_write_at", 0)
        sleep(min(max(STRAY_WRITE_SECONDS - passed, 0), STRAY_WRITE_SECONDS))
        self._memory.pop("stray_write_at", None)

    def close(self) -> None:
        self._client.close()

    def _fetch(self, path: str, query: dict[str, str | int]) -> _Reply:
        """GitHub doesn't count a request against the rate limit when it answers "not modified"."""
        name = f"{path} {query}"
        known = self._cached.pop(name, None)
        headers = {"If-None-Match": known.etag} if known and known.etag else {}
        with self._request("GET", path, headers=headers, params=query) as response:
            if not known or response.status_code != httpx.codes.NOT_MODIFIED:
                data, total = _read(response, _LONGEST_REPLY), _number(response.headers.get("x-total-count"))
                known = _Reply(data, response.headers.get("etag"), "next" in response.links, total)
        if known.etag and "page" not in query:
            self._cached[name] = known
            if len(self._cached) > _MOST_CACHED:
                del self._cached[next(iter(self._cached))]
        return known

    @contextmanager
    def _request(
        self, method: str, path: str, headers: dict[str, str] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        if time.time() < self._memory.get("limited_until", 0):
            raise self._limited()
        self._token = token = self._token or self._find_token()
        headers = {**(headers or {}), "Authorization": f"Bearer {token.value}"}
        try:
            with self._client.stream(
                method, self._url + path, headers=headers, timeout=_TIMEOUT, **options
            ) as response:
                self._check(response, token)
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = (str(error) or type(error).__name__).replace(token.value, MASK)
            raise BoardError(f"can't reach the server ({cause})") from None

    def _check(self, response: httpx.Response, token: Token) -> None:
        status, headers = response.status_code, response.headers
        if response.request.method != "GET" and not response.is_server_error:
            self._memory.pop("stray_write_at", None)
        used_up = headers.get("x-ratelimit-remaining") == "0"
        if used_up:
            self._limit(_number(headers.get("x-ratelimit-reset")) - time.time())
        if response.is_success or status == httpx.codes.NOT_MODIFIED:
            self._memory.pop("back_off", None)
            return
        said = _message(response).replace(token.value, MASK)[:200]
        if status == 429 or (status == 403 and (used_up or "retry-after" in headers or "rate limit" in said)):
            if wait := _number(headers.get("retry-after")):
                self._limit(wait)
            elif not used_up:
                self._memory["back_off"] = wait = self._memory.get("back_off", _LEAST_WAIT / 2) * 2
                self._limit(wait)
            raise self._limited()
        if status == 401:
            self._token = None
            raise NeedsMending(f"the token from {token.source} has expired or is wrong: renew it")
        if response.is_redirect:
            raise NeedsMending(f"the server points elsewhere ({status}): correct `url` or `repo`")
        if response.is_server_error:
            raise ItemError(f"the server failed ({status} {said})")
        raise (Missing if status == 404 else Declined)(f"the server said no ({status} {said})")

    def _limit(self, seconds: float) -> None:
        self._memory["limited_until"] = time.time() + min(max(seconds, 1), _LONGEST_WAIT)

    def _limited(self) -> BoardError:
        until = time.strftime("%H:%M:%S", time.localtime(self._memory["limited_until"]))
        return BoardError(f"the server's rate limit holds until {until}")


def _read(response: httpx.Response, most: int) -> bytes:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) >= most:
            break
    return bytes(data[:most])


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _parsed(shape: type[T], data: bytes) -> T:
    """An empty or strange reply must not pass for an empty list."""
    try:
        adapter: TypeAdapter[T] = _adapter(cast(Any, shape))
        return adapter.validate_json(data)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"]))
        cause = f"{where} {first['msg']}".strip() if data.strip() else "it is empty"
        raise ItemError(f"the server's reply is not what its API describes ({cause})") from None


def _message(response: httpx.Response) -> str:
    with suppress(ItemError):
        said: dict[str, Any] = _parsed(dict[str, Any], _read(response, 2**16))
        errors = said.get("errors")
        details = [each.get("message") if isinstance(each, dict) else each for each in errors or ()]
        return ": ".join(str(part) for part in (said.get("message"), *details) if part)
    return response.reason_phrase


def _number(text: str | None) -> float:
    return float(text) if text and text.isdecimal() else 0
