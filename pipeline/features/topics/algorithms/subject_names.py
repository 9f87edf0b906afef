"""Names of the topics that have a subject particular to the event. Each name is verified against the topic's posts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....text.segmenting import load_stop_words
from ....text.sentence_vectors import load_word_frequencies
from .frames import FRAMES_PATH
from .sampling import compute_post_weights
from .tagging import is_noun, is_place
from .titles import extract_titles, is_reliable
from .wording import TopicName, WordingContext

VERIFIED_POST_COUNT, TITLE_CANDIDATE_COUNT = 250, 12
#: The share of a topic's posts that must contain more than half of a title's words, or one of a name's nouns.
MIN_TITLE_SUPPORT, MIN_NOUN_SUPPORT = 0.55, 0.4
#: Each noun of a pair must occur in this share of the topic's posts.
MIN_PAIRED_SUPPORT = 0.15
#: A noun is replaced by a compound that this share of its posts, and this number of them, contain.
MIN_COMPOUND_SHARE, MIN_COMPOUND_COUNT = 0.2, 4
#: A noun that is no issue noun says too little (桌子) unless it is a name, or has this many characters and at most this
#: relative frequency in general text.
MIN_SPECIFIC_LENGTH, MAX_GENERAL_FREQUENCY = 3, 2e-5
#: With this share of negative posts, a subject is a controversy.
MIN_CONTROVERSY_SHARE = 0.4
MAX_DISCUSSION_NEWS_SHARE = 0.5


@cache
def load_issue_nouns() -> frozenset[str]:
    """Load the abstract nouns that form a natural phrase before 问题."""
    lines = FRAMES_PATH.with_name("issue_nouns.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def _has_common_character(first: str, second: str) -> bool:
    """Return whether the nouns may name one thing: one contains the other, or they share a Han character."""
    return first in second or second in first or any(not letter.isascii() for letter in set(first) & set(second))


class _TopicPosts:
    """The first `VERIFIED_POST_COUNT` posts of a topic."""

    def __init__(self, documents: pl.DataFrame) -> None:
        self.documents = documents.head(VERIFIED_POST_COUNT)
        self.bodies = self.documents["body"].str.to_lowercase().to_list()
        self._weights = compute_post_weights(self.documents)

    def find_posts(self, word: str) -> NDArray[np.bool_]:
        return np.array([word.lower() in body for body in self.bodies], bool)

    def compute_share(self, mask: NDArray[np.bool_]) -> float:
        return float(self._weights @ mask / max(self._weights.sum(), 1))

    def is_controversy(self) -> bool:
        is_critical = pl.col("polarity").eq_missing("negative") & ~pl.col("is_news")
        return self.compute_share(self.documents.select(is_critical).to_series().to_numpy()) >= MIN_CONTROVERSY_SHARE


@dataclass(frozen=True)
class SubjectNamer:
    """Names topics with the wording of `context`."""

    context: WordingContext

    def _is_content_word(self, word: str, tag: str) -> bool:
        is_excluded = word in load_stop_words() or word.lower() in self.context.search_words or is_place(word, tag)
        return len(word) > 1 and not is_excluded and not word.isdigit()

    def extract_title_words(self, title: str) -> list[str]:
        """Return the distinct words of `title` that are no search word, stop word or place."""
        return list(
            dict.fromkeys(word for word, tag in self.context.tag_text(title) if self._is_content_word(word, tag))
        )

    def _select_title(self, posts: _TopicPosts) -> TopicName | None:
        """Return the reliable title whose words the most `posts` contain, if it reaches `MIN_TITLE_SUPPORT`."""
        candidates = []
        for title in filter(self.context.is_allowed, extract_titles(posts.documents, TITLE_CANDIDATE_COUNT)):
            words = self.extract_title_words(title)
            word_counts = np.sum([posts.find_posts(word) for word in words], axis=0)
            if len(words) > 2 and (support := posts.compute_share(word_counts > len(words) / 2)) >= MIN_TITLE_SUPPORT:
                candidates.append((support, TopicName(title, words)))
        candidates.sort(key=lambda candidate: -candidate[0])
        return next((name for _, name in candidates if is_reliable(name.text, self.context.sample)), None)

    def _extend_noun(self, noun: str, posts: _TopicPosts) -> str:
        """Return `noun` as the posts spell it, after its modifier if they usually have one (冷冻西兰花)."""
        pattern = re.compile(rf"\w{{0,4}}?({re.escape(noun)})", re.IGNORECASE)
        matches = list(filter(None, map(pattern.search, posts.documents["body"])))
        spelling = Counter(match[1] for match in matches).most_common(1)[0][0]
        compounds = Counter(
            modifier + spelling
            for match in matches
            for (modifier, tag), (head, _) in list(pairwise(self.context.tag_text(match[0])))[-1:]
            if head == spelling and self._is_content_word(modifier, tag) and (is_noun(tag) or tag in ("a", "b"))
        )
        compound, count = [*compounds.most_common(1), ("", 0)][0]
        is_usual = count >= max(MIN_COMPOUND_COUNT, MIN_COMPOUND_SHARE * len(matches))
        return compound if is_usual and self.context.is_allowed(compound) else spelling

    def _is_subject_noun(self, word: str) -> bool:
        tokens = self.context.tag_text(word)
        is_nominal = is_noun(tokens[-1][1]) and self._is_content_word(word, tokens[-1][1])
        return self.context.is_allowed(word) and (word in load_issue_nouns() or is_nominal)

    def _is_specific_noun(self, word: str) -> bool:
        is_name = [tag for _, tag in self.context.tag_text(word)] in (["nr"], ["nz"], ["x"])
        is_rare = load_word_frequencies().get(word, 0) <= MAX_GENERAL_FREQUENCY
        return is_rare and not word.isascii() and (is_name or len(word) >= MIN_SPECIFIC_LENGTH)

    def _select_nouns(self, words: Sequence[str], posts: _TopicPosts) -> tuple[float, list[str]]:
        """Return the support of the one or two nouns of `words` that the most `posts` contain, and those nouns."""
        masks = {word: mask for word in words if self._is_subject_noun(word) and (mask := posts.find_posts(word)).any()}
        supports = {word: posts.compute_share(mask) for word, mask in masks.items()}
        nouns = sorted(supports, key=lambda word: -supports[word])
        pairs = [
            (posts.compute_share(masks[first] | masks[second]), [first, second])
            for first, second in combinations(nouns, 2)
            if supports[second] >= MIN_PAIRED_SUPPORT and not _has_common_character(first, second)
        ]
        options = pairs or [(supports[noun], [noun]) for noun in nouns[:1]]
        return max(options, key=lambda option: option[0], default=(0.0, []))

    def _format_nouns(self, nouns: list[str], posts: _TopicPosts) -> TopicName:
        phrases = [self._extend_noun(noun, posts) for noun in nouns]
        subject = "与".join(phrases) + ("问题" if set(nouns) <= load_issue_nouns() else "")
        template = "围绕{}的争议" if posts.is_controversy() else "关于{}的讨论"
        return TopicName(template.format(subject), nouns)

    def select_verified_name(self, words: Sequence[str], documents: pl.DataFrame) -> TopicName | None:
        """Return an informative name that most `documents` of the topic with the leading `words` support, if any."""
        posts = _TopicPosts(documents)
        if title := self._select_title(posts):
            return title
        # Nouns say what a discussion is about, but not what a report says.
        if posts.compute_share(posts.documents["is_news"].to_numpy()) > MAX_DISCUSSION_NEWS_SHARE:
            return None
        words = [word for word in words if word in load_issue_nouns() or self._is_specific_noun(word)]
        support, nouns = self._select_nouns(words, posts)
        is_informative = len(nouns) > 1 or set(nouns) <= load_issue_nouns()
        return self._format_nouns(nouns, posts) if support >= MIN_NOUN_SUPPORT and is_informative else None

    def select_name(self, words: Sequence[str], documents: pl.DataFrame) -> TopicName:
        """Return the result of `select_verified_name`, else a name from the commonest nouns, else from `words`."""
        if name := self.select_verified_name(words, documents):
            return name
        posts = _TopicPosts(documents)
        if nouns := self._select_nouns(words, posts)[1]:
            return self._format_nouns(nouns, posts)
        return TopicName("、".join(words[:3]))
