"""Claims that a text reports as a rumour, or denies."""

import re
from collections.abc import Iterable, Sequence

from .excerpts import extract_bigrams

#: A post repeats a claim if it contains this share of the claim's character bigrams.
MIN_CLAIM_COVERAGE = 0.6
#: Words with which a text distances itself from a claim.
DOUBT_WORDS = (
    "网传",
    "传言",
    "传闻",
    "谣言",
    "辟谣",
    "造谣",
    "不实",
    "不属实",
    "编造",
    "假消息",
    "否认",
    "未获证实",
    "误传",
)
_MIN_CLAIM_LENGTH = 6
_RUMOUR = "网传|传言|传闻|有消息|有网[民友](?:发[帖文布]|爆料)?|网[上络]流传|所谓"
_CLAIM = r"[^，。！？?：:“”【】#\s]{4,40}?"
_VERDICT = "不实|不属实|[系是为属]谣[言传]|纯属|[系是为]虚?假|与事实不符|系误传|[系为属]编造|未获证实"
#: In order of preference.
CLAIM_PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?:{_RUMOUR}|辟谣|否认)[^。“”]{{0,8}}“([^“”]{{4,40}})”",
        rf"“([^“”]{{4,40}})”[^。“”，]{{0,10}}(?:{_VERDICT})",
        rf"(?:^|[【#。！：])(?:网传)?({_CLAIM})[？?]#? ?[^。？?]{{0,12}}(?:辟谣|假的|谣言|不实|否认)",
        rf"(?:{_RUMOUR})称?[，：]?({_CLAIM})(?:的?(?:消息|信息|说法|视频)|一事|{_VERDICT}|[，。#】])",
        rf"(?:辟谣|否认)({_CLAIM})[#】，。：]",
        rf"[【#]({_CLAIM})(?:的?(?:消息|信息|说法))?(?:{_VERDICT})",
    )
)


def has_doubt_word(text: str) -> bool:
    """Return whether `text` contains one of `DOUBT_WORDS`."""
    return any(word in text for word in DOUBT_WORDS)


def extract_doubted_claims(texts: Iterable[str]) -> list[str]:
    """Return the distinct claims that `texts` deny or attribute to rumour."""
    matches = (pattern.search(text) for text in filter(has_doubt_word, texts) for pattern in CLAIM_PATTERNS)
    return list(dict.fromkeys(match[1] for match in matches if match and len(match[1]) >= _MIN_CLAIM_LENGTH))


def asserts_claim(text: str, claims: Sequence[str]) -> bool:
    """Return whether `text` repeats one of `claims` without a word of doubt."""
    bigrams = extract_bigrams(text)
    return not has_doubt_word(text) and any(
        len(claim_bigrams & bigrams) >= MIN_CLAIM_COVERAGE * len(claim_bigrams) > 0
        for claim_bigrams in map(extract_bigrams, claims)
    )
