"""A record with many fields, of which 100,000 fit in little memory."""

import sys
from collections import namedtuple
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

_MOST_SHARED = 1_000

Record = TypeVar("Record", bound="Packed")


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Packed(tuple[Any, ...]):
    """A subclass is declared and used like a `NamedTuple`, which would take eight bytes for every field.

    A record holds only its `own` fields, and sorts by them. The others are in two groups, and records with the
    same values in a group share one copy of it. The `rare` fields mostly keep their defaults. The rest are the
    `common` group, and should have few different values.
    """

    __slots__ = ()
    _defaults: ClassVar[dict[str, Any]]
    _own: ClassVar[Sequence[str]]
    _groups: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, own: Sequence[str], rare: Sequence[str]) -> None:
        fields = cls.__annotations__
        common = [name for name in fields if name not in (*own, *rare)]
        cls._defaults = {name: vars(cls)[name] for name in fields if name in vars(cls)}
        cls._own = own
        cls._groups = {"common": namedtuple("common", common), "rare": namedtuple("rare", rare)}
        # No getter runs Python code, since sorting and filtering call them for every record.
        places = namedtuple("places", [*own, *cls._groups])  # type: ignore[misc]
        for name in (*own, *cls._groups):
            setattr(cls, name, getattr(places, name))
        for name, group in cls._groups.items():
            for field in group._fields:
                setattr(cls, field, property(attrgetter(f"{name}.{field}")))

    def __new__(cls, **fields: Any) -> Self:
        take = (left := cls._defaults | fields).pop
        own = [*map(take, cls._own)]
        groups = [tuple(map(take, group._fields)) for group in cls._groups.values()]
        if left:
            raise TypeError(f"{cls.__name__} has no field {', '.join(left)}")
        return _assemble(cls, own, groups)

    def __reduce__(self) -> tuple[Any, ...]:
        """A record from another process shares its groups with those that are here."""
        return _assemble, (type(self), self[: len(self._own)], [*map(tuple, self[len(self._own) :])])

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in type(self).__annotations__} | changes)

    @classmethod
    def to_columns(cls, records: Sequence[Self]) -> dict[str, Any]:
        """For JSON. Each different group is written once, and the records give its number."""
        columns: dict[str, Any] = {name: [*map(attrgetter(name), records)] for name in cls._own}
        for name in cls._groups:
            numbers: dict[object, int] = {}
            chosen = [numbers.setdefault(group, len(numbers)) for group in map(attrgetter(name), records)]
            columns[name] = {"different": list(numbers), "chosen": chosen}
        return columns

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any]) -> list[Self]:
        """Only for columns that this same class has written."""
        parts = [columns[name] for name in cls._own]
        for name, group in cls._groups.items():
            different = [_shared(group, tuple(values)) for values in columns[name]["different"]]
            parts.append(map(different.__getitem__, columns[name]["chosen"]))
        return list(map(partial(tuple.__new__, cls), zip(*parts, strict=True)))


def _assemble(cls: type[Record], own: Sequence[object], groups: Sequence[tuple[object, ...]]) -> Record:
    return tuple.__new__(cls, (*own, *map(_shared, cls._groups.values(), groups)))


@lru_cache(_MOST_SHARED)
def _shared(group: Any, values: tuple[object, ...]) -> Any:
    """Texts are interned, or each different group would keep its own "medium"."""
    return group._make([sys.intern(value) if type(value) is str else value for value in values])
