"""What a home asks of the database."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from receipt_tui.errors import StorageError
from receipt_tui.storage.postgres.connection import ChainBlocked, Connection
from receipt_tui.storage.postgres.wire import PAGE, Cursor, Guard, Posted

FORMAT_VERSION = 2
_LONG_SECONDS = 300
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
    login: str | None
    operator: bool
    channel: str
    now: float
    snapshot: str
    last_seq: int
    seqs: list[int]
    leases_mark: str
    leases: list[list[str]] | None
    """The digest and id of each hold whose agent is still there. None if the mark is the one that was given."""


class Server:
    def __init__(self, connection: Connection) -> None:
        self.connection, self._run = connection, connection.run

    def news(self, cursor: Cursor, leases_mark: str | None) -> News:
        statement = "SELECT receipt_tui.news(%s::pg_snapshot, %s::bigint, %s::text)"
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
        turn = next((guard.seen + 1 for guard in guards if guard.key and guard.key == posted.key), None)
        entry = json.dumps(posted._replace(data=None)._asdict() | {"turn": turn})
        values = [entry, posted.data, json.dumps([guard._asdict() for guard in guards]), era, until]
        statement = "SELECT receipt_tui.add(%s::json, %s::bytea, %s::json, %s, %s::timestamptz)"
        try:
            return self.connection.run_durably(statement, values) != [(None,)]
        except ChainBlocked:
            if not may_unblock:
                raise
        self.end_transactions(seconds=1)
        return self.connection.run_durably(statement, values) != [(None,)]

    def notify(self, agent: str) -> None:
        """Apart from the entry's commit: notifying commits take turns, and a full queue would refuse them."""
        self._run(
            "SELECT pg_notify(channel, ''), set_config('synchronous_commit', 'off', true) "
            "FROM receipt_tui.logins WHERE name = %s",
            [agent],
        )

    def renew(self, agent: str, holds: Collection[str]) -> None:
        self._run("SELECT receipt_tui.renew(%s, %s::text[])", [agent, list(holds)])

    def end_transactions(self, seconds: float) -> None:
        self._run("SELECT receipt_tui.end_transactions(make_interval(secs => %s))", [seconds])

    def fingerprint(self, cursor: Cursor) -> str:
        """One hash over every entry that this login could see at the cursor."""
        statement = """
            SELECT encode(sha256(coalesce(string_agg(sha256(convert_to(
                json_build_array(seq, author, hash)::text, 'UTF8')), '' ORDER BY seq), '')), 'hex')
            FROM receipt_tui.entries WHERE pg_visible_in_snapshot(xid, %s::pg_snapshot) AND seq <= %s
        """
        return str(self._run(statement, cursor, _LONG_SECONDS)[0][0])

    def every_seq(self) -> list[int]:
        return [
            seq for (seq,) in self._run("SELECT seq FROM receipt_tui.entries ORDER BY seq", (), _LONG_SECONDS)
        ]


def _columns(rows: Collection[tuple[Any, ...]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]
