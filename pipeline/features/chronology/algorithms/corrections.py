"""Claims that an institution denied, and the number of posts that repeat each before and after the denial."""

import re
from collections.abc import Sequence

import polars as pl

from ....core.schema import COMPACT_STRINGS
from ....text.claims import CLAIM_PATTERNS
from ....text.excerpts import compute_overlap, extract_bigrams
from ..schema import Correction
from .citations import find_cited_institution
from .cues import DENIAL, DIGEST, PARTY_DENIAL
from .documents import IS_INSTITUTION, Document
from .paraphrases import build_claim, find_repetitions
from .subject import Subject

MAX_CORRECTION_COUNT = 8
_MIN_RELEVANCE = 0.25
_SENTENCE = re.compile(r"(?:“[^“”]*”|[^。！!【】])+")
_EXPLANATION = re.compile("(?:视频|图片|画面|照片)(?:均?[为系是]|摄于)|旧闻|拼接|^澄清")
_NEGATED_DENIAL = re.compile("(?:不|并非|没有?|未|尚未)(?:是谣言|否认|辟谣|澄清)|如有不实")


def _strip_tag(sentence: str, claim: str) -> str:
    """Return `sentence` without its leading hashtags, if the remainder still contains `claim`."""
    remainder = re.sub(r"^(?:\s*#[^#]*#)+", "", sentence)
    return remainder if claim in remainder else sentence


def extract_denial(text: str) -> tuple[str, str] | None:
    """Return the denied claim in `text` and the sentence that denies it, or None."""
    if not re.search(DENIAL, text) or _NEGATED_DENIAL.search(text) or DIGEST.search(text):
        return None
    # Words after the verdict explain the denial, and are not the claim.
    claims = (match[1] for pattern in CLAIM_PATTERNS if (match := pattern.search(text)))
    claim = next((item for item in claims if not _EXPLANATION.search(item)), None)
    sentences = [item for item in _SENTENCE.findall(text) if re.search(DENIAL, item.replace("辟谣平台", ""))]
    # A run of hashtags is the statement only if the text has no other.
    sentences = [item for item in sentences if re.search(r"\w", re.sub("#[^#]*#", "", item))] or sentences
    sentences = [_strip_tag(item, claim or "").replace("#", "").strip() for item in sentences]
    sentences = [re.sub(r"^据@\S+ ?，", "", item) for item in sentences]
    if claim is None or not sentences:
        return None
    # The denial of a video does not deny what it shows.
    medium = re.search(rf"{re.escape(claim)}”?的?(视频|图片|照片|画面)", text)
    return claim.strip("！!。？?") + (medium[1] if medium else ""), max(
        sentences, key=lambda sentence: (len(sentence) <= 100, len(sentence))
    )


def _count_repetitions(
    posts: pl.LazyFrame, correction_by_claim: dict[str, Document], subject: Subject
) -> list[tuple[int, int]]:
    """Return the numbers of public posts that repeat each claim before and after its denial."""
    claims = [build_claim(text, subject) for text in correction_by_claim]
    if not (anchors := [word for claim in claims for word in claim.anchors]):
        return [(0, 0)] * len(claims)
    text = pl.col("own_text")
    # One pass for all claims leaves the few posts that can repeat any of them.
    posts = posts.filter(~IS_INSTITUTION, text.str.contains_any(anchors, ascii_case_insensitive=True))
    posts = posts.filter(~text.str.contains(f"{DENIAL}|谣言|造谣|传谣|假的|假消息|未获证实|别信"))
    matching_posts = posts.select("own_text", "time").with_columns(COMPACT_STRINGS).collect(engine="streaming")
    counts = []
    for claim, document in zip(claims, correction_by_claim.values(), strict=True):
        is_earlier = pl.col("time") < document.time
        repetitions = matching_posts.filter(find_repetitions(matching_posts["own_text"], claim))
        counts.append(repetitions.select(before=is_earlier.sum(), after=(~is_earlier).sum()).row(0))
    return counts


def find_corrections(posts: pl.LazyFrame, documents: Sequence[Document], subject: Subject) -> list[Correction]:
    """Return the first denial of each claim that an institution posted or is cited for, in time order."""
    denials: dict[str, tuple[Document, str, str]] = {}
    for document in documents:
        # A party's denial of an accusation is its statement, and the accusation may be true.
        if not (denial := extract_denial(document.text)) or PARTY_DENIAL.search(denial[1]):
            continue
        claim, statement = denial
        institution = document.institution or find_cited_institution(document.text)
        bigrams = extract_bigrams(claim)
        if (
            institution
            and len(bigrams) >= 3
            and subject.compute_relevance(document.text) >= _MIN_RELEVANCE
            and not subject.is_elsewhere(claim, document.text)
            and all(compute_overlap(bigrams, extract_bigrams(other)) < 0.5 for other in denials)
            and len(denials) < MAX_CORRECTION_COUNT
        ):
            denials[claim] = document, statement, institution
    counts = _count_repetitions(posts, {claim: denial[0] for claim, denial in denials.items()}, subject)
    return [
        Correction(claim, statement, item.time, item.has_clock, name, item.institution is None, item.row, *count_pair)
        for (claim, (item, statement, name)), count_pair in zip(denials.items(), counts, strict=True)
    ]
