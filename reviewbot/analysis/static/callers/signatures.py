"""What arguments a Python function takes, and whether a call fits."""

import re
from inspect import Parameter, Signature

from ast_grep_py import SgNode

from reviewbot.analysis.static.callers.scopes import decorators
from reviewbot.analysis.syntax import text_of

# Any other decorator may change what the function takes.
_TRANSPARENT = """staticmethod classmethod override final cache lru_cache contextmanager
asynccontextmanager""".split()  # noqa: SIM905
_UNUSUAL_FIELD = re.compile(r"\b(KW_ONLY|kw_only|init *=|InitVar)")


def signature_of(function: SgNode) -> Signature | None:
    """The parameters of a `def`, or None if they cannot be known."""
    listed = function.field("parameters")
    if listed is None or any(name not in _TRANSPARENT for name in decorators(function)):
        return None
    parameters: list[Parameter] = []
    keyword_only = False
    try:
        for node in listed.named_children():
            stars, name = re.findall(r"^(\**)\s*(\w*)", node.text())[0]
            if node.kind() == "positional_separator":
                parameters = [parameter.replace(kind=Parameter.POSITIONAL_ONLY) for parameter in parameters]
            elif name and stars:
                kind = Parameter.VAR_POSITIONAL if stars == "*" else Parameter.VAR_KEYWORD
                parameters.append(Parameter(name, kind))
            elif name:
                parameters.append(_parameter(name, node.field("value") is not None, keyword_only))
            keyword_only = keyword_only or bool(stars)
        return Signature(parameters)
    except ValueError:  # The definition is itself invalid, which ruff reports.
        return None


def dataclass_signature(definition: SgNode) -> Signature | None:
    """The constructor of a plain dataclass, without `self`."""
    body, whole = definition.field("body"), definition.parent()
    if body is None or whole is None or decorators(definition) != ["dataclass"]:
        return None
    if definition.field("superclasses") or _UNUSUAL_FIELD.search(whole.text()):
        return None
    # Pydantic's decorator of the same name takes aliases and extra keywords.
    if "pydantic" in definition.get_root().root().text():
        return None
    parameters = []
    try:
        for statement in body.named_children():
            field = statement.child(0)
            if field and field.field("type") and "ClassVar" not in text_of(field, "type"):
                optional = _has_default(text_of(field, "right"))
                parameters.append(_parameter(text_of(field, "left"), optional, keyword_only=False))
        return Signature(parameters)
    except ValueError:
        return None


def _has_default(value: str) -> bool:
    return "default" in value if re.match(r"(dataclasses\.)?field\(", value) else bool(value)


def _parameter(name: str, optional: bool, keyword_only: bool) -> Parameter:
    kind = Parameter.KEYWORD_ONLY if keyword_only else Parameter.POSITIONAL_OR_KEYWORD
    return Parameter(name, kind, default=... if optional else Parameter.empty)


def without_receiver(signature: Signature) -> Signature | None:
    if not signature.parameters:
        return None
    first, *rest = signature.parameters.values()
    return signature if first.kind is Parameter.VAR_POSITIONAL else signature.replace(parameters=rest)


def extends(new: Signature, old: Signature) -> bool:
    """Whether every call that fits `old` also fits `new`."""
    places = {name: place for place, name in enumerate(new.parameters)}
    for place, was in enumerate(old.parameters.values()):
        now = new.parameters.get(was.name)
        if now is None or now.kind != was.kind or (now.default is now.empty and was.default is not was.empty):
            return False
        if was.kind < Parameter.KEYWORD_ONLY and places[was.name] != place:
            return False
    added = (parameter for name, parameter in new.parameters.items() if name not in old.parameters)
    return all(p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in added)


def call_error(signature: Signature, call: SgNode) -> str | None:
    """The text of the TypeError that the call would raise, if any."""
    listed = call.field("arguments")
    if listed is None:
        return None
    arguments = listed.named_children() if listed.kind() == "argument_list" else [listed]
    kinds = [node.kind() for node in arguments]
    unpacked = [kind for kind in kinds if kind in ("list_splat", "dictionary_splat")]
    if "ERROR" in kinds:
        return None
    keywords = [text_of(node, "name") for node in arguments if node.kind() == "keyword_argument"]
    count = sum(kind not in ("keyword_argument", "comment", "line_continuation", *unpacked) for kind in kinds)
    try:
        (signature.bind_partial if unpacked else signature.bind)(*range(count), **dict.fromkeys(keywords))
    except TypeError as error:
        return str(error)
    return None
