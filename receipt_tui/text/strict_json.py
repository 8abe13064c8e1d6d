"""JSON that every parser reads the same way, so that what is judged is what the other side acts on."""

import json
import math
from typing import Any

from receipt_tui.errors import BadInput


def read_json(text: str) -> Any:
    try:
        return json.loads(
            text, object_pairs_hook=without_repeats, parse_float=_finite, parse_constant=_finite
        )
    except RecursionError:
        raise BadInput("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"it is not JSON: {error}") from None
    except ValueError as error:
        raise BadInput(str(error)) from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key[:100]!r} appears twice")
        members[key] = value
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:100]} is not a finite number")
    return number
