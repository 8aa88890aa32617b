"""`reviewbot init`: writes the settings, the backlog's merge driver, and what else was asked for."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from reviewbot.config.checkout import checkout_config
from reviewbot.config.trusted import SETTINGS
from reviewbot.config.write import update_settings
from reviewbot.core.invocation import SELF
from reviewbot.council import yaml_import
from reviewbot.git.repo import Repo
from reviewbot.github import actions
from reviewbot.runner.sync import chosen_engines
from reviewbot.storage.files import add_lines, inside, write_atomic
from reviewbot.storage.library import Library
from reviewbot.storage.places import user_settings

_STARTER = {"block_on": "major", "ignore": [], "deep_focus": {"max_categories": 3, "force": []}}
_DRIVER = "reviewbot-backlog"
_ATTRIBUTES = (f"review-backlog/*.json merge={_DRIVER}", "review-backlog/backlog.md merge=union")
# claude reads the first folder, and codex the second.
_SKILL_FOLDERS = (".claude/skills", ".agents/skills")
_SKILL_MARK = "<!-- Written by `reviewbot init --skills`. Delete this line to keep your own edits. -->"


def set_up(repo: Repo, engines: Sequence[str], language: str | None, *, github: bool) -> Iterator[str]:
    """Yields a line for the user after each step."""
    project: dict[str, object] = {"language": language} if language else {}
    config = checkout_config(repo, project | {"engine": list(engines)} if engines else project)
    chosen_engines(config)  # A mistyped engine is refused before anything is written.
    hosted = actions.engine_for(config, engines) if github else None
    path = inside(repo.root, SETTINGS)
    if "council" not in config.settings.model_fields_set and (imported := yaml_import.read(repo.root)):
        project["council"] = imported.settings
        yield from [f"Imported {imported.name}.", *imported.notes]
    changed = update_settings(path, project if path.exists() else _STARTER | project)
    yield f"{'Wrote' if changed else 'Kept'} {SETTINGS}."
    if hosted:
        yield from actions.set_up(repo, config, hosted)
    elif engines:
        update_settings(user_settings(), {"engine": list(engines)})
        yield f"Your engines are {', '.join(engines)}, in {user_settings()}."
    add_lines(inside(repo.root, ".harness/.gitattributes"), _ATTRIBUTES)
    repo.run("config", "--local", f"merge.{_DRIVER}.name", "reviewbot's backlog, joined by identity")
    repo.run("config", "--local", f"merge.{_DRIVER}.driver", f"{shlex.join(SELF)} backlog merge %O %A %B")
    yield "git now merges the backlog by identity (.harness/.gitattributes)."


def install_skills(root: Path) -> Iterator[str]:
    """Writes the built-in skills with which claude and codex call reviewbot. Yields a line for each file."""
    library = Library()
    for name in library.names("templates/skills"):
        text = f"{library.text(name)}\n{_SKILL_MARK}\n".encode()
        for folder in _SKILL_FOLDERS:
            path = inside(root, place := f"{folder}/reviewbot-{Path(name).stem}/SKILL.md")
            now = path.read_bytes() if path.exists() else None
            if now is not None and (now == text or _SKILL_MARK.encode() not in now):
                yield f"Kept {place}."
            else:
                write_atomic(path, text)
                yield f"Wrote {place}."
