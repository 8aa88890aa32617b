"""Findings for the secrets that a change adds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from reviewbot.core.change import FileChange
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.filetypes import is_illustration, is_secret_file
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import digest
from reviewbot.core.text import split_lines
from reviewbot.masking.envfiles import holds_credential
from reviewbot.masking.masker import Masker
from reviewbot.masking.secret import GUESS, Secret, SecretCertainty
from reviewbot.masking.shapes import shape_of
from reviewbot.masking.vendors import PRIVATE_KEY
from reviewbot.storage.library import Library

_TEXTS = "templates/findings/secrets.yaml"
# A description gives a value's length only as one of these lower bounds.
_LENGTHS = (0, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Leak:
    path: str
    line: int | None
    # `file` for a whole file of credentials.
    kind: str
    severity: Severity
    # This depends on the value, so that dismissing a made-up secret does not excuse a real one in its place.
    fingerprint: str
    commit: str | None = None
    # A weak guess blocks only if the comparator confirms it.
    is_weak: bool = False
    # `shape` is the key of the text that describes a guessed value to the comparator. `length` is rough.
    shape: str = ""
    length: int = 0
    # The line as git counts it, where `line` counts a notebook's cells or lines that end in CR.
    file_line: int | None = None

    def in_commit(self, commit: str) -> "Leak":
        return replace(self, commit=commit)

    @property
    def place(self) -> str:
        return (
            self.path
            + (f":{self.file_line or self.line}" if self.line else "")
            + (f" ({self.commit[:12]})" if self.commit else "")
        )


def leaks(file: FileChange, old: str, new: str, masker: Masker) -> list[Leak]:
    """What the change adds to one file, given its unmasked texts. The masker learns both sides."""
    if masker.withholds(file.old_path):
        masker.learn_file(old, file.old_path)
    before = {secret.value for secret in masker.find(old, file.old_path)}
    if masker.withholds(file.path):
        masker.learn_file(new, file.path)
    if is_secret_file(file.path):
        return _file_leak(file, old, new, masker)
    found, is_example, was_example = [], is_illustration(file.path), is_illustration(file.old_path)
    for line, secret in _by_line(masker.find(new, file.path), new):
        severity = _severity(secret, is_example)
        # A secret that was tolerated in an example is reported once the file is renamed to real code.
        promoted = not is_example and severity is not _severity(secret, was_example)
        if severity and (promoted or secret.value not in before):
            found.append(_leak(secret, file.path, None if file.binary else line, severity))
    return found


def _by_line(secrets: list[Secret], text: str) -> Iterator[tuple[int, Secret]]:
    line, position = 1, 0
    for secret in secrets:
        line, position = line + text.count("\n", position, secret.start), secret.start
        yield line, secret


def _leak(secret: Secret, path: str, line: int | None, severity: Severity) -> Leak:
    leak = Leak(path, line, secret.kind, severity, digest(secret.value)[:16])
    if secret.kind != GUESS:
        return leak
    shape = "passphrase" if " " in secret.value else shape_of(secret.value)
    length = max(step for step in _LENGTHS if step <= len(secret.value))
    return replace(leak, is_weak=secret.certainty is SecretCertainty.WEAK, shape=shape, length=length)


def _severity(secret: Secret, is_example: bool) -> Severity | None:
    """The secret's severity, or None to ignore it. In tests and examples only certain secrets count."""
    if secret.certainty is SecretCertainty.CERTAIN:
        return Severity.MINOR if is_example and secret.kind == PRIVATE_KEY else Severity.CRITICAL
    return None if is_example or secret.certainty is SecretCertainty.DOUBTFUL else Severity.MAJOR


def _file_leak(file: FileChange, old: str, new: str, masker: Masker) -> list[Leak]:
    promoted = is_illustration(file.old_path) and not is_illustration(file.path)
    before = set(split_lines(old)) if is_secret_file(file.old_path) and not promoted else set()
    added = {n: line for n, line in enumerate(split_lines(new), 1) if line.strip() and line not in before}
    if not added:
        return []
    secrets = [
        (number, secret.certainty)
        for number, secret in _by_line(masker.find(new, file.path), new)
        if number in added and secret.certainty >= SecretCertainty.STRONG
    ]
    exposed = [n for n, line in added.items() if holds_credential(line)] + [n for n, _ in secrets]
    has_token = any(certainty is SecretCertainty.CERTAIN for _, certainty in secrets)
    real = has_token or (exposed and not is_illustration(file.path))
    line = None if file.binary else min(exposed or added)
    fingerprint = digest(file.path, list(added.values()))[:16]
    return [Leak(file.path, line, "file", Severity.MAJOR if real else Severity.MINOR, fingerprint)]


def findings(found: Iterable[Leak], library: Library, language: str) -> list[Finding]:
    """One finding for each value, however often it was added."""
    by_value: dict[str, list[Leak]] = {}
    for leak in found:
        by_value.setdefault(leak.fingerprint, []).append(leak)
    return [_finding(same, library, language) for same in by_value.values()]


def _finding(same: list[Leak], library: Library, language: str) -> Finding:
    leak = min(same, key=lambda leak: (leak.severity.rank, leak.is_weak))
    places = ", ".join(dict.fromkeys(other.place for other in same[:10]))
    words = _words(library, language, "file" if leak.kind == "file" else "value")
    if leak.shape:
        shapes = _words(library, language, "shapes")
        words = words | {
            "why": f"{shapes[leak.shape]} {shapes['length']}".replace("{length}", str(leak.length))
        }
    return Finding(
        **{key: text.replace("{kind}", leak.kind).replace("{places}", places) for key, text in words.items()},
        severity=leak.severity,
        criterion="auth_bypass" if leak.severity is Severity.CRITICAL else None,
        category="security",
        file=leak.path,
        lines=str(leak.line) if leak.line else None,
        rule=f"secret:{leak.kind}",
        certain=not leak.is_weak,
        tentative=leak.is_weak,
        anchored=True,
        fingerprint=leak.fingerprint,
    )


def _words(library: Library, language: str, kind: str) -> dict[str, str]:
    """The wording of a finding: the project's texts, with bundled ones for any that are missing or broken."""
    bundled = (Library() if _TEXTS in library.project else library).documents(_TEXTS)[0]
    words: dict[str, str] = bundled.get(language, bundled["en"])[kind]
    try:
        catalogue = library.documents(_TEXTS)[0]
        own = (catalogue.get(language) or catalogue["en"])[kind]
        return {key: str(own.get(key) or text) for key, text in words.items()}
    except (LookupError, AttributeError, TypeError, ReviewbotError):
        return words
