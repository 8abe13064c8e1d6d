"""The decorator that `Gate.guard` returns."""

import functools
import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

from receipt_tui.adapters.python.approval import Approval
from receipt_tui.adapters.python.arguments import freeze
from receipt_tui.errors import BadInput
from receipt_tui.receipt.calls import Call, Request

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Guard:
    template: Request
    unshown: frozenset[str]
    wait: Callable[[Request], Approval]
    wait_async: Callable[[Request], Awaitable[Approval]]

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        if not isinstance(getattr(function, "__qualname__", None), str) or isinstance(function, type):
            raise BadInput(f"guard decorates a function, not a {type(function).__name__}")
        name, signature = function.__qualname__.rpartition("<locals>.")[2], inspect.signature(function)
        inner = inspect.unwrap(function)
        if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
            raise BadInput(f"{name} is a generator, whose body would run later: guard what it calls instead")
        if strangers := self.unshown - signature.parameters.keys():
            raise BadInput(f"unshown names '{min(strangers)}', which is not a parameter of {name}")

        @functools.wraps(function)
        def guarded(*positional: P.args, **named: P.kwargs) -> R:
            bound = signature.bind(*positional, **named)
            with self.wait(self._request(name, bound)):
                return function(*bound.args, **bound.kwargs)

        @functools.wraps(function)
        async def guarded_async(*positional: P.args, **named: P.kwargs) -> Any:
            bound = signature.bind(*positional, **named)
            with await self.wait_async(self._request(name, bound)):
                return await cast(Awaitable[Any], function(*bound.args, **bound.kwargs))

        return cast(Callable[P, R], guarded_async) if inspect.iscoroutinefunction(function) else guarded

    def _request(self, name: str, bound: inspect.BoundArguments) -> Request:
        shown = freeze(bound, self.unshown)
        listed = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in shown.items())
        values, template = {key: bound.arguments[key] for key in shown.keys() - self.unshown}, self.template
        return template._replace(
            task=_filled(template.task, values) or name,
            action=f"{name}({listed})",
            destination=_filled(template.destination, values),
            amount=_filled(template.amount, values),
            rollback=_filled(template.rollback, values),
            call=Call(name, shown, host="python"),
        )


def _filled(text: str | None, values: dict[str, Any]) -> str | None:
    try:
        return text and text.format_map(values)
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        raise BadInput(f"can't fill in '{text}' from the shown arguments: {error!r}") from None
