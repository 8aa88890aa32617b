"""Compiles each template once in a process, which otherwise takes half of a small review's time."""

import jinja2

_compile = jinja2.Environment.compile
_compiled = {}


def compile_once(environment, *source):
    """Stands in for `jinja2.Environment.compile`. All of reviewbot's environments have the same options."""
    if source not in _compiled:
        _compiled[source] = _compile(environment, *source)
    return _compiled[source]
