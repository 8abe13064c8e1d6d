"""What a home asks of the database."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from receipt_tui.errors import StorageError
from receipt_tui.storage.postgres.connection import ChainBlocked, Connection
from receipt_tui.storage.postgres.wire import COLUMNS, PAGE, Cursor, Guard, Posted
from receipt_tui.text.hashing import sha256_of

FORMAT_VERSION = 2
_LONG_SECONDS = 300
LOCK_OUTS = {
    "load": "it kept the server busy with costly queries, and may connect again after 5 minutes",
    "storage": "it has stored data outside its quota, which `receipt-tui fleet remove {login}` deletes",
}
# `patrol` in schema.sql knows this statement, and the one that renews, by their form.
ADD = "SELECT receipt_tui.add(%s, %s, %s, %s, %s)"
_ENTRIES = """
SELECT agent, chain, n, id, kind, path, key, body, signature, span, hash, author,
    coalesce(octet_length(data), 0), CASE WHEN kind IN ('decision', 'moved') THEN data END
FROM receipt_tui.entries WHERE seq = ANY (%s::bigint[]) ORDER BY seq
"""


class News(NamedTuple):
    id: str
    format: int
    era: str
    """Changes whenever the server may have lost entries: a failover, a recovery, a restored dump."""
    founded_in: str
    moved: int
    login: str
    operator: bool
    channel: str
    now: float
    snapshot: str
    last_seq: int
    seqs: list[int]
    leases_mark: str | None
    leases: list[list[str]] | None
    """For an operator, the digest and id of each hold whose agent is there. None if the mark hasn't changed."""


class Server:
    def __init__(self, connection: Connection) -> None:
        self.connection, self._run = connection, connection.run

    def news(self, cursor: Cursor, leases_mark: str = "") -> News:
        statement = "SELECT receipt_tui.news(%s, %s, %s)"
        ((news,),) = self._run(statement, [*cursor, leases_mark])
        if news["format"] != FORMAT_VERSION:
            raise StorageError(
                f"the database {self.connection.address} has format {news['format']}: upgrade receipt-tui"
            )
        return News(**news)

    def entries(self, seqs: Sequence[int]) -> list[Posted]:
        """Oldest first."""
        return [Posted(*row) for row in self._run(_ENTRIES, [list(seqs)])]

    def pages(self, seqs: Sequence[int]) -> Iterator[list[Posted]]:
        return (self.entries(seqs[start : start + PAGE]) for start in range(0, len(seqs), PAGE))

    def seqs_after(self, tips: Collection[tuple[str, str, int]]) -> list[int]:
        """What follows each (agent, chain, n)."""
        statement = """
            SELECT seq FROM unnest(%s::text[], %s::text[], %s::int[]) AS tip (agent, chain, n)
            JOIN receipt_tui.entries e ON e.agent = tip.agent AND e.chain = tip.chain AND e.n > tip.n ORDER BY seq
        """
        return [seq for (seq,) in self._run(statement, _columns(tips))] if tips else []

    def seqs_with(
        self, agent: str, column: Literal["chain", "key", "id"], values: Collection[str]
    ) -> list[int]:
        statement = (
            f"SELECT seq FROM receipt_tui.entries WHERE agent = %s AND {column} = ANY (%s) ORDER BY seq"
        )
        return [seq for (seq,) in self._run(statement, [agent, list(values)])]

    def file_bytes(
        self, spans: Collection[tuple[str, str, int, int]]
    ) -> dict[tuple[str, str], tuple[bytes, float]]:
        """For each (agent, chain), its pieces from the first n to the last put together, and when they came."""
        statement = """
            SELECT e.agent, e.chain, string_agg(coalesce(data, ''), '' ORDER BY n), max(at)
            FROM unnest(%s::text[], %s::text[], %s::int[], %s::int[]) AS file (agent, chain, first, last)
            JOIN receipt_tui.entries e ON e.agent = file.agent AND e.chain = file.chain AND n BETWEEN first AND last
            GROUP BY e.agent, e.chain
        """
        rows = self._run(statement, _columns(spans)) if spans else []
        return {(agent, chain): (data, at.timestamp()) for agent, chain, data, at in rows}

    def add(
        self,
        posted: Posted,
        era: str,
        guards: Sequence[Guard] = (),
        until: datetime | None = None,
        may_unblock: bool = False,
    ) -> bool:
        """False when its place is taken, a guard fails, the era has changed or the time is up."""
        values = values_to_add(posted, era, guards, until)
        try:
            return self.connection.run_durably(ADD, values) == [(True,)]
        except ChainBlocked:
            if not may_unblock:
                raise
        self.end_transactions(seconds=1)
        return self.connection.run_durably(ADD, values) == [(True,)]

    def notify(self, agent: str) -> None:
        """Apart from the entry's commit: notifying commits take turns, and a full queue would refuse them."""
        self._run(
            "SELECT pg_notify(channel, ''), set_config('synchronous_commit', 'off', true) "
            "FROM receipt_tui.logins WHERE name = %s",
            [agent],
        )

    def renew(self, agent: str, holds: Collection[str]) -> None:
        self._run("SELECT receipt_tui.renew(%s, %s)", [agent, list(holds)])

    def end_transactions(self, seconds: float) -> None:
        self._run("SELECT receipt_tui.end_transactions(make_interval(secs => %s))", [seconds])

    def patrol(self) -> list[str]:
        """Locks out the agents that abuse the server. Says which are locked out, and why."""
        return [
            f"the login {login} is locked out: {LOCK_OUTS[cause].format(login=login)}"
            for login, cause in self._run("SELECT * FROM receipt_tui.patrol()")
        ]

    def settled_seq(self) -> int:
        """No entry up to this one is still to be committed."""
        return int(self._run("SELECT receipt_tui.settled_seq()")[0][0])

    def fingerprint(self, last_seq: int) -> str:
        """One hash over every entry up to that one. It is worked out here, since the server could claim any."""
        statement = "SELECT seq, author, hash FROM receipt_tui.entries WHERE seq <= %s ORDER BY seq"
        return sha256_of(json.dumps(self._run(statement, [last_seq], _LONG_SECONDS)).encode())

    def every_seq(self) -> list[int]:
        statement = "SELECT seq FROM receipt_tui.entries ORDER BY seq"
        return [seq for (seq,) in self._run(statement, (), _LONG_SECONDS)]


def values_to_add(
    posted: Posted, era: str, guards: Sequence[Guard] = (), until: datetime | None = None
) -> list[object]:
    """The parameters of `ADD`."""
    entry = dict(zip(COLUMNS, posted, strict=False))
    entry["turn"] = next((guard.seen + 1 for guard in guards if guard.key and guard.key == posted.key), None)
    return [json.dumps(entry), posted.data, json.dumps(guards), era, until]


def _columns(rows: Collection[tuple[Any, ...]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]
