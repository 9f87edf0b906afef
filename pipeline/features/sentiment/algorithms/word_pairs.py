"""Opinion word pairs: grammatical relations between nearby words, and the combinations built from them.

After "The Identification and Analysis of the Centers of Geographical Public Opinions in Flood Disasters Based on
Improved Naïve Bayes Network", section 2.2. Relations carry LTP's names: subject (SBV), attribute (ATT), adverbial
(ADV), complement (CMP) and object (VOB).
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ....core.errors import UserError
from ....text.segmenting import get_tokenizer
from ..model_choices import PARSER_MODEL, is_parser_installed
from ..settings import PairSource

MAX_DISTANCE = 3

# Word classes: Noun, Verb, Adjective, aDverb, 的 (e), other particle (u), break (|) and anything else (o).
_TAG_TO_CLASS = {
    "vn": "N",
    "zg": "D",
    "uj": "e",
    "eng": "N",
    "n": "N",
    "r": "N",
    "v": "V",
    "d": "D",
    "u": "u",
    "x": "|",
}
_TAG_TO_CLASS |= dict.fromkeys("azil", "A")
_DEGREE_ADVERBS = "太很挺超真不"
# Each pattern marks the head and its dependent. Look-ahead lets matches overlap.
_PATTERNS = {
    relation: re.compile(f"(?={pattern})")
    for relation, pattern in {
        "SBV": "(?P<dependent>N)D*(?P<head>[VA])",
        "ATT": "(?P<dependent>[NA])e?(?P<head>N)",
        "ADV": "(?P<dependent>D)D*(?P<head>[VA])",
        "CMP": "(?P<head>V)u?D*(?P<dependent>A)(?!e?N)",
        "VOB": "(?P<head>V)u?(?:[NA]e?)?(?P<dependent>N)",
    }.items()
}
_LABEL_TO_RELATION = {
    **dict.fromkeys(("nsubj", "nsubjpass", "nmod:topic"), "SBV"),
    **dict.fromkeys(("amod", "nmod", "nmod:assmod", "compound:nn"), "ATT"),
    **dict.fromkeys(("advmod", "advmod:dvp"), "ADV"),
    **dict.fromkeys(("advmod:rcomp", "ccomp", "nmod:range"), "CMP"),
    "dobj": "VOB",
}
_OPINION_TAGS = {"NOUN", "PROPN", "PRON", "VERB", "ADJ", "ADV"}


class Arc(NamedTuple):
    """A relation between two word positions."""

    relation: str
    head: int
    dependent: int


class Parse(NamedTuple):
    """A text's words and the grammatical relations between them."""

    words: Sequence[str]
    arcs: Sequence[Arc]

    def _join_words(self, *indices: int) -> str:
        return "/".join(self.words[index] for index in sorted(indices))

    def list_combinations(self) -> list[str]:
        """Return the SBV+ADV, SBV+VOB and SBV+CMP combinations, and the first two extended with each attribute of the
        subject.
        """
        combinations = []
        for subject in (arc for arc in self.arcs if arc.relation == "SBV"):
            attributes = [arc.dependent for arc in self.arcs if arc.relation == "ATT" and arc.head == subject.dependent]
            for other_arc in self.arcs:
                if other_arc.head == subject.head and other_arc.relation in ("ADV", "VOB", "CMP"):
                    core_indices = (subject.dependent, subject.head, other_arc.dependent)
                    combinations.append(self._join_words(*core_indices))
                    if other_arc.relation != "CMP":
                        combinations += [self._join_words(attribute, *core_indices) for attribute in attributes]
        return combinations

    def list_features(self) -> list[str]:
        """Return the combinations and the single pairs, because most short posts contain no complete combination."""
        return self.list_combinations() + [self._join_words(arc.head, arc.dependent) for arc in self.arcs]


@lru_cache(maxsize=100_000)
def _classify_word(word: str, tag: str) -> str:
    # jieba keeps one tag per word and guesses for unknown ones, which misreads 下 in 下雨 and takes 太久 for a name.
    if word in ("上", "下"):
        return "V"
    has_degree_prefix = len(word) > 1 and word[0] in _DEGREE_ADVERBS
    if has_degree_prefix and (
        tag == "nr" or [remainder_tag[:1] for _, remainder_tag in get_tokenizer().tag(word[1:])] == ["a"]
    ):
        return "A"
    return _TAG_TO_CLASS.get(tag) or _TAG_TO_CLASS.get(tag[:1], "o")


def _parse_with_patterns(text: str) -> Parse:
    tagged_words = get_tokenizer().tag(text)
    classes = "".join(_classify_word(word, tag) for word, tag in tagged_words)
    arcs = [
        Arc(relation, match.start("head"), match.start("dependent"))
        for relation, pattern in _PATTERNS.items()
        for match in pattern.finditer(classes)
    ]
    return Parse([word for word, _ in tagged_words], arcs)


@cache
def _load_parser() -> Any:
    if not is_parser_installed():
        raise UserError("review.no_parser", model=PARSER_MODEL)
    import spacy

    return spacy.load(PARSER_MODEL, exclude=["ner"])


def _convert_dependency_parse(sentence: Any) -> Parse:
    arcs = [
        Arc(_LABEL_TO_RELATION[token.dep_], token.head.i, token.i)
        for token in sentence
        if token.dep_ in _LABEL_TO_RELATION and {token.pos_, token.head.pos_} <= _OPINION_TAGS
    ]
    # spaCy splits 不好 in two, which would give 心情/很/好 for a bad mood.
    words = ["".join(child.text for child in token.lefts if child.dep_ == "neg") + token.text for token in sentence]
    return Parse(words, arcs)


def parse_texts(texts: Sequence[str], source: PairSource) -> Iterator[Parse]:
    """Yield each text's words and the relations that span at most `MAX_DISTANCE` words."""
    parses = (
        map(_parse_with_patterns, texts)
        if source == "patterns"
        else map(_convert_dependency_parse, _load_parser().pipe(texts))
    )
    for words, arcs in parses:
        yield Parse(words, [arc for arc in arcs if abs(arc.head - arc.dependent) <= MAX_DISTANCE])
