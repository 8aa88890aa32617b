"""Rates how alike the texts of one review are, giving the most weight to words that are rare in it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from reviewbot.review.match.text_terms import KIND, NAME, count_terms

Vector = dict[str, float]

# A term's rarity is reckoned as if there were this many more texts without it. Otherwise, among a few
# findings or one defect's many reports, the very words that they agree on would count for nothing.
_UNSEEN_TEXTS = 20
# A likeness is multiplied by this if both texts name code, or kinds of failure, and share none.
_CONFLICT_PENALTY = 0.7
# Texts with fewer terms must agree more closely, as one shared name would otherwise join them.
_SHORT_TEXT_TERMS = 12
_WIDENING_NEIGHBOURS = 10
# Up to 200 texts, all pairs are compared. Beyond that each text meets fewer others, and at least this many.
_MAX_PAIRS, _MIN_NEIGHBOURS = 40_000, 6


def links(texts: Sequence[str]) -> dict[tuple[int, int], float]:
    """Rates pairs of texts from 0 to 1, by position, the lower first. An absent pair has little in common."""
    vectors = _weighted([count_terms(text) for text in texts])
    nearest = _nearest(vectors)
    widened = [
        _widened(vector, [vectors[other] for other in near[:_WIDENING_NEIGHBOURS]])
        for vector, near in zip(vectors, nearest, strict=True)
    ]
    facets = [[{term for term in vector if term[0] == mark} for mark in (NAME, KIND)] for vector in vectors]

    def likeness(a: int, b: int) -> float:
        conflicts = sum(bool(x and y) and x.isdisjoint(y) for x, y in zip(facets[a], facets[b], strict=True))
        exponent = max(1, 2 * _SHORT_TEXT_TERMS / (len(vectors[a]) + len(vectors[b])))
        return math.pow(_cosine(widened[a], widened[b]) * _CONFLICT_PENALTY**conflicts, exponent)

    pairs = {(min(a, b), max(a, b)) for a, near in enumerate(nearest) for b in near}
    return {pair: likeness(*pair) for pair in sorted(pairs)}


def _weighted(counts: Sequence[Counter[str]]) -> list[Vector]:
    """Weights terms by TF-IDF within this review, so that words which all its findings use count least."""
    spread = Counter(term for own in counts for term in own)
    rarity = {term: math.log((len(counts) + _UNSEEN_TEXTS) / n) for term, n in spread.items()}
    return [_unit({term: (1 + math.log(n)) * rarity[term] for term, n in own.items()}) for own in counts]


def _nearest(vectors: Sequence[Vector]) -> list[list[int]]:
    """Lists for each text the texts that share most with it, the most alike first."""
    reach = max(_MIN_NEIGHBOURS, _MAX_PAIRS // len(vectors))
    postings: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for index, vector in enumerate(vectors):
        for term, weight in vector.items():
            postings[term].append((index, weight))
    passed: Counter[str] = Counter()
    nearest = []
    for index, vector in enumerate(vectors):
        shared: defaultdict[int, float] = defaultdict(float)
        for term, weight in vector.items():
            place = passed[term]
            for other, theirs in postings[term][max(0, place - reach) : place + reach + 1]:
                shared[other] += weight * theirs
        passed.update(vector.keys())
        shared.pop(index, None)
        nearest.append(sorted(shared, key=shared.__getitem__, reverse=True)[:reach])
    return nearest


def _widened(vector: Vector, neighbours: Sequence[Vector]) -> Vector:
    """Adds terms from the most alike texts, so that a third wording can link two others."""
    total = defaultdict(float, vector)
    for neighbour in neighbours:
        share = _cosine(vector, neighbour) ** 2
        for term, weight in neighbour.items():
            total[term] += share * weight
    return _unit(total)


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}


def _cosine(a: Vector, b: Vector) -> float:
    # A set's order differs from run to run, and only fsum's result does not depend on the order.
    return math.fsum([a[term] * b[term] for term in a.keys() & b.keys()])
