"""Recognises what a tool commits in place of a file's content: a pointer to it, or its ciphertext."""

import re

LFS = "Git LFS"

_LFS_POINTER = re.compile(
    rb"\s*version https?://(?:git-lfs\.github\.com|hawser\.github\.com|git-media\.io)/\S+\s+"
    rb"(?:ext-\S+ \S+\s+)*oid sha256:(?P<oid>[0-9a-f]{64})\s+size \d+\s*\Z"
)
# A pointer must fill the file, so that no code can hide behind one.
_FORMS = {
    LFS: _LFS_POINTER,
    "git-annex": re.compile(rb"(?:/|(?:\.\./)*\.git/(?:modules/\S+/)?)annex/objects/\S+\s*\Z"),
    "git-fat": re.compile(rb"#\$# git-fat [0-9a-f]{40}[ \d]*\s*\Z"),
    "git-crypt": re.compile(rb"\0GITCRYPT\0"),
    "transcrypt or OpenSSL": re.compile(rb"U2FsdGVkX1[A-Za-z0-9+/=\r\n]+\Z"),
    "age": re.compile(rb"age-encryption\.org/v1\n-> |-----BEGIN AGE ENCRYPTED FILE-----"),
    "strongbox": re.compile(rb"# STRONGBOX ENCRYPTED RESOURCE"),
}


def tool_behind(data: bytes) -> str | None:
    """The tool that wrote these bytes in place of the content. None if they are the content."""
    return next((tool for tool, form in _FORMS.items() if form.match(data)), None)


def lfs_object(data: bytes) -> str | None:
    """The SHA-256 of the content that a Git LFS pointer names."""
    pointer = _LFS_POINTER.match(data)
    return pointer["oid"].decode() if pointer else None
