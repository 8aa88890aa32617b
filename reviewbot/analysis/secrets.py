"""Findings for the secrets that a change adds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from reviewbot.core.change import FileChange
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.filetypes import is_illustration, is_secret_file
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import digest
from reviewbot.core.text import split_lines
from reviewbot.masking.assignments import is_placeholder
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Secret
from reviewbot.storage.library import Library

_TEXTS = "templates/findings/secrets.yaml"
_SETTING = re.compile(r"""\s*(?:export\s+)?([\w.-]+)\s*=\s*(["']?([^"'\s]*))""")
_CREDENTIAL = r"(?i)(pass(word|wd|phrase)?|pwd|secret|token|key|credential|auth|dsn)"
# A number or duration, a host, file or e-mail address, or a URL that carries no login or token.
_ORDINARY = re.compile(r"\d{1,10}[a-z]{0,2}|[\w./~@-]+\.[a-z]{2,8}|\w+://[^@?/]*(/[^@?/]{0,19})*")
# The end of a name such as PASSWORD_MIN_LENGTH, which is about a password and does not hold one.
_ABOUT = re.compile(
    r"(?i)(ttl|timeout|expiry|_age|days|hours|minutes|seconds|length|_len|size|rounds|attempts"
    r"|file|path|_dir|url|uri|host|_port)$"
)
_PLAIN_WORDS = re.compile(r"(([A-Z]?[a-z]{1,15}|[A-Z]{1,15})\d{0,3}([_,-]|$))++")
# A switch, or a variable. Single quotes keep a `$` literal.
_NO_VALUE = re.compile(r"""(?i)["']?((true|false|none|null|enabled|disabled)$|\$[{(])|"?\$[a-z_]""")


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
    if is_secret_file(file.old_path):
        masker.learn_file(old, file.old_path)
    masker.find(old, file.old_path)
    if is_secret_file(file.path):
        masker.learn_file(new, file.path)
        return _file_leak(file, old, new, masker)
    found = []
    for secret in masker.find(new, file.path):
        severity = _severity(secret, file.path)
        # A rename can put to use what an example was allowed to hold.
        promoted = not is_illustration(file.path) and severity is not _severity(secret, file.old_path)
        if severity and (promoted or secret.value not in old):
            line = None if file.binary else secret.line
            found.append(Leak(file.path, line, secret.kind, severity, digest(secret.value)[:16]))
    return found


def _severity(secret: Secret, path: str) -> Severity | None:
    """A test's or an example's password is made up. A vendor's token is real wherever it stands."""
    made_up = is_illustration(path)
    if not secret.evident or (made_up and not secret.branded):
        return None
    if made_up and secret.kind == "private-key":
        return Severity.MINOR
    return Severity.CRITICAL if secret.branded else Severity.MAJOR


def _file_leak(file: FileChange, old: str, new: str, masker: Masker) -> list[Leak]:
    promoted = is_illustration(file.old_path) and not is_illustration(file.path)
    before = set(split_lines(old)) if is_secret_file(file.old_path) and not promoted else set()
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
    if not (setting := _SETTING.match(line)):
        return not line.lstrip().startswith("#")
    name, written, value = setting.groups()
    if not re.search(_CREDENTIAL, name) or _NO_VALUE.match(written) or is_placeholder(value):
        return False
    if re.search(rf"{_CREDENTIAL}_?(\d*|prod|production|staging|dev)$", name):
        return True
    if re.search(r"(?i)pass|pwd|secret", name):  # People do choose words and numbers as passwords.
        return not (_ABOUT.search(name) and _ORDINARY.fullmatch(value))
    # Of TOKEN_TTL or API_KEY_LIVE, only the value tells.
    return not (_PLAIN_WORDS.fullmatch(value) or _ORDINARY.fullmatch(value))


def findings(found: Iterable[Leak], library: Library, language: str) -> list[Finding]:
    """One finding for each value, however often it was added."""
    by_value: dict[str, list[Leak]] = {}
    for leak in found:
        by_value.setdefault(leak.fingerprint, []).append(leak)
    return [_finding(same, library, language) for same in by_value.values()]


def _finding(same: list[Leak], library: Library, language: str) -> Finding:
    leak = min(same, key=lambda leak: leak.severity.rank)
    places = ", ".join(dict.fromkeys(it.place for it in same[:10]))
    words = _words(library, language, "file" if leak.kind == "file" else "value")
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


def _words(library: Library, language: str, kind: str) -> dict[str, str]:
    """A project's texts over the bundled ones. What its file lacks must not keep a secret unreported."""
    bundled = (Library() if _TEXTS in library.project else library).documents(_TEXTS)[0]
    words: dict[str, str] = bundled.get(language, bundled["en"])[kind]
    try:
        catalogue = library.documents(_TEXTS)[0]
        own = (catalogue.get(language) or catalogue["en"])[kind]
        return {key: str(own.get(key) or text) for key, text in words.items()}
    except (LookupError, AttributeError, TypeError, ReviewbotError):
        return words
