"""Tells a question from a rebuttal by its wording, which costs no call."""

import re

_NOT_OWN_WORDS = re.compile(r"(?ms)^[ \t]*>[^\n]*|```.*?```|~~~.*?~~~|<!--.*?-->")
_CODE_OR_LINK = re.compile(r"`[^`\n]*`|https?://\S+")
_QUESTION_MARK = r"(?:\?[?!)\"'*_]*(?=\s|$)|[？؟])"
_SENTENCE = re.compile(rf"(?m).+?(?:{_QUESTION_MARK}|[.!](?=\s|$)|。|$)")
# People often leave the question mark out, so the opening of an English sentence counts too.
_QUESTION = re.compile(
    rf"(?i){_QUESTION_MARK}$|^(please\s+)?(explain|clarify)\b|^(can|could|would)\s+you\b"
    r"|^(why|how|what|where)\s+(is|are|does|do|did|would|should|can|could)\b.*[^.!]$"
)
# A statement with fewer characters, such as "Thanks." or "I don't understand.", argues nothing.
_MIN_ARGUMENT_CHARACTERS = 24


def asks(body: str) -> bool:
    return any(map(_QUESTION.search, _sentences(body)))


def only_asks(body: str) -> bool:
    """Whether the comment has a question, and nothing beside it that could be a rebuttal."""
    statements = "".join(sentence for sentence in _sentences(body) if not _QUESTION.search(sentence))
    return asks(body) and len(statements.encode()) < _MIN_ARGUMENT_CHARACTERS and "```" not in body


def addressee(body: str) -> str | None:
    """The login that the comment opens with, in lower case."""
    mention = re.match(r"\s*@([\w-]+)", _NOT_OWN_WORDS.sub("", body))
    return mention[1].lower() if mention else None


def _sentences(body: str) -> list[str]:
    prose = _CODE_OR_LINK.sub("code", _NOT_OWN_WORDS.sub("", body))
    return [sentence.strip() for sentence in _SENTENCE.findall(prose)]
