"""Strict schemas for engines, and lenient reading of what they answer."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from reviewbot.core import answers
from reviewbot.core.model import Model, explain
from reviewbot.runner.loose_json import Fragment, fragments, without_reasoning

R = TypeVar("R", bound=BaseModel)

_FIRST_KEY = re.compile(r'\{\s*"(\w*)')
# In JSON that cannot be parsed, this finds the keys whose values are more than a placeholder such as "...".
_FILLED_KEY = re.compile(r"""\b(\w++)["']?\s*:\s*(?:["'](?!<)[^\w"'\n]*\w|\d|true|false)""")
_KEPT_SCHEMA_KEYS = ("type", "enum")
_CODE_KEYS = ("quote", "recommendation_code", "replacement")
# A quote that names no file is masked as if it came from this one.
_UNNAMED_FILE = "code.py"


class Prose(Model):
    """The reply of a task that wants no JSON. It may be empty."""

    text: str


class InvalidReplyError(Exception):
    """A reply cannot be used. The message tells the model what to correct."""


class FailedWorkError(InvalidReplyError):
    """A reply says that the work failed, or may hide results. Only doing the task again can mend it."""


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
    """The one answer of this shape in `text`, with `clean` applied to each string in it.

    `clean` also gets the file that a piece of code is from: a quote must read as the masked file does.
    The answer may stand in a fence or among sentences. A reply that was cut short, has several meanings,
    says it failed, or has results where they would go unread, is refused.
    """
    text = without_reasoning(text)
    if issubclass(model, Prose):
        return model.model_validate({"text": _cleaned(text.strip(), clean)})
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    contents = _Contents(text, model, required)
    if not contents.found:
        problem = "the reply is empty" if not text.strip() else "the reply holds no JSON object"
        problem = contents.malformed or f"{problem}; it needs one with {' and '.join(map(repr, required))}"
        failed = any(other and answers.why_incomplete(other, (), empty=False) for other in contents.others)
        raise (FailedWorkError if failed or answers.gives_up(text) else InvalidReplyError)(problem)
    answer, *more = contents.found
    # An empty example among the sentences must not stand in for an answer that could not be read.
    opening = rf"""["']({"|".join(required)})["']\s*:\s*\["""
    if more or re.search(opening, contents.prose):
        raise InvalidReplyError("the reply holds several different answers; give one JSON object")
    if doubt := contents.repeated or _why_incomplete(answer, model, contents.others, contents.prose):
        raise FailedWorkError(f"the reply is not a whole answer: {doubt}")
    try:
        return model.model_validate(_cleaned(answer, clean))
    except ValidationError as error:
        raise InvalidReplyError(explain(error)) from None
    except RecursionError:
        raise InvalidReplyError("the JSON is nested too deeply") from None


def fault_of_form(text: str, model: type[BaseModel]) -> str | None:
    """What is wrong with a reply that only needs to be restated. None for any other reply.

    A model that is made to restate "I could not read it" in the schema would seem to have found nothing.
    """
    try:
        read_reply(text, model, lambda text, path: text)
    except FailedWorkError:
        return None
    except InvalidReplyError as error:
        return str(error) if without_reasoning(text).strip() else None
    return None


@dataclass
class _Contents:
    """Sorts a reply into answers, other JSON and prose. Raises if a part that matters cannot be read."""

    text: str
    model: type[BaseModel]
    required: list[str]
    found: list[dict[str, Any]] = field(default_factory=list)
    # The other objects in the text. None stands for one that is malformed.
    others: list[dict[str, Any] | None] = field(default_factory=list)
    # What is wrong with something that starts as an answer does, and holds no results.
    malformed: str | None = None
    repeated: str | None = None
    # Whether the text read so far has left a bracket open.
    broken: bool = False

    def __post_init__(self) -> None:
        self.prose = self.text
        for fragment in fragments(self.text):
            written = self.text[fragment.start : fragment.end]
            if fragment.value is None:
                self._add_malformed(fragment, written)
            # Code in a sentence, such as `{error: "x"}`, is not part of the answer.
            elif _FIRST_KEY.match(written.lstrip("[ \n")) or _has_results(written) or self._alone(fragment):
                self._add(fragment, written)

    def _alone(self, fragment: Fragment) -> bool:
        return bool(re.search(r"(\A|\n|```\w*)[ \t]*\Z", self.text[: fragment.start][-200:]))

    def _add(self, fragment: Fragment, written: str) -> None:
        self.repeated = self.repeated or fragment.problem
        values = fragment.value if isinstance(fragment.value, list) else [fragment.value]
        if isinstance(fragment.value, list) and self._is_bare_list(fragment.value):
            values = [{self.required[0]: fragment.value}]
        for value in (value for value in values if isinstance(value, dict)):
            if not value.keys() & self.required:
                self.others.append(value)
                continue
            self.prose = self.prose.replace(written, "")
            if value not in self.found:
                self.found.append(value)

    def _is_bare_list(self, items: list[Any]) -> bool:
        """Whether these are the results without their object. In unclosed JSON they may be only a part."""
        return (
            len(self.required) == 1
            and self.required[0] in answers.RESULT_KEYS
            and not self.broken
            and all(isinstance(item, dict) and answers.is_result(item) for item in items)
        )

    def _add_malformed(self, fragment: Fragment, written: str) -> None:
        problem = f"the JSON is malformed or cut short: {fragment.problem}"
        key = _FIRST_KEY.match(written)
        if fragment.end is None:
            # A list or object that never closes matters if it starts as an answer or a result does.
            own = re.match(r"\[?\s*\{\W*(\w*)[^{]*", written)
            if own and (own[1] in self.model.model_fields or _has_results(own[0])):
                raise InvalidReplyError(problem)
            self.broken = True
        elif _has_results(written):
            raise InvalidReplyError(problem)
        elif key and key[1] in self.model.model_fields:
            # A sketch such as {"findings": [...]} is harmless beside an answer that has findings.
            self.malformed = problem
            self.prose = self.prose.replace(written, "")
        if key or any(name in written for name in self.required):
            self.others.append(None)


def _has_results(written: str) -> bool:
    return answers.is_result(dict.fromkeys(_FILLED_KEY.findall(written), True))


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
