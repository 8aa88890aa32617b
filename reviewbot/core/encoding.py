"""Chooses the encoding of bytes. An encoding that would hide ASCII, and so code, is not believed."""

import codecs
import re
from contextlib import suppress

# The mark of UTF-32 comes first, because it begins with that of UTF-16.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_FOREIGN_WORD = re.compile(rb"[@-\x7f]{0,20}+[\x80-\xff][0-9@-\xff]*")
_ASCII_RUN = re.compile(rb"[ -~]{6,}|[ -~]{1,5}\r?\n\Z")
# UTF-16 reads ASCII as a random mix of ideographs and symbols, which none of these can hold.
_EAST_ASIAN = ("gb2312", "cp932", "big5", "euc_kr")
_PYTHON_DECLARATION = re.compile(rb"(?:[^\r\n]*(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")


def to_text(data: bytes) -> str:
    """The characters that the bytes stand for, without a byte order mark."""
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    mark = _wide_mark(data)
    if mark and not _is_wide_throughout(data[len(mark) :], _WIDE_MARKS[mark]):
        # Read byte by byte, both the wide part and the rest show all of their ASCII.
        return data[len(mark) :].replace(b"\0", b"").decode(errors="replace")
    return data[len(mark) :].decode(guess_encoding(data), "replace")


def guess_encoding(data: bytes) -> str:
    """For bytes that are not UTF-8. It takes a mark to get UTF-16, which reads ASCII as ideographs."""
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if mark := _wide_mark(data):
        return _WIDE_MARKS[mark]
    import chardet  # Slow to load, and few files need it.

    # Given the code around these words too, chardet calls nearly every file English.
    words = b" " + b" ".join(_FOREIGN_WORD.findall(data))
    guess = chardet.detect(words, encoding_era=chardet.EncodingEra.MODERN_WEB)
    return guess["encoding"] if guess["encoding"] and guess["confidence"] >= 0.01 else "cp1252"


def misleading_declaration(data: bytes) -> str | None:
    """The encoding that Python source declares, if Python then reads other code than `to_text` does."""
    if not (declaration := _PYTHON_DECLARATION.match(data)):
        return None
    name = declaration[1].decode()
    try:
        declared = data.decode(name)
    except (LookupError, ValueError):
        return None  # Python refuses to run such a file.
    return name if declared.encode("ascii", "ignore") != to_text(data).encode("ascii", "ignore") else None


def _wide_mark(data: bytes) -> bytes:
    return next((mark for mark in _WIDE_MARKS if data.startswith(mark) and b"\0" in data), b"")


def _is_wide_throughout(body: bytes, encoding: str) -> bool:
    try:
        body.decode(encoding)
    except UnicodeDecodeError:
        return False
    runs = (body[(run.start() + 1) & ~1 : run.end() & ~1] for run in _ASCII_RUN.finditer(body))
    return all(_is_east_asian(run.decode(encoding, "replace")) for run in runs)


def _is_east_asian(text: str) -> bool:
    return any(text.encode(encoding, "ignore").decode(encoding) == text for encoding in _EAST_ASIAN)
