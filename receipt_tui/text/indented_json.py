"""JSON laid out for people to read. Before Python 3.13, `json` indents in slow Python."""

import json
from contextlib import suppress

from pydantic_core import PydanticSerializationError, to_json


def indented_json(value: object, step: str = "  ") -> str:
    """As `json.dumps(value, indent=step)`, except that a very small float has no exponent."""
    if "\t" not in step:
        with suppress(PydanticSerializationError):  # Only `json` writes half a surrogate pair.
            return to_json(value, indent=len(step), ensure_ascii=True).decode().replace("\x7f", "\\u007f")
    return json.dumps(value, indent=step)
