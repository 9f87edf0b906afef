"""Scoring of the excerpts that may be quoted, and selection of dissimilar ones."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from math import log1p, sqrt
from statistics import fmean
from typing import Any

from ..text.excerpts import compute_overlap, extract_bigrams, list_varied_excerpts
from ..text.quotability import (
    has_irony_marker,
    is_explicit_complaint,
    is_sincere_approval,
    score_quotability,
)
from ..text.usability import predict_usability

#: Maximum bigram overlap between two selected quotations.
MAX_QUOTATION_OVERLAP = 0.3
#: Fewer quotations are returned rather than one below this quotability, or this share of the best score.
MIN_QUOTABILITY, MIN_RELATIVE_SCORE = 0.35, 0.05
#: This many of the best excerpts are rescored by usability, and none below `MIN_USABILITY` is quoted.
RESCORED_COUNT, MIN_USABILITY = 200, 0.4
#: The stricter threshold that applies if there are `RESCORED_COUNT` excerpts to choose from.
MIN_LARGE_POOL_USABILITY = 0.55
#: Only this many leading characters of a post are searched for excerpts.
MAX_SEARCHED_LENGTH = 400
#: A headline was written to stand alone, so it has at least this usability, and this weight under a topic.
HEADLINE_USABILITY, HEADLINE_WEIGHT = 0.75, 3
#: An excerpt with fewer bigrams beyond those of its heading only repeats it.
MIN_ADDED_BIGRAM_COUNT = 5
_NOT_NEGATED = "(?<![不别没])(?<!不[要用是必])"


@dataclass(frozen=True)
class Candidate:
    """An `excerpt` of the post at `row`, which may be the headline of a news item."""

    score: float
    row: int
    excerpt: str
    author: str | None
    is_headline: bool


@dataclass(frozen=True)
class Criteria:
    """What an excerpt must contain, and the words that make it representative."""

    word_weights: Mapping[str, float]
    subject_bigrams: set[str]
    polarity: str | None
    #: In a dispute, the word that approval must contain, since it is otherwise meant for a competitor or an opponent.
    disputed_subject: str | None
    max_length: int
    #: If given, an excerpt must match it.
    cue_pattern: re.Pattern[str] | None
    #: The number of distinct cues that an excerpt must contain.
    min_cue_count: int


def _score_representativeness(excerpt: str, words: Sequence[str], weights: Mapping[str, float]) -> float:
    """Return the summed weight of the five strongest `words` in `excerpt`, discounted by the number of other words."""
    lowercase_excerpt = excerpt.lower()
    word_weights = sorted((weights[word] for word in words if word in lowercase_excerpt), reverse=True)
    # Words that no other candidate uses indicate a digression, slang or a typing error.
    return (0.01 + sum(word_weights[:5])) / (len(word_weights) + 8) ** 0.5 * 0.8 ** word_weights.count(0)


def compile_cues(cues: Sequence[str]) -> re.Pattern[str] | None:
    """Return a pattern for any of `cues` that follows no negation, or None if there are none."""
    return re.compile(f"{_NOT_NEGATED}(?:{'|'.join(map(re.escape, cues))})", re.IGNORECASE) if cues else None


def _count_cues(text: str, cue_pattern: re.Pattern[str] | None) -> int:
    """Return the number of distinct matches of `cue_pattern` in `text`, or 1 without a pattern."""
    return len(set(cue_pattern.findall(text))) if cue_pattern else 1


def _has_polarity(excerpt: str, full_text: str, criteria: Criteria) -> bool:
    """Return whether `excerpt` itself states the polarity of `criteria`, if there is one."""
    if criteria.polarity == "positive":
        subject = criteria.disputed_subject
        return is_sincere_approval(excerpt, full_text, not subject) and (subject or "") in excerpt.lower()
    return not criteria.polarity or not is_sincere_approval(excerpt, excerpt)


def score_excerpts(
    post: Mapping[str, Any], words: Sequence[str], criteria: Criteria
) -> Iterator[tuple[float, str, bool]]:
    """Yield (score, excerpt, is_headline) per excerpt of `post` that meets `criteria`. `words` are its words."""
    text, is_news = post["text"], post["text_origin"] == "news"
    if not _count_cues(text, criteria.cue_pattern) or has_irony_marker(text) or has_irony_marker(post["own_text"]):
        return
    excerpts = list_varied_excerpts(text[:MAX_SEARCHED_LENGTH], criteria.max_length)
    # Without a final mark, an excerpt of such a post was cut short, or interrupted by a hashtag.
    needs_final_mark = is_news or post["truncated"] or len(text) > MAX_SEARCHED_LENGTH
    for excerpt in excerpts:
        cue_count = _count_cues(excerpt, criteria.cue_pattern)
        if cue_count < criteria.min_cue_count or (quotability := score_quotability(excerpt)) < MIN_QUOTABILITY:
            continue
        is_headline = is_news and " " not in excerpt and f"【{excerpt}】" in text.replace("#", "")
        is_fragment = needs_final_mark and not is_headline and excerpt[-1] not in "。！？!?"
        bigrams = extract_bigrams(excerpt)
        added_bigram_count = len(bigrams - criteria.subject_bigrams)
        if (
            is_fragment
            or added_bigram_count < MIN_ADDED_BIGRAM_COUNT
            or not _has_polarity(excerpt, post["own_text"], criteria)
        ):
            continue
        score = (
            quotability**2 * min(cue_count, 2) * sqrt(_score_representativeness(excerpt, words, criteria.word_weights))
        )
        score *= 1 + 4 * compute_overlap(bigrams, criteria.subject_bigrams)
        score *= 0.2 if criteria.polarity == "negative" and not is_explicit_complaint(excerpt) else 1
        # A reply depends on the comment that it answers.
        score *= 0.4 if text.startswith("回复") else 1
        # The post's polarity and topic describe an excerpt only as far as it covers the post.
        score *= (len(excerpt) / len(text)) ** (0.2 if is_news else 0.6)
        score *= 1 if excerpts[0].startswith(excerpt) else 0.6
        is_preferred = is_headline and bool(criteria.cue_pattern)
        yield score * (HEADLINE_WEIGHT if is_preferred else 1), excerpt, is_preferred


def rescore_candidates(
    candidates: Sequence[Candidate], texts: Sequence[str], subject_bigrams: set[str]
) -> list[Candidate]:
    """Return the best usable `candidates`, weighted by usability and by how often their bigrams recur in `texts`.

    If any of them contains one of `subject_bigrams`, the others are omitted.
    """
    candidates = nlargest(RESCORED_COUNT, candidates, key=lambda candidate: candidate.score)
    min_usability = MIN_LARGE_POOL_USABILITY if len(candidates) == RESCORED_COUNT else MIN_USABILITY
    candidates = [item for item in candidates if extract_bigrams(item.excerpt) & subject_bigrams] or candidates
    frequencies = Counter(bigram for text in texts for bigram in extract_bigrams(text))
    usabilities = [
        max(usability, HEADLINE_USABILITY * candidate.is_headline)
        for candidate, usability in zip(
            candidates, predict_usability([item.excerpt for item in candidates]), strict=True
        )
    ]
    rescored = [
        replace(
            candidate,
            score=candidate.score
            * usability**4
            * fmean(log1p(frequencies[bigram]) + 0.1 for bigram in sorted(extract_bigrams(candidate.excerpt))) ** 2,
        )
        for candidate, usability in zip(candidates, usabilities, strict=True)
        if usability >= min_usability
    ]
    min_score = MIN_RELATIVE_SCORE * max((candidate.score for candidate in rescored), default=0)
    return [candidate for candidate in rescored if candidate.score >= min_score]


def select_varied_candidates(candidates: list[Candidate], count: int, excluded_texts: Sequence[str]) -> list[Candidate]:
    """Greedily select by score, discounted by the overlap with earlier selections (maximal marginal relevance)."""
    selected: list[Candidate] = []
    selected_bigrams = [extract_bigrams(text) for text in excluded_texts]
    remaining = [(candidate, extract_bigrams(candidate.excerpt)) for candidate in candidates]
    while len(selected) < count:
        authors = {candidate.author for candidate in selected} - {None}
        scored = [
            (candidate.score * (1 - 2 * overlap), -candidate.row, candidate, bigrams)
            for candidate, bigrams in remaining
            if candidate.author not in authors
            and (overlap := max((compute_overlap(bigrams, other) for other in selected_bigrams), default=0))
            <= MAX_QUOTATION_OVERLAP
        ]
        if not scored:
            break
        *_, best_candidate, best_bigrams = max(scored, key=lambda entry: entry[:2])
        selected.append(best_candidate)
        remaining = [entry for entry in remaining if entry[0].row != best_candidate.row]
        selected_bigrams.append(best_bigrams)
    return selected
