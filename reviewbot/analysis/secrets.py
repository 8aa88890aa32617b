"""Findings for the secrets that a change adds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from reviewbot.core.change import FileChange
from reviewbot.core.filetypes import is_illustration, is_secret_file
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import digest
from reviewbot.core.text import split_lines
from reviewbot.masking.assignments import is_placeholder
from reviewbot.masking.masker import Masker
from reviewbot.storage.library import Library

_SETTING = re.compile(r"""\s*(?:export\s+)?([\w.-]+)\s*=\s*["']?([^"'\s]*)""")
_CREDENTIAL_NAME = re.compile(r"(?i)pass|pwd|secret|token|key|credential|auth|dsn")


@dataclass(frozen=True)
class Leak:
    path: str
    line: int | None
    # `file` for a whole file of credentials.
    kind: str
    severity: Severity
    # Rests on the value, so that dismissing a made-up secret does not excuse the real one that replaces it.
    fingerprint: str
    commit: str | None = None

    def in_commit(self, commit: str) -> "Leak":
        return replace(self, commit=commit)

    @property
    def place(self) -> str:
        return (
            self.path
            + (f":{self.line}" if self.line else "")
            + (f" ({self.commit[:12]})" if self.commit else "")
        )


def leaks(file: FileChange, old: str, new: str, masker: Masker) -> list[Leak]:
    """What the change adds to one file, given its unmasked texts. The masker learns both sides."""
    if is_secret_file(file.old_path):
        masker.learn_file(old, file.old_path)
    masker.find(old, file.old_path)
    if is_secret_file(file.path):
        masker.learn_file(new, file.path)
        return _file_leak(file, old, new, masker)
    found = []
    for secret in masker.find(new, file.path):
        # A test's or an example's password is made up. A vendor's token is real wherever it stands.
        made_up = is_illustration(file.path)
        if secret.evident and secret.value not in old and (secret.branded or not made_up):
            test_key = made_up and secret.kind == "private-key"
            severity = Severity.MINOR if test_key else Severity.CRITICAL if secret.branded else Severity.MAJOR
            line = None if file.binary else secret.line
            found.append(Leak(file.path, line, secret.kind, severity, digest(secret.value)[:16]))
    return found


def _file_leak(file: FileChange, old: str, new: str, masker: Masker) -> list[Leak]:
    before = set(split_lines(old)) if is_secret_file(file.old_path) else set()
    added = {n: line for n, line in enumerate(split_lines(new), 1) if line.strip() and line not in before}
    if not added:
        return []
    secrets = [secret for secret in masker.find(new, file.path) if secret.evident and secret.line in added]
    exposed = [n for n, line in added.items() if _may_be_credential(line)] + [s.line for s in secrets]
    real = any(secret.branded for secret in secrets) or (exposed and not is_illustration(file.path))
    line = None if file.binary else min(exposed or added)
    fingerprint = digest(file.path, list(added.values()))[:16]
    return [Leak(file.path, line, "file", Severity.MAJOR if real else Severity.MINOR, fingerprint)]


def _may_be_credential(line: str) -> bool:
    if setting := _SETTING.match(line):
        name, value = setting.groups()
        return bool(_CREDENTIAL_NAME.search(name)) and not value.startswith("$") and not is_placeholder(value)
    return not line.lstrip().startswith("#")


def findings(found: Iterable[Leak], library: Library, language: str) -> list[Finding]:
    """One finding for each value, however often it was added."""
    by_value: dict[str, list[Leak]] = {}
    for leak in found:
        by_value.setdefault(leak.fingerprint, []).append(leak)
    return [_finding(same, library, language) for same in by_value.values()]


def _finding(same: list[Leak], library: Library, language: str) -> Finding:
    leak = min(same, key=lambda leak: leak.severity.rank)
    places = ", ".join(dict.fromkeys(it.place for it in same[:10]))
    catalogue = library.documents("templates/findings/secrets.yaml")[0]
    words = catalogue.get(language, catalogue["en"])["file" if leak.kind == "file" else "value"]
    return Finding(
        **{key: text.replace("{kind}", leak.kind).replace("{places}", places) for key, text in words.items()},
        severity=leak.severity,
        criterion="auth_bypass" if leak.severity is Severity.CRITICAL else None,
        category="security",
        file=leak.path,
        lines=str(leak.line) if leak.line else None,
        rule=f"secret:{leak.kind}",
        certain=True,
        anchored=True,
        fingerprint=leak.fingerprint,
    )
