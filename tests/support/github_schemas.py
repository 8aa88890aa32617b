"""Checks requests against GitHub's published OpenAPI and GraphQL schemas, from `.ci/schemas/package.json`."""

import json
import os
from functools import cache

import graphql
import jsonschema
import pytest

from tests.support.project import ROOT

FOLDER = ROOT / ".tools/schemas/node_modules/@octokit"
OPENAPI = FOLDER / "openapi/generated/api.github.com.json"


def installed():
    return OPENAPI.exists()


def require(present, what):
    if not present:
        missing = f"{what} not installed; see docs/pull-requests.md"
        (pytest.fail if os.environ.get("REVIEWBOT_REQUIRE_CLIS") == "1" else pytest.skip)(missing)


@cache
def _openapi():
    return json.loads(OPENAPI.read_bytes())


@cache
def _graphql():
    introspection = json.loads((FOLDER / "graphql-schema/schema.json").read_bytes())
    return graphql.build_client_schema(introspection.get("data", introspection), assume_valid=True)


def _resolved(node):
    """The schema with references inlined and unknown keys forbidden, so that a misspelled key fails."""
    if isinstance(node, list):
        return list(map(_resolved, node))
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return _resolved(_openapi()["components"][section][name])
    closed = {"additionalProperties": False} if node.get("type") == "object" and "properties" in node else {}
    return closed | {key: _resolved(value) for key, value in node.items() if key != "examples"}


@cache
def _query_errors(query):
    return [error.message for error in graphql.validate(_graphql(), graphql.parse(query))]


def violations(call):
    if call.route == "/graphql":
        return _query_errors(call.body["query"])
    operation = _openapi()["paths"].get(call.route, {}).get(call.method.lower())
    if operation is None:
        return ["GitHub has no such route"]
    parameters = {
        parameter["name"]: parameter["schema"] for parameter in _resolved(operation.get("parameters", []))
    }
    numbers = {name for name, schema in parameters.items() if schema.get("type") == "integer"}
    query = {
        key: int(value) if key in numbers and value.isdecimal() else value
        for key, value in call.query.items()
    }
    content = _resolved(operation.get("requestBody", {})).get("content")
    checks = [
        ({"properties": parameters, "additionalProperties": False}, call.values | query),
        (content["application/json"]["schema"] if content else {"type": "null"}, call.body),
    ]
    errors = (
        error for schema, value in checks for error in jsonschema.Draft4Validator(schema).iter_errors(value)
    )
    return [error.message[:300] for error in errors]
