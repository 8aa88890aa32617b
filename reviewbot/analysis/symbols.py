"""The named functions, methods and classes of a file, from its syntax tree."""

import re
from functools import lru_cache
from typing import NamedTuple

from ast_grep_py import SgNode

from reviewbot.analysis.languages import language_of
from reviewbot.analysis.syntax import MAX_PARSED_CHARACTERS, lines_of, parse, text_of

_JS_FUNCTIONS = "function_declaration generator_function_declaration method_definition"
_JS_VALUES = "arrow_function function_expression generator_function class"
_TYPESCRIPT = (
    f"{_JS_FUNCTIONS} {_JS_VALUES}",
    "class_declaration abstract_class_declaration interface_declaration enum_declaration",
)
_C = ("function_definition preproc_function_def", "struct_specifier union_specifier enum_specifier")
_TYPES = "class_declaration interface_declaration enum_declaration"
# For each language, the node kinds of functions and of what holds functions.
_KINDS = {
    "python": ("function_definition", "class_definition"),
    "javascript": (f"{_JS_FUNCTIONS} {_JS_VALUES}", "class_declaration"),
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": ("function_declaration method_declaration func_literal", "type_spec"),
    "java": (
        "method_declaration constructor_declaration compact_constructor_declaration",
        f"{_TYPES} record_declaration annotation_type_declaration",
    ),
    "kotlin": ("function_declaration secondary_constructor", "class_declaration object_declaration"),
    "rust": ("function_item macro_definition", "struct_item enum_item trait_item impl_item mod_item"),
    "ruby": ("method singleton_method", "class module"),
    "php": ("function_definition method_declaration", f"{_TYPES} trait_declaration"),
    "csharp": (
        "method_declaration constructor_declaration destructor_declaration local_function_statement "
        "property_declaration",
        f"{_TYPES} struct_declaration record_declaration",
    ),
    "c": _C,
    "cpp": (_C[0], f"{_C[1]} class_specifier"),
}
# The node kinds that give a name to an anonymous function or object, each with the field for that name.
_BINDERS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "pair": "key",
    "assignment_expression": "left",
}
_TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression")
_WRAPPERS = ("decorated_definition", "template_declaration", "export_statement")
_DECORATORS = ("decorator", "attribute_item")
_TYPE_ARGUMENTS = re.compile(r"<.*>|\[.*\]", re.DOTALL)
# `const Row = memo(() => ...)` defines Row, but `const total = items.map(...)` defines no function.
_FUNCTION_MAKER = re.compile(r"\w+|React\.\w+|\w+\.(debounce|throttle|memoize)")


class Definition(NamedTuple):
    """A function or class. `name` is dotted, `lines` include decorators, and `line` has the name."""

    name: str
    lines: range
    line: int
    is_function: bool


def symbol_at(path: str, text: str, line: int) -> str | None:
    """The dotted name of the innermost named function, method or class around a line."""
    return found.name if (found := _innermost(path, text, line)) else None


def definition_at(path: str, text: str, line: int) -> range | None:
    """The line numbers of what `symbol_at` names."""
    return found.lines if (found := _innermost(path, text, line)) else None


def _innermost(path: str, text: str, line: int) -> Definition | None:
    return next((found for found in reversed(outline(path, text)) if line in found.lines), None)


@lru_cache(maxsize=64)
def outline(path: str, text: str) -> tuple[Definition, ...]:
    """Every named definition, in the order of the file. Empty for a language that has no table here."""
    language = language_of(path)
    if language not in _KINDS or len(text) > MAX_PARSED_CHARACTERS:
        return ()
    functions, types = (kinds.split() for kinds in _KINDS[language])
    definitions = []
    enclosing: list[tuple[int, str]] = []
    for node in parse(text, language).find_all(any=[{"kind": kind} for kind in functions + types]):
        name, whole = _named(node, language)
        if not name:
            continue
        place = node.range()
        while enclosing and enclosing[-1][0] <= place.start.index:
            enclosing.pop()
        dotted = f"{enclosing[-1][1]}.{name}" if enclosing else name
        enclosing.append((place.end.index, dotted))
        line = (_name_node(node, language) or node.field("declarator") or whole).range().start.line + 1
        is_function = node.kind() in functions and node.kind() != "class" and not _is_macro_class(node)
        definitions.append(Definition(dotted, _lines(whole), line, is_function))
    return tuple(definitions)


def _lines(node: SgNode) -> range:
    if (parent := node.parent()) and parent.kind() in _WRAPPERS:
        node = parent
    stop = lines_of(node).stop
    while (previous := node.prev()) and previous.kind() in _DECORATORS:
        node = previous
    return range(lines_of(node).start, stop)


def _named(node: SgNode, language: str) -> tuple[str, SgNode]:
    """A definition's name, empty if it has none, and the node that holds all of it."""
    if language in ("javascript", "typescript", "tsx"):
        return _script_name(node)
    if language == "go":
        return _go_name(node), node
    if language in ("c", "cpp"):
        return _c_name(node).replace("::", "."), node
    if language == "kotlin":
        name = _name_node(node, language)
        return name.text().strip("`") if name else "constructor", node
    if node.kind() == "impl_item":
        words = re.findall(r"\w+", _TYPE_ARGUMENTS.sub("", text_of(node, "type")))
        return words[-1] if words else "", node
    return text_of(node, "name").replace("::", "."), node


def _name_node(node: SgNode, language: str) -> SgNode | None:
    if language != "kotlin":
        return node.field("name")
    # Kotlin's grammar has no field for the name.
    return next((c for c in node.children() if c.kind() in ("simple_identifier", "type_identifier")), None)


def _go_name(node: SgNode) -> str:
    if node.kind() == "func_literal":
        values = node.parent()
        spec = values.parent() if values else None
        return text_of(spec, "name") if spec and spec.kind() == "var_spec" else ""
    receiver = re.findall(r"\w+", _TYPE_ARGUMENTS.sub("", text_of(node, "receiver")))
    return ".".join([*receiver[-1:], text_of(node, "name")])


def _is_macro_class(node: SgNode) -> bool:
    """Whether the node is a class like `class EXPORT Cart {...}`, which parses as a function called Cart."""
    result, declarator = node.field("type"), node.field("declarator")
    return bool(result and declarator and declarator.kind() == "identifier" and "specifier" in result.kind())


def _c_name(node: SgNode) -> str:
    if node.kind() == "preproc_function_def":
        return text_of(node, "name")
    if node.kind() != "function_definition":
        if not node.field("body"):
            return ""
        parent = node.parent()
        alias = text_of(parent, "declarator") if parent and parent.kind() == "type_definition" else ""
        return _TYPE_ARGUMENTS.sub("", text_of(node, "name")) or alias
    if _is_macro_class(node):
        return text_of(node, "declarator")
    declarator = node.field("declarator")
    function = declarator.find(kind="function_declarator") if declarator else None
    if not function:
        return ""
    name = "".join(text_of(function, "declarator").split())
    if name.isupper() and not node.field("type"):
        # A macro such as TEST(Cart, Total) is told from its neighbours by its arguments.
        return ".".join([name, *re.findall(r"\w+", text_of(function, "parameters"))])
    return name if "operator" in name else _TYPE_ARGUMENTS.sub("", name)


def _script_name(node: SgNode) -> tuple[str, SgNode]:
    whole = node
    name = text_of(node, "name")
    if node.kind() in _JS_VALUES.split() and (binder := _binder(node)):
        name, whole = text_of(binder, _BINDERS[binder.kind()]), binder
    holder = whole.parent()
    if name and holder and holder.kind() == "object" and (binder := _binder(holder)):
        name = f"{text_of(binder, _BINDERS[binder.kind()])}.{name}"
    parts = [part.strip("'\"") for part in name.split(".")]
    name = ".".join(part for part in parts if part not in ("module", "exports", "prototype", "this"))
    name = name or text_of(node, "name")
    # A destructuring pattern is no name.
    return ("" if name.startswith(("{", "[")) and whole is not node else "".join(name.split())), whole


def _binder(node: SgNode) -> SgNode | None:
    parent = node.parent()
    while parent:
        if parent.kind() == "arguments":
            parent = parent.parent()
            if not parent or not _FUNCTION_MAKER.fullmatch(text_of(parent, "function")):
                return None
        elif parent.kind() not in _TRANSPARENT:
            return parent if parent.kind() in _BINDERS else None
        parent = parent.parent()
    return None
