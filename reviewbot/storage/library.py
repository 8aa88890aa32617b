"""The bundled `rules/` and `templates/`, with a project's own files on top."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    import jinja2

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the data inside the package; a checkout keeps it beside the package.
BUNDLED = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent


class Library:
    """Reads rules and templates by path, as in `rules/focus.yaml`. A project's file hides a bundled one."""

    def __init__(self, project: Mapping[str, str] | None = None) -> None:
        self.project = dict(project or {})
        self._parsed: dict[str, Any] = {}

    def names(self, folder: str) -> list[str]:
        """Every file below a folder."""
        bundled = (path for path in (BUNDLED / folder).rglob("*") if path.is_file())
        own = (name for name in self.project if name.startswith(f"{folder}/"))
        return sorted({*(path.relative_to(BUNDLED).as_posix() for path in bundled), *own})

    def text(self, name: str) -> str:
        return self.project[name] if name in self.project else (BUNDLED / name).read_text("utf-8")

    def origin(self, name: str) -> str:
        """The file's path for messages, which starts with `.harness/` if the file is the project's."""
        return f".harness/{name}" if name in self.project else name

    def documents(self, name: str) -> list[Any]:
        """The documents of a YAML file."""
        if name not in self._parsed:
            self._parsed[name] = parse_yaml(self.text(name), self.origin(name))
        documents: list[Any] = self._parsed[name]
        return documents

    def render(self, template: str, /, **values: object) -> str:
        """Render `templates/<template>` in Jinja's sandbox. `.html.j2` templates escape their values."""
        import jinja2

        try:
            return self._jinja.get_template(template).render(**values)
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            if not isinstance(error, jinja2.TemplateError) and not self.project:
                raise
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise ReviewbotError(
                f"cannot render {self.origin(f'templates/{template}')}{line}: {error}",
                hint="correct the file in .harness/templates, or delete it to use the built-in one",
            ) from None

    @cached_property
    def _jinja(self) -> "jinja2.Environment":
        import jinja2.sandbox

        from reviewbot.storage.compiled_templates import CompiledTemplates

        own = {name.removeprefix("templates/"): text for name, text in self.project.items()}
        loaders = [jinja2.DictLoader(own), jinja2.FileSystemLoader(BUNDLED / "templates")]
        return jinja2.sandbox.ImmutableSandboxedEnvironment(
            loader=jinja2.ChoiceLoader(loaders),
            bytecode_cache=CompiledTemplates(),
            undefined=jinja2.StrictUndefined,
            autoescape=jinja2.select_autoescape(["html.j2"]),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )


def parse_yaml(text: str, name: str) -> list[Any]:
    """The non-empty documents in `text`. `name` says where it came from, for the error."""
    import yaml

    try:
        return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document is not None]
    except (yaml.YAMLError, ValueError) as error:  # `ValueError` is for a date such as 2024-02-30.
        mark = getattr(error, "problem_mark", None)
        if mark and "".join(text.split("\n")[mark.line : mark.line + 1]).lstrip(" ").startswith("\t"):
            raise ReviewbotError(
                f"{name} is not valid YAML: line {mark.line + 1} is indented with a tab",
                hint="indent with spaces; YAML allows no tabs there",
            ) from None
        problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise ReviewbotError(f"{name} is not valid YAML: {problem}", hint="correct it there") from None
