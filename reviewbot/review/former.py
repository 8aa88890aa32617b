"""Keeps the fingerprints that 0.1.0 gave to secret files that are not UTF-8, which it read differently."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from reviewbot.analysis.secrets import Leak
from reviewbot.core.change import FileChange
from reviewbot.core.filetypes import is_secret_file
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.text import split_lines
from reviewbot.git.objects import Blobs


def as_known(leaks: Iterable[Leak], file: FileChange, blobs: Blobs, known: Sequence[Finding]) -> list[Leak]:
    """One file's leaks, under the fingerprint by which they were dismissed or posted."""
    prints = {it.fingerprint for it in known if it.rule == "secret:file" and it.file == file.path}
    return [
        replace(leak, fingerprint=former)
        if prints and leak.fingerprint not in prints and (former := _fingerprint(file, blobs)) in prints
        else leak
        for leak in leaks
    ]


def _fingerprint(file: FileChange, blobs: Blobs) -> str:
    before = set(_lines(blobs.content(file.old_mode, file.old_blob))) if is_secret_file(file.old_path) else ()
    now = _lines(blobs.content(file.new_mode, file.new_blob))
    return digest(file.path, [line for line in now if line.strip() and line not in before])[:16]


def _lines(data: bytes) -> list[str]:
    """Stored fingerprints rest on exactly this reading, so it must not follow `core.text.decode`."""
    if data.count(0) * 3 > len(data) and not data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        data = data.replace(b"\0", b"")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        import chardet

        start = max(0, error.start - 200) & ~3
        guess = chardet.detect(data[start:], encoding_era=chardet.EncodingEra.MODERN_WEB)
        text = data.decode(guess["encoding"] or "utf-8", "replace")
    return split_lines(text.replace("\r\n", "\n"))
