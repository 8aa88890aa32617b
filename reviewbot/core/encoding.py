"""Bytes to characters. chardet names the encoding, and a reading that would hide ASCII code is refused."""

import codecs
import re
from contextlib import suppress

# The marks of UTF-32 come first, because one of them begins with a mark of UTF-16.
_DECLARED_BY_MARK = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8-sig",
}
_NON_ASCII_WORD = re.compile(rb"[@-\x7f]{0,20}+[\x80-\xff][0-9@-\xff]*")
# Below this confidence chardet's answer is noise: it takes "£5" for Cyrillic.
_MIN_CONFIDENCE = 0.01
_ASCII_RUN = re.compile(rb"[ -~]{6,}|[ -~]{1,5}\r?\n\Z")
# UTF-16 reads ASCII as a random mix of ideographs and symbols, which none of these encodings can hold.
_EAST_ASIAN = ("gb2312", "cp932", "big5", "euc_kr")
_PYTHON_DECLARATION = re.compile(rb"(?:[^\r\n]*(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")


def encoding_of(data: bytes) -> str:
    """The name of the codec that reads the bytes, and drops their byte order mark if they have one."""
    for marks, encoding in _DECLARED_BY_MARK.items():
        if data.startswith(marks):
            return encoding
    with suppress(UnicodeDecodeError):
        data.decode()
        return "utf-8"
    import chardet  # It is slow to load, and few files need it.

    # chardet gets only the non-ASCII words, because it takes most whole source files for English.
    words = b" " + b" ".join(_NON_ASCII_WORD.findall(data))
    guess = chardet.detect(words, encoding_era=chardet.EncodingEra.MODERN_WEB)
    return guess["encoding"] if guess["encoding"] and guess["confidence"] >= _MIN_CONFIDENCE else "cp1252"


def to_text(data: bytes) -> str:
    """The characters that the bytes stand for, without a byte order mark."""
    encoding = encoding_of(data)
    if _loses_ascii(data, encoding):
        # The file mixes wide and plain text. Dropping the BOM and zero bytes keeps the ASCII of both.
        return data.replace(b"\0", b"").lstrip(b"\xfe\xff").decode(errors="replace")
    return data.decode(encoding, "replace")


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


def _loses_ascii(data: bytes, encoding: str) -> bool:
    """Whether the bytes hold plain ASCII that UTF-16 or UTF-32 would turn into other characters."""
    if encoding not in ("utf-16", "utf-32"):
        return False
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return True
    mark = data[: len("".encode(encoding))]
    runs = (mark + data[(run.start() + 1) & ~1 : run.end() & ~1] for run in _ASCII_RUN.finditer(data))
    # Real wide text has zero bytes, in its spaces and line ends if nowhere else.
    return b"\0" not in data or not all(_is_east_asian(run.decode(encoding, "replace")) for run in runs)


def _is_east_asian(text: str) -> bool:
    return any(text.encode(encoding, "ignore").decode(encoding) == text for encoding in _EAST_ASIAN)
