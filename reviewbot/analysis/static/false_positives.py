"""Drops ruff's diagnostics that are likely false, as in templates and notebooks, and marks doubtful ones."""

import re
from collections.abc import Iterator
from functools import cached_property

from reviewbot.analysis.paths import is_python
from reviewbot.analysis.static.ruff import SYNTAX_ERROR, Diagnostic
from reviewbot.analysis.syntax import MAX_PARSED_CHARACTERS, parse
from reviewbot.core.change import Codebase, SourceFile
from reviewbot.core.filetypes import is_test
from reviewbot.core.text import MASK

UNDEFINED_NAME = "F821"

_TEMPLATE = re.compile(
    r"\{%-? *[a-z]+\b|\{\{ *(cookiecutter|[a-z_.]+ *(\||\}\}))|<%|\$\{\w+\}|^\s*@\w+@", re.MULTILINE
)
# A template tag that lies wholly inside a string cannot cause a syntax error.
_STRING = re.compile(r"""(["'])(?:[^"'{}]|\{++[^"'{}]*+\}++)*+\1""")
_NOTEBOOK = re.compile(r"^# (%%|In\[|Databricks notebook source|COMMAND -|jupyter:)", re.MULTILINE)
_EXPECTS_ERROR = re.compile(r"\b((raises|assertRaises\w*|suppress)\(|except NameError\b)")
_DYNAMIC = re.compile(
    r"\b(globals|locals|vars)\(\)(\[|\.update|\.setdefault)|\bexec(file)?\(|global_enum|_convert_\("
)
# A host program defines these names.
_PROVIDED = """get_ipython get_config load_subconfig dbutils displayHTML snakemake reveal_type reveal_locals
__IPYTHON__ __compiled__ __pypy__ SPECPATH""".split()  # noqa: SIM905
# Python 2 or a notebook often defines these names.
_OFTEN_PROVIDED = """display spark sc unicode basestring long xrange unichr raw_input buffer profile
tags c""".split()  # noqa: SIM905
# A new file with this many undefined names is taken for a fragment that another file includes.
_FRAGMENT_NAMES = 5


class FalsePositiveFilter:
    """Judges diagnostics by their file, and by the builtins that the codebase adds."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    def reportable(
        self, file: SourceFile, new: list[Diagnostic], old: list[Diagnostic]
    ) -> Iterator[tuple[Diagnostic, bool]]:
        """The diagnostics worth reporting, each with whether it is in doubt."""
        parsed_before = not any(d.code == SYNTAX_ERROR for d in old)
        if errors := [d for d in new if d.code == SYNTAX_ERROR]:
            # The first error causes the rest.
            first = min(errors, key=lambda d: d.start)
            if parsed_before and not _is_template_or_notebook_syntax(file, first):
                sample = not file.old and is_test(file.path) and "test_" not in file.path.rpartition("/")[2]
                yield first, sample or MASK in file.new_lines[first.lines[0] - 1]
            return
        unknown_before = {d.text for d in old if d.code == UNDEFINED_NAME}
        unknown = {d.text for d in new if d.code == UNDEFINED_NAME}
        included = bool(unknown & unknown_before) or (not file.old and len(unknown) >= _FRAGMENT_NAMES)
        for diagnostic in new:
            if not parsed_before and diagnostic.lines[0] not in file.change.added:
                continue
            if (
                _is_caused_by_mask(file, diagnostic)
                or _is_provoked_by_test(file, diagnostic)
                or _is_harmless(file, diagnostic)
            ):
                continue
            if diagnostic.code != UNDEFINED_NAME:
                yield diagnostic, file.path.endswith(".pyi")
            elif diagnostic.text not in unknown_before and not self._is_provided(file, diagnostic.text):
                yield diagnostic, included or _may_run(file, diagnostic)

    def _is_provided(self, file: SourceFile, name: str) -> bool:
        if name in _PROVIDED or (name in _OFTEN_PROVIDED and _NOTEBOOK.search(file.new)):
            return True
        word = re.escape(name)
        setting = (
            rf"""builtins(__)?(\.{word}|(\.__dict__)?\[["']{word}["']\]) *=(?!=)"""
            rf"""|(setattr|patch\.object|setitem)\(\s*[\w.]*builtins[\w.]*,\s*["']{word}["'],"""
        )
        if name in ("_", "ngettext", "pgettext"):
            setting += r"|(gettext|trans\w*|lang\w*)(\(.*\))?\.install\("
        return any(re.search(setting, text) for text in self._builtins_editors)

    @cached_property
    def _builtins_editors(self) -> list[str]:
        """The files that might add to Python's builtins."""
        paths = self._codebase.files_with(["builtins", "__builtins__", "gettext"], is_python)
        return [self._codebase.text(path) or "" for path in paths]


def _is_template_or_notebook_syntax(file: SourceFile, error: Diagnostic) -> bool:
    """Whether the syntax error is at a template's tag or a notebook's magic command."""
    line = file.new_lines[error.lines[0] - 1]
    magic = _NOTEBOOK.search(file.new) and re.search(r"(^|=)\s*[%!?]", line)
    templated = _TEMPLATE.search(_STRING.sub("", line)) and (not file.old or _TEMPLATE.search(file.old))
    return bool(magic or templated)


def _is_caused_by_mask(file: SourceFile, diagnostic: Diagnostic) -> bool:
    """Whether masking caused the diagnostic: a placeholder can read as a name, repeat a key or hide `%s`."""
    start, end = diagnostic.start, diagnostic.start + len(diagnostic.text)
    if diagnostic.code.startswith("PLE12"):  # These mark the logging call's name, not its format string.
        end += 200
    return MASK in file.new[max(0, start - len(MASK) + 1) : end + len(MASK) - 1]


def _is_provoked_by_test(file: SourceFile, diagnostic: Diagnostic) -> bool:
    """Whether a test causes the error on purpose."""
    line = diagnostic.lines[0]
    context = "\n".join(file.new_lines[max(0, line - 2) : line])
    if diagnostic.code == UNDEFINED_NAME and not re.search(r"\b(NameError|(Base)?Exception)\b", context):
        return False
    # A bare `a < b` checks that the operator works or raises; only `==` suggests a forgotten `assert`.
    probe = diagnostic.code == "B015" and "==" not in diagnostic.text
    return is_test(file.path) and (probe or bool(_EXPECTS_ERROR.search(context)))


def _is_harmless(file: SourceFile, diagnostic: Diagnostic) -> bool:
    line = file.new_lines[diagnostic.lines[0] - 1]
    if diagnostic.code == "F811":  # Importing a name twice costs nothing.
        return not re.match(r"\s*(async def|def|class) ", line)
    if diagnostic.code == "T100":  # Importing a debugger does not start it.
        return "(" not in diagnostic.text
    # A type in `Annotated["User", lazy("app.types")]` is imported by the library that reads it.
    return "lazy(" in line and f'["{diagnostic.text}",' in line


def _may_run(file: SourceFile, diagnostic: Diagnostic) -> bool:
    """Whether the code may run although ruff sees no binding for the name."""
    if file.path.endswith(".pyi") or len(file.new) > MAX_PARSED_CHARACTERS:
        return True
    if _DYNAMIC.search(file.new) or _NOTEBOOK.search(file.new):
        return True
    if diagnostic.text in _OFTEN_PROVIDED and not re.search(rf"\b{diagnostic.text}\b", file.old):
        return True
    node, kinds = parse(file.new, "python"), []
    while inner := [
        c for c in node.children() if c.range().start.index <= diagnostic.start < c.range().end.index
    ]:
        in_branch = node.kind() == "if_statement" and inner[0].kind() == "block"
        if in_branch and re.match(r"if [\w.]*TYPE_CHECKING", node.text()):
            return True
        node = inner[0]
        kinds.append(node.kind())
    is_bare_name = kinds[-2:] == ["expression_statement", "identifier"]
    if is_test(file.path) and ("lambda" in kinds or "type" in kinds or is_bare_name):
        return True  # These are the usual ways in which a test provokes an exception.
    # An annotation is evaluated only when it is not quoted or deferred.
    quoted = "string_content" in kinds
    return quoted or ("type" in kinds and bool(re.search(r"from __future__ import .*annotations", file.new)))
