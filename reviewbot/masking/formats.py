"""How a kind of file writes its values."""

import re
from enum import Enum, auto
from posixpath import basename, splitext

from reviewbot.masking.patterns import any_of


class Format(Enum):
    # A value is in quotes, and a bare word is a variable.
    PROGRAM = auto()
    # A bare value runs to the end of its line.
    CONFIGURATION = auto()
    # A bare value ends at a space. Text that comes from no file is read in this way too.
    SHELL = auto()
    PROSE = auto()


_ENDINGS = {
    Format.CONFIGURATION: ".yml .yaml .ini .cfg .conf .cnf .properties .env .config .service .nmconnection",
    Format.SHELL: ".sh .bash .zsh .bat .cmd .mk .http",
    Format.PROSE: ".md .mdx .txt .rst .adoc .log .out .patch .diff",
}
_BY_ENDING = {ending: form for form, endings in _ENDINGS.items() for ending in endings.split()}
_TEMPLATE_ENDINGS = re.compile(r"(\.(j2|tpl|tmpl|erb|template|example|sample|dist|in))+$")
_PROGRAM_NAMES = ("jenkinsfile", "gemfile", "rakefile", "vagrantfile", "fastfile")
_INTERPRETER = re.compile(r"#!.{0,40}(python|node|ruby|perl|php)")
_TRANSLATIONS = any_of(
    r"(^|/)(locales?|intl|i18n|l10n|langs?|languages?|translations?|localization)/",  # locales/de.json
    r"(^|/)(values-[\w-]+/|\w+\.lproj/|messages(_\w+)?\.properties$)",  # values-de/strings.xml
    r"(^|/)(?-i:[a-z]{2}[_-][A-Z]{2})\.(json|ya?ml)$",  # de-DE.json
    r"\.(pot?|resx|arb|xlf|xliff|ftl|strings)$",  # de.po
    flags=re.IGNORECASE,
)


def format_of(path: str, text: str = "") -> Format:
    name = _TEMPLATE_ENDINGS.sub("", basename(path).lower())
    ending = splitext(f"x{name}" if name == ".env" else name)[1]
    if name in _PROGRAM_NAMES or (path and _INTERPRETER.match(text)):
        return Format.PROGRAM
    return Format.SHELL if not ending or "dockerfile" in name else _BY_ENDING.get(ending, Format.PROGRAM)


def runs_backticks(path: str) -> bool:
    """Whether backticks in this kind of file enclose a command, and not a string."""
    return path.endswith((".sh", ".bash", ".zsh", ".mk", ".rb", ".pl", "Makefile", "Dockerfile"))


def is_translation(path: str) -> bool:
    """Whether the file holds translated labels, where the value of `password` is only a label."""
    return bool(_TRANSLATIONS.search(path))
