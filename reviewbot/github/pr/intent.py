"""Reads a pull request's purpose, language and developer's report from what its author wrote."""

import re
from collections.abc import Callable, Sequence
from string import ascii_letters, digits, punctuation

from reviewbot.github.api.client import Client, GitHubError
from reviewbot.github.api.pulls import Comment, Pull

MAX_ISSUES = 3
# Prompts take 6,000 characters of intent. A long description must leave room for its issue.
_MAX_DESCRIPTION_CHARACTERS = 3_400
_MAX_ISSUE_CHARACTERS = 2_200
_MIN_COMMON_WORDS = 2

_TEMPLATE_HINTS = re.compile(r"(?s)<!--.*?-->")
_NOT_PROSE = re.compile(r"(?s)```.*?```|`[^`\n]*`|https?://\S+")
_CLOSING = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
_REPORT = re.compile(r"(?i)\W*developer(?:['’]s)? report")
# The script with most letters wins. A tie goes to the first, so `ja` and `uk` need a letter of their own.
_SCRIPTS = {"ko": "[가-힣]", "zh": "[一-鿿]", "ja": "[ぁ-ヿ一-鿿]", "ru": "[а-яё]", "uk": "[а-яёіїєґ]"}
_COMMON_WORDS = {
    "en": "the and of to is for with this that when it from not are be add fix",
    "de": "der die das und ist nicht für mit ein eine wird von zu bei auf wenn den",
    "fr": "le les et est pour avec une des du dans pas sur qui ce au ajoute",
    "es": "el los las y es para con una del por cuando al se añade",
    "pt": "os é não uma com ao quando da dos em foi adiciona",
    "it": "il gli è per che della di nel sono aggiunge",
}


def stated(given: str, pull: Pull, issues: Sequence[str], mask: Callable[[str], str]) -> str:
    """Joins `--intent`, the title, the description and the issues, shortened for reviewers.

    Each is masked first, as a cut could split a secret.
    """
    description = _cut(mask(f"{given}\n\n{_description(pull)}".strip()), _MAX_DESCRIPTION_CHARACTERS)
    linked = (_cut(mask(issue), _MAX_ISSUE_CHARACTERS // len(issues)) for issue in issues)
    return "\n\n".join(filter(None, [f"Title: {pull.title}", description, *linked]))


def requirements(given: str, pull: Pull, issues: Sequence[str], mask: Callable[[str], str]) -> str:
    """Joins the same texts in full. A title alone says no more than a commit message, so it is left out."""
    return "\n\n".join(map(mask, filter(None, [given, _description(pull), *issues])))


def _description(pull: Pull) -> str:
    return _TEMPLATE_HINTS.sub("", pull.body).strip()


def _cut(text: str, limit: int) -> str:
    """Cuts between words, so that a secret which the masker learns later is still whole."""
    return text if len(text) <= limit else text[:limit].rstrip(ascii_letters + digits + punctuation)


def linked_issues(client: Client, pull: Pull) -> list[str]:
    texts = []
    for number in _linked(client, pull):
        try:
            issue = client.get(f"issues/{number}")
        except GitHubError as error:
            if not error.forbidden and error.status != 410:
                raise
            continue
        texts.append(f"Linked issue {number}: {issue.get('title')}\n{issue.get('body') or ''}")
    return texts


def developer_report(pull: Pull, conversation: Sequence[Comment]) -> str:
    """Returns the author's latest "Developer's report" comment, or else that part of the description.

    Without either, the whole description is the author's account.
    """
    for comment in reversed(conversation):
        if comment.user.login == pull.user.login and _REPORT.match(comment.body):
            return comment.body
    lines = pull.body.split("\n")
    return "\n".join(lines[next((n for n, line in enumerate(lines) if _REPORT.match(line)), 0) :])


def language(pull: Pull) -> str | None:
    """Guesses the pull request's language code. Returns None if there is too little prose to tell."""
    text = _NOT_PROSE.sub(" ", _written(pull)).lower()
    # Identifiers and templates are English in any language, so a modest share of another script decides.
    if 5 * len(re.findall("|".join(_SCRIPTS.values()), text)) > len(re.findall("[a-z]", text)):
        return max(_SCRIPTS, key=lambda code: len(re.findall(_SCRIPTS[code], text)))
    words = set(re.findall(r"[^\W\d_]+", text))
    counts = {code: len(words & set(common.split())) for code, common in _COMMON_WORDS.items()}
    best = max(counts, key=lambda code: counts[code])
    return best if counts[best] >= _MIN_COMMON_WORDS else None


def _written(pull: Pull) -> str:
    return _TEMPLATE_HINTS.sub(" ", f"{pull.title}\n{pull.body}")


def _linked(client: Client, pull: Pull) -> list[int]:
    """Returns the issues that the pull request closes, or else the first that it mentions.

    Other repositories are ignored: the token may read some that the pull request's readers may not.
    """
    name = re.escape(client.address.full_name)
    reference = rf"(?:(?<![\w/&])(?:{name})?#|https?://[^/\s]+/{name}/issues/)(\d{{1,9}})\b"
    text = _written(pull)
    found = re.findall(f"(?i){_CLOSING}{reference}", text) or re.findall(f"(?i){reference}", text)[:1]
    return [number for number in dict.fromkeys(map(int, found)) if number != pull.number][:MAX_ISSUES]
