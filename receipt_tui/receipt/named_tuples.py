"""Lets a model hold a named tuple as a JSON object. Left alone, pydantic would write it as a list."""

from typing import Any, get_args, get_type_hints

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema as schema


def as_object(named_tuple: Any, handler: GetCoreSchemaHandler) -> schema.CoreSchema:
    defaults = named_tuple._field_defaults
    fields = {
        name: schema.typed_dict_field(_schema_of(hint, handler), required=name not in defaults)
        for name, hint in get_type_hints(named_tuple).items()
    }
    members = schema.typed_dict_schema(fields, extra_behavior="forbid")

    def written(value: Any, wanted: schema.SerializationInfo) -> dict[str, Any]:
        left_out = defaults if wanted.exclude_defaults else {}
        return {name: each for name, each in value._asdict().items() if left_out.get(name, ...) != each}

    return schema.no_info_before_validator_function(
        lambda given: given._asdict() if isinstance(given, named_tuple) else given,
        schema.no_info_after_validator_function(lambda values: named_tuple(**values), members),
        serialization=schema.plain_serializer_function_ser_schema(
            written, info_arg=True, return_schema=members
        ),
    )


def _schema_of(hint: Any, handler: GetCoreSchemaHandler) -> schema.CoreSchema:
    match get_args(hint):
        case (member, more) if more is ... and hasattr(member, "_fields"):
            return schema.tuple_schema([as_object(member, handler)], variadic_item_index=0)
    return handler.generate_schema(hint)
