"""JSON laid out for people to read. Before Python 3.13, `json` indents in slow Python."""

import json

from pydantic_core import PydanticSerializationError, to_json


def indented_json(value: object) -> str:
    """As `json.dumps(value, indent=2)`, except that a very small float has no exponent."""
    try:
        return to_json(value, indent=2, ensure_ascii=True).decode().replace("\x7f", "\\u007f")
    except PydanticSerializationError:  # Only `json` writes half a surrogate pair.
        return json.dumps(value, indent=2)
