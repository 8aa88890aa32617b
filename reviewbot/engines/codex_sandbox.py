"""The permissions profile that confines codex's shell to one folder."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

PROFILE = "review"
REMEDY = "allow unprivileged user namespaces (in a container, bubblewrap must work), or use another engine"
# How bubblewrap and Seatbelt say that they could not start a command.
BROKEN = re.compile(r"\A\s*(bwrap|sandbox-exec): ")
_FAILED = re.compile(r"^\s*(bwrap|sandbox-exec): .*|^.*(landlock|seccomp).*", re.MULTILINE | re.IGNORECASE)


def failure_line(stderr: str) -> str | None:
    """The line in which the sandbox says that it does not work."""
    match = _FAILED.search(stderr)
    return match[0].strip() if match else None


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{toml(key)}={toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def overrides(settings: dict[str, object]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={toml(value)}")]


def profile(readable: Iterable[Path], *, write: bool = False) -> dict[str, object]:
    """The profile's settings. `-s read-only` would cancel them, and allow reading the whole disk."""
    access = dict.fromkeys((":minimal", *map(str, readable)), "read")
    access[":workspace_roots"] = "write" if write else "read"
    return {"default_permissions": PROFILE, f"permissions.{PROFILE}.filesystem": access}


def own_files(executable: Path) -> list[Path]:
    """Where codex is installed. It starts itself again inside the sandbox, and brings ripgrep along."""
    real = executable.resolve()
    package = real.parent.parent
    if real.name == "codex.js":
        places = (*package.parent.glob("codex*/vendor"), *package.glob("node_modules/@openai/codex*/vendor"))
        return sorted({place.resolve() for place in places})
    # A lone binary may lie among the user's other files.
    return [package if (package / "codex-package.json").exists() else real]


def hidden_binary(stderr: str) -> Path | None:
    """The real codex's path, from the sandbox's error. A version manager's shim hides it otherwise."""
    match = re.search(r"^bwrap: execvp (/.+): No such file", stderr, re.MULTILINE)
    return Path(match[1]) if match and Path(match[1]).is_file() else None


def without_skills(workdir: Path) -> dict[str, object]:
    """Settings that disable the folder's skills, which `$name` in a prompt would otherwise load."""
    found = [path for top in (".agents", ".codex") for path in (workdir / top).glob("skills/**/SKILL.md")]
    disabled = [{"path": str(path.resolve()), "enabled": False} for path in found]
    return {"skills.config": disabled} if disabled else {}
