"""`reviewbot init --skills`: thin skills, with which claude and codex call reviewbot."""

from collections.abc import Iterator
from pathlib import Path

from reviewbot.storage.files import inside, write_atomic
from reviewbot.storage.library import Library

# claude reads the first folder, and codex the second.
FOLDERS = (".claude/skills", ".agents/skills")
MARK = "<!-- Written by `reviewbot init --skills`. Delete this line to keep your own edits. -->"


def install_skills(root: Path) -> Iterator[str]:
    """Yields a line for each file. The skills are reviewbot's built-in ones, never a repository's."""
    library = Library()
    for name in library.names("templates/skills"):
        text = f"{library.text(name)}\n{MARK}\n".encode()
        for folder in FOLDERS:
            path = inside(root, place := f"{folder}/reviewbot-{Path(name).stem}/SKILL.md")
            now = path.read_bytes() if path.exists() else None
            if now is not None and (now == text or MARK.encode() not in now):
                yield f"Kept {place}."
            else:
                write_atomic(path, text)
                yield f"Wrote {place}."
