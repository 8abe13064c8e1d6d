"""A guarded function's arguments: copied so that they can't change, and shown in full."""

import copy
import dataclasses
import inspect
import math
from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from receipt_tui.errors import BadInput
from receipt_tui.receipt.limits import MAX_DEPTH

_SHOWN_AS_TEXT = (Decimal, PurePath, UUID, date, time, timedelta, Enum, float)
_LEVELS_ABOVE_ARGUMENTS = 4


def freeze(bound: inspect.BoundArguments, unshown: Collection[str]) -> dict[str, Any]:
    """Replaces each argument with a private copy, and returns the copies as JSON values."""
    bound.apply_defaults()
    shown = {}
    for name, value in bound.arguments.items():
        if name in unshown:
            shown[name] = f"(not shown: {type(value).__name__})"
            continue
        try:
            bound.arguments[name] = private = copy.deepcopy(value)
            shown[name] = _shown(private, _LEVELS_ABOVE_ARGUMENTS)
        except (TypeError, RecursionError) as error:
            raise BadInput(
                f"the argument '{name}' can't be shown to the operator ({error}): "
                f"pass plain data, or guard with unshown=['{name}']"
            ) from None
    return shown


def _shown(value: object, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise TypeError("it is nested too deeply, or contains itself")
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, _SHOWN_AS_TEXT):
        return str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, bytes | bytearray):
        return repr(value)
    if isinstance(value, list | tuple):
        return [_shown(member, depth + 1) for member in value]
    if isinstance(value, set | frozenset):
        return sorted((_shown(member, depth + 1) for member in value), key=repr)
    members = _members(value)
    if all(type(key) is str for key in members):
        return {key: _shown(member, depth + 1) for key, member in members.items()}
    return _shown(list(members.items()), depth)  # As JSON keys, 1 and "1" would hide each other.


def _members(value: object) -> Mapping[Any, Any]:
    """Read from the fields themselves, since a repr or a serializer may leave some out."""
    if isinstance(value, dict):
        return value
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"it holds a {type(value).__name__}")
