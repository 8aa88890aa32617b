"""Reads lefthook's configuration, and adds to its local file without changing the rest of it."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

# lefthook reads the first of these that exists, and no other.
_ENDINGS = ("yml", "yaml", "json", "jsonc", "toml")
_MAIN = [f"{start}lefthook.{ending}" for ending in _ENDINGS for start in ("", ".", ".config/")]
LOCAL = [name.replace("lefthook.", "lefthook-local.") for name in _MAIN]
_NOT_JSON = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)

Document = dict[str, Any]


def local_file(root: Path) -> str | None:
    return next((name for name in LOCAL if (root / name).exists()), None)


def main_file(root: Path) -> str | None:
    names = filter(None, [os.environ.get("LEFTHOOK_CONFIG"), *_MAIN])
    return next((name for name in names if (root / name).exists()), None)


def documents(root: Path, common_dir: Path) -> Iterator[tuple[Path, Document]]:
    """Each file that lefthook would read in this worktree. A later one overrides an earlier one."""
    seen: set[Path] = set()

    def follow(path: Path) -> Iterator[tuple[Path, Document]]:
        if path in seen:
            return
        seen.add(path)
        yield path, (document := _read(path))
        for pattern in _listed(document.get("extends")):
            for name in sorted(glob.glob(str(pattern), root_dir=root, include_hidden=True)):  # noqa: PTH207
                yield from follow(root / name)
        for remote in _listed(document.get("remotes")):
            names = _listed(remote.get("configs")) if isinstance(remote, dict) else []
            for clone in sorted(common_dir.glob("info/lefthook-remotes/*")):
                for name in names or ["lefthook.yml"]:
                    yield from follow(clone / str(name))

    for name in filter(None, (main_file(root), local_file(root))):
        yield from follow(root / name)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _read(path: Path) -> Document:
    """Parses a configuration file. The result is empty if the file is missing or damaged."""
    try:
        text = path.read_text()
        if path.suffix in (".json", ".jsonc"):
            # With its comments and tabs gone, this is YAML, which allows trailing commas too.
            text = _NOT_JSON.sub(lambda match: match[1] or "", text).replace("\t", " ")
        document = tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text)
    except (OSError, ValueError, yaml.YAMLError):
        return {}
    return document if isinstance(document, dict) else {}


def extension(text: str, path: str) -> tuple[int, str] | None:
    """The offset and text to insert so that this YAML also extends `path`. None if that is impossible."""
    try:
        position, addition = _insertion(yaml.compose(text), json.dumps(path))
        before = yaml.safe_load(text) or {}
        after = yaml.safe_load(text[:position] + addition + text[position:])
    except yaml.YAMLError:
        return None
    if isinstance(before, dict) and after == before | {"extends": [path, *_listed(before.get("extends"))]}:
        return position, addition
    return None


def _insertion(top: yaml.Node | None, item: str) -> tuple[int, str]:
    if not isinstance(top, yaml.MappingNode):
        return (top.start_mark.index if top else 0), f"extends: [{item}]\n"
    node = next((value for key, value in top.value if key.value == "extends"), top)
    start, indent = node.start_mark.index, " " * node.start_mark.column
    if getattr(node, "flow_style", False):
        return start + 1, f'"extends": [{item}], ' if node is top else f"{item}, "
    return start, f"extends: [{item}]\n{indent}" if node is top else f"- {item}\n{indent}"
