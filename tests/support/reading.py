"""Reading a receipt from text, for the tests of the readers."""

import json
from textwrap import dedent

from receipt_tui.reading.reader import read_receipts


def read(source, name=None, labels=None):
    """The newest receipt in `source`: text, or data to be written as JSON."""
    if isinstance(source, str):
        text, name = dedent(source).removeprefix("\n"), name or "handoff.md"
    else:
        text, name = json.dumps(source, indent=1), name or "handoff.json"
    readings = read_receipts(text, name, labels or {})
    return readings.parts[readings.newest].receipt


def texts(items):
    return [item.text for item in items]


def results(receipt):
    return [check.result for check in receipt.evidence]


def meaning(receipt):
    """All that a receipt says, without where it says it."""

    def without_lines(value):
        if isinstance(value, dict):
            return {key: without_lines(each) for key, each in value.items() if key not in ("line", "lines")}
        return [without_lines(each) for each in value] if isinstance(value, list) else value

    return without_lines(receipt.model_dump(mode="json", exclude_defaults=True))
