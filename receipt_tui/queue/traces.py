"""Finds the chain of handoff notes that a trace id, a folder or some files stand for."""

import os
from collections.abc import Sequence

from receipt_tui.errors import BadInput
from receipt_tui.queue.chains import link_of_case, link_of_row, open_links
from receipt_tui.queue.named import Named, cases_named
from receipt_tui.queue.queue import Queue
from receipt_tui.queue.relations import in_chain_order
from receipt_tui.queue.row_building import step_of
from receipt_tui.queue.rows import Row
from receipt_tui.review.cases import require_readable
from receipt_tui.storage.store import Store


def trace_in_inbox(store: Store, trace_id: str, rows: Sequence[Row] | None = None) -> list[Named]:
    """`rows` are the queue's, for a caller that has them."""
    rows = Queue(store).refresh().rows if rows is None else rows
    cases = open_links(store, [link_of_row(store.inbox, row) for row in rows if row.trace_id == trace_id])
    prefix = f"{store.inbox}{os.sep}"
    if chain := _chain([Named(str(case.reference).removeprefix(prefix), case) for case in cases.values()]):
        return chain
    raise BadInput(f"{store.inbox} has no handoff note of the trace '{trace_id}'")


def trace_named(store: Store, names: Sequence[str]) -> list[Named]:
    """A trace id in the inbox, a folder, or files. Files without steps keep the order given."""
    if len(names) == 1 and not os.path.lexists(names[0].rpartition("#")[0] or names[0]):
        return trace_in_inbox(store, names[0])
    found = [each for name in names for each in cases_named(store, name)]
    for each in found:
        require_readable(each.case)
    traces = sorted({each.receipt.trace_id for each in found if each.receipt.trace_id})
    if len(traces) > 1:
        raise BadInput(
            f"these notes are of several traces ({', '.join(traces)}): name the id or the files of one"
        )
    ordered = any(map(os.path.isdir, names)) or all(step_of(each.receipt) for each in found)
    return (_chain(found) if ordered else []) or found


def _chain(found: Sequence[Named]) -> list[Named]:
    """Of a step that ran twice only the later run is kept, since the next step followed that one."""
    named = {link_of_case(each.case): each for each in found}
    return list({link.step or link: named[link] for link in in_chain_order(named)}.values())
