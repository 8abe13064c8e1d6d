"""GitHub's OpenAPI description, as a judge of requests and replies."""

import json
import re
from functools import cache

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

from tests.support.boards.programs import GITHUB_DESCRIPTION


def _with_null(schema):
    """OpenAPI 3.0 has `nullable`, where JSON Schema has a type."""
    return {"anyOf": [{"type": "null"}, schema]} if schema.pop("nullable", None) is True else schema


@cache
def _description():
    return json.loads(GITHUB_DESCRIPTION.read_bytes(), object_hook=_with_null)


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = _description()["components"][kind][name]
    return node


def _check(value, schema):
    validator = Draft4Validator({"allOf": [schema], "components": _description()["components"]})
    if error := best_match(validator.iter_errors(value)):
        raise AssertionError(f"{error.json_path}: {error.message[:300]}")


def least_valid(name):
    """A value of that schema with nothing but what it requires."""
    return _least({"$ref": f"#/components/schemas/{name}"})


def _least(schema):
    schema = _resolved(schema)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return _least(options[0])
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _least(schema["properties"][name]) for name in schema.get("required", ())}
    return {"string": "x", "integer": 1, "boolean": False, "array": [], "null": None}[schema["type"]]


class Operation:
    def __init__(self, method, template):
        self._spec = _description()["paths"][template][method.lower()]

    def check_request(self, query, body):
        parameters = {each["name"]: each for each in map(_resolved, self._spec.get("parameters", ()))}
        for name, value in query.items():
            assert parameters[name]["in"] == "query"
            _check(int(value) if re.fullmatch(r"\d+", value) else value, parameters[name]["schema"])
        if "requestBody" in self._spec:
            schema = self._spec["requestBody"]["content"]["application/json"]["schema"]
            assert body.keys() <= schema["properties"].keys()
            _check(body, schema)
        else:
            assert body is None

    def check_reply(self, status, value):
        """Of a long list, the first two."""
        content = _resolved(self._spec["responses"][str(status)])["content"]
        _check(value[:2] if isinstance(value, list) else value, content["application/json"]["schema"])
