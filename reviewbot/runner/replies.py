"""Strict schemas for engines, and lenient reading of what they answer."""

import itertools
import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from reviewbot.core import answers
from reviewbot.core.model import Model, explain

R = TypeVar("R", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*"(\w*)')
_KEPT_SCHEMA_KEYS = ("type", "enum")
_CODE_KEYS = ("quote", "recommendation_code", "replacement")
# A quote that names no file is masked as if it came from this one.
_UNNAMED_FILE = "code.py"


class Prose(Model):
    """The reply of a task that wants no JSON. It may be empty."""

    text: str


class InvalidReplyError(Exception):
    """A reply cannot be used. The message tells the model what to correct."""


def object_list(key: str) -> BeforeValidator:
    """Reads a list of objects leniently: a string stands for `{key: string}`, and one item for a list."""

    def read(value: object) -> object:
        items = value if isinstance(value, list) else [value]
        return [{key: item} if isinstance(item, str) else item for item in items if item]

    return BeforeValidator(read)


@cache
def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The subset of JSON Schema that every vendor accepts: no references, and every key required."""
    schema = model.model_json_schema()

    def simplify(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return simplify(schema["$defs"][node["$ref"].rpartition("/")[2]])
        result = {key: node[key] for key in _KEPT_SCHEMA_KEYS if key in node}
        if "anyOf" in node:
            inner = simplify(node["anyOf"][0])
            inner |= {"enum": [*inner["enum"], None]} if "enum" in inner else {}
            return {**inner, **result, "type": [inner["type"], "null"]}
        if "items" in node:
            result["items"] = simplify(node["items"])
        if "properties" in node:
            result["properties"] = {key: simplify(value) for key, value in node["properties"].items()}
            result |= {"required": list(node["properties"]), "additionalProperties": False}
        return result

    return simplify(schema)


def read_reply(text: str, model: type[R], clean: Callable[[str, str], str]) -> R:
    """The one JSON object of this shape in `text`, with `clean` applied to each string in it.

    `clean` also gets the file that a piece of code is from: a quote must read as the masked file does.
    The object may stand in a fence or among sentences. Nothing is repaired or guessed, and a reply
    that says it failed, or has results where they would go unread, is refused.
    """
    if issubclass(model, Prose):
        return model.model_validate({"text": _cleaned(text.strip(), clean)})
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    repeated = answers.RepeatedKeys()
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=repeated)
    found: list[dict[str, Any]] = []
    # The other objects in the text. None stands for one that is malformed.
    others: list[dict[str, Any] | None] = []
    end, rest = 0, text
    for start in itertools.islice((m for m in _OBJECT_START.finditer(text) if m.start() >= end), 500):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            if start[1] in model.model_fields:
                raise InvalidReplyError(f"the JSON is malformed or cut short: {error}") from None
            others.append(None)
        else:
            if value.keys() & required:
                rest = rest.replace(text[start.start() : end], "")
                if value not in found:
                    found.append(value)
            else:
                others.append(value)
    if not found:
        problem = "the reply is empty" if not text.strip() else "the reply holds no JSON object"
        raise InvalidReplyError(f"{problem}; it needs one with {' and '.join(map(repr, required))}")
    # An empty example among the sentences must not stand in for an answer that could not be read.
    if len(found) > 1 or any(re.search(rf"""["']{name}["']\s*:\s*\[""", rest) for name in required):
        raise InvalidReplyError("the reply holds several different answers; give one JSON object")
    if doubt := repeated.problem or _why_incomplete(found[0], model, others, rest):
        raise InvalidReplyError(f"the reply is not a whole answer: {doubt}")
    try:
        return model.model_validate(_cleaned(found[0], clean))
    except ValidationError as error:
        raise InvalidReplyError(explain(error)) from None
    except RecursionError:
        raise InvalidReplyError("the JSON is nested too deeply") from None


def _why_incomplete(
    answer: dict[str, Any], model: type[BaseModel], others: list[dict[str, Any] | None], around: str
) -> str | None:
    """Why the answer may not be all there is. `others` and `around` are the objects and text beside it."""
    lists = [key for key in answers.RESULT_KEYS if key in model.model_fields]
    empty = any(answer.get(key) == [] for key in lists)
    if doubt := answers.why_incomplete(answer, model.model_fields, empty=empty):
        return doubt
    if lists and any(other and answers.is_result(other) for other in others):
        return "it has results outside its JSON object"
    if "verdicts" in lists and isinstance(answer.get("verdicts"), list):
        rulings = [ruling for ruling in answer["verdicts"] if isinstance(ruling, dict)]
        if any(answers.why_incomplete(ruling, (), empty=False) for ruling in rulings):
            return "one of its verdicts says that the work failed"
    if not empty:
        return None
    if any(other is None or answers.why_incomplete(other, lists, empty=True) for other in others):
        return "other JSON beside it is malformed, or says that the work failed"
    return "it says that the work was not done" if answers.gives_up(around) else None


def _cleaned(value: Any, clean: Callable[[str, str], str], path: str = "") -> Any:
    if isinstance(value, str):
        return clean(value.encode(errors="replace").decode(), path)  # JSON can spell half a surrogate pair.
    if isinstance(value, list):
        return [_cleaned(item, clean, path) for item in value]
    if isinstance(value, dict):
        file = str(value.get("file") or _UNNAMED_FILE)
        return {
            key: _cleaned(item, clean, file if key in _CODE_KEYS else path) for key, item in value.items()
        }
    return value
