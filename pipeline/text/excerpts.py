"""Excerpts of a post: runs of whole sentences without hashtags, mentions, emoticons or repost chains."""

import re

MAX_EXCERPT_LENGTH, SHORT_EXCERPT_LENGTH = 70, 40
ELLIPSIS = "……"

_REPOST_CHAIN = re.compile(r"//\s?@.*$|^回复 ?@[^:：]{1,40}[:：]", re.DOTALL)
#: A hashtag with a function word directly before or after it is a constituent of the sentence.
_INLINE_HASHTAG = re.compile(
    r"(?<=[在被把的为给和与对是到于个场次])#([^#\n]{1,40})#(?=\w)|#([^#\n]{1,40})#(?=[的了是吗吧])"
)
_HASHTAG = re.compile(r"#[^#\n]{1,40}#|#[^#\s，。！？]{1,20}(?=\s|$)|#")
_HEADLINE = re.compile(r"【([^【】]{0,80})】")
_DETACHED_MENTIONS = re.compile(
    r"(?:^|(?<=[\s。！？!?（(]))(?:@[\w\-·]+\s*)+(?=$|[\n)）])|^\s*(?:@[\w\-·]+\s+)+", re.MULTILINE
)
_PICTOGRAMS = re.compile(
    r"(?:\[[^\[\]\n]{1,24}\]|https?://[!-~]+|[\U0001f000-\U0001faff\u2190-\u21ff"
    r"\u2300-\u2bff\ufe00-\ufe0f\u200b-\u200d\u20e3\u203c\u2049\u2122\u3030\u3297\u3299\ue000-\uf8ff])+"
)
_EMPTY_BRACKETS = re.compile(r"[（(【]\s*[）)】]")
_SENTENCE = re.compile(r"(?:“[^“”]{0,40}”|[^。！？!?；;…～~])+(?:[。！？!?；;…～~]+[”’」）)]?|$)")
_CLAUSE_END = re.compile(r"[，,、：:\s]+(?!\d{3})")
_PUNCTUATION_SPACE = re.compile(" (?:(?=[，。！？、；])|(?<=[，。！？、；] ))")
_REPEATED_FULL_STOP = re.compile("[.。](?<=[。！？].)$")
_BIGRAM = re.compile(r"(?=(\w\w))")
_LEADING_PUNCTUATION, _TRAILING_PUNCTUATION = " ，,。、：:；;！!？?…～~.|｜-—·）)】”", " ，,、：:；;|｜-—·（(【“"


def split_passages(text: str) -> list[str]:
    """Return the contiguous passages of the author's own words in `text`, which detached hashtags separate."""
    # Testing for a literal character is many times as fast as the patterns, which start with an assertion.
    text = _REPOST_CHAIN.sub("", text) if "@" in text else text
    text = _HEADLINE.sub(lambda match: f"\n{match[1].replace('#', '')}\n", text)
    # Matching every hashtag first keeps a closing `#` from being read as an opening one.
    text = _HASHTAG.sub(
        lambda match: match[0].strip("#") if _INLINE_HASHTAG.match(match.string, match.start()) else "\n", text
    )
    text = _PICTOGRAMS.sub(" ", text)
    text = _EMPTY_BRACKETS.sub("", _DETACHED_MENTIONS.sub("", text) if "@" in text else text)
    passages = (_PUNCTUATION_SPACE.sub("", " ".join(line.split())) for line in text.split("\n") if line)
    return [stripped for passage in passages if (stripped := _strip_punctuation(passage))]


def _strip_punctuation(text: str) -> str:
    return _REPEATED_FULL_STOP.sub("", text).lstrip(_LEADING_PUNCTUATION).rstrip(_TRAILING_PUNCTUATION)


def _truncate_at_clause(sentence: str, max_length: int) -> str:
    """Return the leading clauses of `sentence` and an ellipsis, or an empty string if the first clause is too long."""
    ends = [match.start() for match in _CLAUSE_END.finditer(sentence) if match.start() <= max_length - len(ELLIPSIS)]
    return _strip_punctuation(sentence[: ends[-1]]) + ELLIPSIS if ends else ""


def list_excerpts(text: str, max_length: int = MAX_EXCERPT_LENGTH) -> list[str]:
    """Return, for each sentence of `text` in order, the longest run of sentences from it within `max_length`.

    A sentence longer than `max_length` is truncated at a clause boundary. No word is ever split.
    """
    excerpts = []
    for passage in split_passages(text):
        sentences = _SENTENCE.findall(passage)
        for start, excerpt in enumerate(sentences):
            if len(excerpt) > max_length:
                excerpts.append(_truncate_at_clause(excerpt, max_length))
                continue
            for sentence in sentences[start + 1 :]:
                if len(excerpt) + len(sentence) > max_length:
                    break
                excerpt += sentence
            excerpts.append(_strip_punctuation(excerpt))
    return [excerpt for excerpt in excerpts if excerpt]


def list_varied_excerpts(text: str, max_length: int = MAX_EXCERPT_LENGTH) -> list[str]:
    """Return the result of `list_excerpts`, then the whole sentences that fit `SHORT_EXCERPT_LENGTH`."""
    excerpts = list_excerpts(text, max_length)
    if all(len(excerpt) <= SHORT_EXCERPT_LENGTH for excerpt in excerpts):
        return excerpts
    short_excerpts = (
        excerpt for excerpt in list_excerpts(text, SHORT_EXCERPT_LENGTH) if not excerpt.endswith(ELLIPSIS)
    )
    return list(dict.fromkeys([*excerpts, *short_excerpts]))


def extract_excerpt(text: str, subject: str = "", max_length: int = MAX_EXCERPT_LENGTH) -> str:
    """Return the first excerpt of `text` that shares the most character bigrams with `subject`; empty if none fits."""
    subject_bigrams = extract_bigrams(subject)
    excerpts = list_excerpts(text, max_length)
    return max(
        excerpts,
        key=lambda excerpt: (len(extract_bigrams(excerpt) & subject_bigrams), len(excerpt) >= 8),
        default="",
    )


def extract_bigrams(text: str) -> set[str]:
    """Return the lower-case character bigrams of `text` that contain no punctuation or space."""
    return set(_BIGRAM.findall(text.lower()))


def compute_overlap(bigrams: set[str], other_bigrams: set[str]) -> float:
    """Return the overlap coefficient of two bigram sets: the intersection's share of the smaller set."""
    return len(bigrams & other_bigrams) / max(1, min(len(bigrams), len(other_bigrams)))
