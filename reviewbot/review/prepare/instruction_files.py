"""How coding agents and review tools write their instruction files: front matter, path scopes and imports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from reviewbot.analysis.patterns import EVERYTHING
from reviewbot.core.errors import ReviewbotError
from reviewbot.storage.library import parse_yaml

FrontMatter = Mapping[str, list[str]]

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\w+[ \t]*:|#|---|\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_SCOPE_KEY = re.compile(r"(?m)^(paths|globs|alwaysApply|applyTo|excludeAgent)[ \t]*:(.*(?:\n(?![\w]).*)*)")
_NOT_PROSE = re.compile(
    r"""(?msx) ^[ \t>]* (?:[-*+][ ]|\d+\.[ ])? (?P<fence>`{3,}(?=[^`\n]*$)|~{3,})
    .*? (?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)
    | (?<!`)(?P<ticks>`+)(?!`) (?:(?!\n\n).)+? (?<!`)(?P=ticks)(?!`) | <!--.*?-->"""
)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s#])+)")


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The keys that set a file's scope, and the text after the front matter."""
    block = _FRONT_MATTER.match(text)
    # Without any key, the dashes are rules around ordinary text.
    if not block or (block[1].strip() and not re.search(r"(?m)^\w+[ \t]*:", block[1])):
        return {}, text
    return {key: _values(value) for key, value in _SCOPE_KEY.findall(block[1])}, text[block.end() :]


def _values(written: str) -> list[str]:
    """One key's values. Cursor writes `globs: *.ts,*.tsx`, which is not YAML, so each key is read alone."""
    with suppress(ReviewbotError):
        value = parse_yaml(f"key: {written}", "front matter")[0]["key"]
        items = value if isinstance(value, list) else [] if value is None else [value]
        if all(isinstance(item, str | int) for item in items):
            return [str(item) for item in items if item != ""]
    written = re.sub(r"(?s)^\[(.*)\]$", r"\1", re.sub(r"(?m)\s#.*", "", written).strip())
    return [line.strip().removeprefix("- ") for line in written.split("\n") if line.strip()]


def scope_of(path: str, front: FrontMatter) -> Sequence[str]:
    """The globs, as written, of a file in a folder of rules. None are returned if it is never applied."""
    if path.endswith(".mdc"):
        is_always = [value.lower() for value in front.get("alwaysApply", [])] == ["true"]
        return EVERYTHING if is_always else front.get("globs", ())
    if ".github/instructions/" in path:
        is_excluded = any("code-review" in value for value in front.get("excludeAgent", []))
        return () if is_excluded else front.get("applyTo", ())
    return front.get("paths") or EVERYTHING


def imports_in(text: str) -> Iterator[str]:
    """Each `@path` outside code and comments. It may also be a person or a package."""
    for written in _IMPORT.findall(_NOT_PROSE.sub(" ", text) if "@" in text else ""):
        yield written.replace("\\ ", " ").rstrip(".,;:!?)*")
