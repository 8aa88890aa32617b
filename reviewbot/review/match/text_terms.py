"""Extracts terms from a finding's text: its words, the code that it names, and the kinds of failure."""

import re
from collections import Counter
from functools import cache, lru_cache

from reviewbot.review.match.similarity import terms

# These start the terms that stand for a name in the code and for a kind of failure.
NAME, KIND = "@", "#"

_TOKEN = re.compile(r"\w+")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_+[A-Za-z\d]")
_LONGEST_TEXT = 2_000

# Reviewers have many words for one kind of failure. Nothing here may be specific to a project.
_KINDS = {
    "null": "null, nil, none, undefined, nullable, npe, NullPointerException, NoneType, dereference, unwrap,"
    " optional chaining, NoSuchElementException",
    "lookup": "KeyError, key error, missing key, IndexError, out of bounds, out of range",
    "type": "TypeError, type error, type mismatch, wrong type, ClassCastException, cast, coercion, coerce",
    "unknown name": "NameError, ImportError, ModuleNotFoundError, NoMethodError, AttributeError,"
    " ReferenceError, nonexistent, non existent, does not exist, not defined, undeclared, not imported",
    "build": "compile, compilation, SyntaxError, syntax error, build fail, invalid syntax",
    "signature": "signature, arity, ArgumentError, abstract, override, unimplemented, not implemented",
    "race": "race, racy, concurrent, concurrency, simultaneous, atomic, atomically, thread safe, toctou,"
    " interleave, unsynchronized, lost update",
    "deadlock": "deadlock, livelock, starvation, block forever",
    "await": "await, unawaited, fire and forget, floating promise, unhandled rejection, promise rejection",
    "recursion": "recursion, recursive, stack overflow, infinite loop, endless",
    "leak": "leak, unclosed, not closed, never closed, not released, never released, orphan, dangling,"
    " unbounded",
    "swallowed": "swallow, silently, suppress, unchecked error, ignored error, error handling, unhandled,"
    " uncaught",
    "injection": "injection, unsanitized, unescaped, sanitize, escape, interpolate, interpolation,"
    " parameterized",
    "xss": "xss, cross site scripting, innerHTML",
    "ssrf": "ssrf, request forgery",
    "csrf": "csrf, xsrf, replay",
    "traversal": "traversal, zip slip",
    "access": "authorization, unauthorized, permission, privilege, access control, unauthenticated,"
    " forbidden, idor",
    "exposure": "expose, exposure, secret, credential, pii, plaintext, disclosure",
    "crypto": "predictable, entropy, timing attack, constant time, weak hash, md5, sha1, insecure random",
    "validation": "validate, validation, unvalidated, malformed",
    "case": "case sensitive, case insensitive, case sensitivity, lowercase, uppercase, mixed case",
    "inverted": "invert, inverse, inversion, reversed, opposite, backwards, negate, flipped, swapped",
    "boundary": "off by one, boundary, inclusive, exclusive, fencepost",
    "arithmetic": "overflow, underflow, by zero, ZeroDivisionError, rounding, precision, nan",
    "falsy": "falsy, truthy, truthiness",
    "equality": "by reference, reference equality, object identity, strict equality, object reference",
    "mutation": "mutate, mutable, mutation, in place, aliasing, shared state, side effect",
    "stale": "stale, outdated, invalidate, out of date, out of sync",
    "time": "timezone, time zone, utc, dst, naive datetime, daylight",
    "timeout": "timeout, deadline, time out, hang",
    "encoding": "encoding, unicode, utf, charset, serializable, serialize, serialization",
    "duplicate": "duplicate, duplication, deduplicate, dedupe, twice, uniqueness, idempotent",
    "order": "out of order, unordered, unsorted, nondeterministic, non deterministic",
    "transaction": "transaction, rollback, partial write, inconsistent state",
    "slow": "performance, inefficient, slow, expensive, quadratic, latency, overhead",
    "dead": "unused, dead code, unreachable, never used, never called, no op, redundant, unnecessary",
    "constant": "hardcoded, hard coded, magic number",
    "compatibility": "breaking change, backward compatibility, deprecated, incompatible",
    "naming": "typo, misspell, spelling, misleading name, rename",
    "documentation": "docstring, documentation, javadoc, jsdoc, readme, comment",
    "tests": "flaky, untested, test coverage, assertion",
    "logging": "logging, log level, debug log, log message",
    "translation": "translation, translate, locale, i18n, localization, localized",
    "accessibility": "accessibility, aria, screen reader, a11y",
}


def count_terms(text: str) -> Counter[str]:
    tokens = [_read(token) for token in _TOKEN.findall(text[:_LONGEST_TEXT])]
    counts = Counter(term for _, own in tokens for term in own)
    stems, phrases = [stem for stem, _ in tokens], _phrases()
    for start, stem in enumerate(stems):
        for phrase, kind in phrases.get(stem, ()):
            if stems[start : start + len(phrase)] == phrase:
                counts[kind] += 1
    return counts


@lru_cache(maxsize=50_000)
def _read(token: str) -> tuple[str, list[str]]:
    """Returns a token's stem and terms. `userId` and `user_id` are the same name, and also two words."""
    whole = token.lower().replace("_", "")
    stem = "".join(sorted(terms(whole))) or whole
    return stem, sorted(terms(token)) + ([NAME + whole] if _COMPOUND.search(token) else [])


@cache
def _phrases() -> dict[str, list[tuple[list[str], str]]]:
    """Returns the stems of each phrase with its kind of failure, by the first stem."""
    phrases: dict[str, list[tuple[list[str], str]]] = {}
    for kind, listed in _KINDS.items():
        for stems in dict.fromkeys(
            tuple(_read(word)[0] for word in phrase.split()) for phrase in listed.split(",")
        ):
            phrases.setdefault(stems[0], []).append((list(stems), KIND + kind))
    return phrases
