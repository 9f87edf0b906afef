"""Detection of the brand's, its executives' and its critics' names from the contexts in which they occur."""

import re
from collections import Counter

import polars as pl

from ....text.name_model import load_name_model
from ....text.segmenting import get_tokenizer, load_stop_words
from ....text.sentence_vectors import load_word_frequencies
from ..schema import Party
from .vocabulary import load_pattern

#: A name must occur in this share of the texts, and in `MIN_MENTION_COUNT` of them.
MIN_MENTION_SHARE = 0.01
MIN_MENTION_COUNT = 5
#: A brand may be named by an ordinary word (苹果), but that word also occurs by chance, so it needs this share.
MIN_DICTIONARY_WORD_SHARE = 0.05
_MAX_CANDIDATE_COUNT = 30
_MAX_NAME_LENGTH = 8
#: A longer name replaces its own suffix if it accounts for this share of the suffix's mentions.
_MIN_EXTENSION_SHARE = 0.7
#: A name is a person's if an executive's title precedes this share of its mentions.
_MIN_TITLE_SHARE = 0.02
#: A two-character token is part of a longer name if the same character follows this share of its mentions.
_MIN_NAME_ENDING_SHARE = 0.9
#: jieba's tags of pronouns, adverbs, function words, numerals, locatives and time words.
_NON_NAME_TAGS = ("r", "d", "p", "c", "u", "m", "q", "f", "t", "y", "s")
#: Adverbs between a critic's name and verb (只是吐槽), but no passive or response (被质疑, 回应质疑).
_CRITIC_VERB_GAP = "[^，。！？,!? #被遭受回面对]{0,5}"
_ALIAS_TEMPLATES = ("老{}", "{}总", "{}老板", "{}老师", "{}董", "姓{}的")


def _count_mentions(texts: pl.Series, pattern: str) -> int:
    return int(texts.str.contains(f"(?i){pattern}").sum())


def _is_common_word(name: str) -> bool:
    nouns = [load_pattern("stance", "cues", key) for key in ("generic_nouns", "company")]
    if name in load_stop_words() or re.search("|".join([*nouns, load_pattern("event_types", "brand")]), name):
        return True
    tags = [tag for _, tag in get_tokenizer().tag(name)]
    is_fragment = name.endswith(tuple("的了是不在和就都也")) or name.startswith(tuple("的了是不在就也这那"))
    return is_fragment or tags == ["v"] or all(tag[0] in _NON_NAME_TAGS for tag in tags)


def _extend_name(texts: pl.Series, name: str) -> str:
    """Prepend characters to `name` while most of its mentions share them: 冰城 becomes 蜜雪冰城."""
    while len(name) < _MAX_NAME_LENGTH and not name.isascii():
        extensions = Counter(texts.str.extract(rf"(\p{{Han}}{name})").drop_nulls()).most_common(1)
        if not extensions or extensions[0][1] < _MIN_EXTENSION_SHARE * _count_mentions(texts, name):
            break
        name = extensions[0][0]
    return name


def find_brand_name(texts: pl.Series) -> str | None:
    """Return the name that most often precedes company vocabulary (回应, 客服, 创始人), weighted by its mentions."""
    cue, title = (load_pattern("stance", "cues", key) for key in ("company", "executive"))
    contexts = texts.str.extract_all(rf"(?:[A-Za-z]{{2,15}}|\p{{Han}}{{2}})的?{cue}").explode().drop_nulls()
    cue_counts = Counter(contexts.str.replace(f"的?{cue}$", "").str.to_uppercase().sort())
    scores = {}
    for stem, cue_count in cue_counts.most_common(_MAX_CANDIDATE_COUNT):
        if not re.fullmatch(r"\w{2,}", stem):
            continue
        name = _extend_name(texts, stem)
        # An executive responds and apologises too, but only a person's name follows a title.
        if _count_mentions(texts, f"{title}{name}") >= max(2, _MIN_TITLE_SHARE * _count_mentions(texts, name)):
            continue
        mention_count = _count_mentions(texts, name)
        min_share = MIN_DICTIONARY_WORD_SHARE if name in load_word_frequencies() else MIN_MENTION_SHARE
        if mention_count >= max(MIN_MENTION_COUNT, min_share * len(texts)) and not _is_common_word(name):
            scores[name] = cue_count * mention_count**2
    return max(scores, key=scores.__getitem__, default=None)


def _find_person_names(texts: pl.Series, brand_name: str) -> list[str]:
    """Return the frequent personal names in `texts`, the most frequent first."""
    tokens = (token for text in texts for token in dict.fromkeys(get_tokenizer().tag(text)))
    counts = Counter(word for word, tag in tokens if tag.startswith("nr") and 2 <= len(word) <= 3)
    # The tagger splits unfamiliar names, so a surname and two characters next to a cue also count.
    title, verb = load_pattern("stance", "cues", "executive"), load_pattern("stance", "cues", "critic")
    for pattern in (rf"{title}(\p{{Han}}{{3}})", rf"(\p{{Han}}{{3}}){verb}"):
        for name, cue_count in Counter(texts.str.extract(pattern).drop_nulls()).most_common(_MAX_CANDIDATE_COUNT):
            if cue_count > 1 and get_tokenizer().tag(name)[0][1].startswith("nr"):
                counts[name] = _count_mentions(texts, name)
    min_count = max(MIN_MENTION_COUNT, MIN_MENTION_SHARE * len(texts))
    return [
        name
        for name, count in counts.most_common(_MAX_CANDIDATE_COUNT)
        if count >= min_count
        and name not in brand_name
        and brand_name not in name
        and name[0] in load_name_model().surnames
        and not name.startswith("老")
        and (name.endswith("老板") or not _is_common_word(name))
    ]


def _starts_next_word(characters: str, count: int, mention_count: int) -> bool:
    """Return whether the two `characters` follow most mentions of a name, and form a verb or another common word."""
    tokens = get_tokenizer().tag(characters, False)
    return count >= _MIN_EXTENSION_SHARE * mention_count and len(tokens) == 1 and not tokens[0][1].startswith("nr")


def _find_full_name(texts: pl.Series, name: str) -> str:
    """Return the full name that an alias (王老板), a partial token or an overlong one (王强回) stands for."""
    aliases = [template.format(name[0]) for template in _ALIAS_TEMPLATES]
    if name not in aliases:
        endings = texts.str.extract(f"{name[:2]}(.?)").drop_nulls()
        if endings.unique_counts().top_k(1).sum() < _MIN_NAME_ENDING_SHARE * len(endings):
            return name[:2]
        # A headline that many posts copy (王强回应) makes the start of its next word look like part of the name.
        continuations = Counter(texts.str.extract(rf"{name[:2]}(\p{{Han}}{{2}})").drop_nulls()).most_common(1)
        if continuations and _starts_next_word(*continuations[0], len(endings)):
            return name[:2]
        if len(name) == 3:
            return name
    candidates = texts.str.extract(rf"({name[0]}\p{{Han}}{{2}})").drop_nulls()
    counts = Counter(candidates.filter(~candidates.str.contains_any(aliases)))
    return next((candidate for candidate, count in counts.most_common(1) if count >= MIN_MENTION_COUNT), name)


def find_party_names(texts: pl.Series) -> dict[Party, list[str]]:
    """Return the brand's name with its executives', and its critics' names, each with the aliases that `texts` use.

    A person with no executive's title and no critic's verb belongs to neither party.
    """
    names: dict[Party, list[str]] = {"brand": [], "critics": []}
    if (brand_name := find_brand_name(texts)) is None:
        return names
    names["brand"].append(brand_name)
    title, verb = load_pattern("stance", "cues", "executive"), load_pattern("stance", "cues", "critic")
    executive_verb = load_pattern("stance", "cues", "executive_verb")
    claimed_aliases: set[str] = set()
    for name in _find_person_names(texts, brand_name):
        executive_count = _count_mentions(texts, f"{title}{name}|{name}{executive_verb}|{name[0]}(?:老板|总|董)")
        critic_count = _count_mentions(
            texts, f"(?:{name}|老{name[0]}){_CRITIC_VERB_GAP}{verb}|(?:起诉|[状要去想敢]告|回应)(?:{name}|老{name[0]})"
        )
        if name in claimed_aliases or max(executive_count, critic_count) < 2:
            continue
        name = _find_full_name(texts, name)
        if any(name in party_names for party_names in names.values()):
            continue
        aliases = {template.format(name[0]) for template in _ALIAS_TEMPLATES} - claimed_aliases
        claimed_aliases |= aliases
        party: Party = "brand" if executive_count > critic_count else "critics"
        names[party] += dict.fromkeys([name, *(alias for alias in sorted(aliases) if _count_mentions(texts, alias))])
    return names
