"""The words of an event's own posts that fill the placeholders in the name of an act."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ....text.segmenting import load_stop_words
from ....text.sentence_vectors import load_word_frequencies
from .tagging import is_noun, is_place
from .titles import get_display_length
from .wording import WordingContext

#: An object is named if it occurs in this number, and this share, of the topic's posts.
MIN_OBJECT_COUNT, MIN_OBJECT_SHARE = 3, 0.15
MAX_EVENT_PHRASE_LENGTH, EVENT_SAMPLE_SIZE, PARTY_SAMPLE_SIZE = 9, 500, 4_000
#: A phrase or party in a smaller share of the posts may be a rival or a detail.
MIN_EVENT_PHRASE_SHARE = 0.1
#: A second party is named if it precedes `_PARTY_CONTEXT` at least this share as often as the first.
MIN_SECOND_PARTY_RATIO = 0.5
#: A word with a higher relative frequency in general text is no name.
MAX_NAME_FREQUENCY = 2e-6

_OUTCOME = re.compile("已致|死亡|遇难|互助|求助|加油")
_EVENT_NOUN = re.compile("[雨雪风震灾案祸害情难]|事[故件]|[洪大]水|[坍倒]塌|塌[方陷]|爆[炸燃]|[起大失山]火|滑坡|泄漏")
_NATURAL_HAZARD = "[暴冻][雨雪]|台风|地震|洪[水灾涝]|山[洪火]|[水雪旱]灾|寒潮|冰雹|龙卷风|沙尘暴|泥石流|疫情"
_PARTY_CONTEXT = "(?:的|官方|再次|再)?(?:回应|道歉|致歉|声明|发文|公关|门店|客服|总部|品牌)"
_MOURNING = "安息|默哀|哀悼|走好|节哀|逝者|悼念|蜡烛|🕯"
_HELPERS = {
    "消防员": "消防",
    "子弟兵": "子弟兵|解放军|武警|部队|军人|迷彩",
    "医护人员": "医护|医生|护士|白衣|医务",
    "救援人员": "救援|搜救|逆行|抢险|抢修|消防|子弟兵|解放军|武警|官兵",
}


@dataclass(frozen=True)
class ActObjects:
    """Finds the objects of acts in the posts of `context`."""

    context: WordingContext

    @cached_property
    def _texts(self) -> pl.Series:
        return self.context.sample["text"].head(EVENT_SAMPLE_SIZE)

    def _count_matches(self, pattern: str) -> Counter[str]:
        """Count the sampled texts that contain each match of `pattern`."""
        return Counter(self._texts.str.extract_all(pattern).list.unique(maintain_order=True).explode().drop_nulls())

    @cached_property
    def hazard(self) -> str:
        """The natural hazard that `MIN_EVENT_PHRASE_SHARE` of the posts mention; empty if there is none."""
        hazard, count = [*self._count_matches(_NATURAL_HAZARD).most_common(1), ("", 0)][0]
        return hazard if count >= MIN_EVENT_PHRASE_SHARE * len(self._texts) else ""

    def _is_event_phrase(self, text: str) -> bool:
        is_short = get_display_length(text) <= MAX_EVENT_PHRASE_LENGTH
        return is_short and self.context.is_allowed(text) and not _OUTCOME.search(text)

    def _prefix_place(self, phrase: str) -> str:
        """Return `phrase` extended to the place that most often precedes it (漾濞地震), if it has none."""
        counts: Counter[str] = Counter()
        for text, count in self._count_matches(rf"\p{{Han}}{{0,8}}?{pl.escape_regex(phrase)}").items():
            tokens = self.context.tag_text(text)
            start = max((index for index, token in enumerate(tokens) if is_place(*token)), default=len(tokens))
            located = "".join(word for word, _ in tokens[start:])
            is_nominal = all(is_noun(tag) for _, tag in self.context.tag_text(located.removesuffix(phrase))[1:])
            if phrase in located and is_nominal and self._is_event_phrase(located):
                counts[located] += count
        located, count = [*counts.most_common(1), ("", 0)][0]
        return located if count >= MIN_EVENT_PHRASE_SHARE * len(self._texts) else phrase

    @cached_property
    def event(self) -> str:
        """The run of search words that best names the event (临江暴雨), else its hazard or party, else 此次事件."""
        search_words = sorted(self.context.search_words, key=len, reverse=True)
        runs = self._count_matches(f"(?i)(?:{'|'.join(map(pl.escape_regex, search_words)) or chr(0)})+")
        scores = {
            run: count * get_display_length(run) * (3 if _EVENT_NOUN.search(run) else 1)
            for run, count in runs.items()
            if count >= MIN_EVENT_PHRASE_SHARE * len(self._texts)
            and not all(is_place(*token) for token in self.context.tag_text(run))
            and self._is_event_phrase(run)
        }
        hazard = self.hazard if self.context.is_allowed(self.hazard) else ""
        phrase = max(scores, key=scores.__getitem__, default=hazard)
        # The name of a person or a product is not yet an event.
        if not _EVENT_NOUN.search(phrase) and phrase != (hazard or None):
            return f"{phrase or [*self._parties, '此次'][0]}事件"
        return self._prefix_place(phrase)

    def _count_nouns_before(self, texts: pl.Series, pattern: str) -> Counter[str]:
        """Count the nouns, other than places, that directly precede a match of `pattern` in `texts`."""
        prefixes = texts.str.extract(rf"([\p{{Han}}A-Za-z]{{2,8}}?){pattern}").drop_nulls()
        return Counter(
            word
            for word, tag in (self.context.tag_text(prefix)[-1] for prefix in prefixes)
            if len(word) > 1
            and is_noun(tag)
            and not is_place(word, tag)
            and word not in load_stop_words()
            and self.context.is_allowed(word)
        )

    @cached_property
    def _parties(self) -> list[str]:
        """The names of up to two companies or people that the posts expect to respond."""
        counts = self._count_nouns_before(self.context.sample["text"].head(PARTY_SAMPLE_SIZE), _PARTY_CONTEXT)
        names = [
            word
            for word, count in counts.most_common()
            if count >= MIN_OBJECT_COUNT
            and not _EVENT_NOUN.search(word)
            and (
                word.lower() in self.context.search_words or load_word_frequencies().get(word, 0) <= MAX_NAME_FREQUENCY
            )
            and self._texts.str.contains(word, literal=True).sum() >= MIN_EVENT_PHRASE_SHARE * len(self._texts)
        ]
        return [
            self._complete_name(name) for name in names[:2] if counts[name] >= MIN_SECOND_PARTY_RATIO * counts[names[0]]
        ]

    def _complete_name(self, word: str) -> str:
        """Return `word` after the search word that usually precedes it, since a company's name may be two words."""
        prefixes = "|".join(map(pl.escape_regex, sorted(self.context.search_words)))
        return self._count_matches(f"(?:{prefixes})?{pl.escape_regex(word)}").most_common(1)[0][0]

    def _select_destination(self, bodies: pl.Series, min_count: float) -> str:
        """Return the place that follows 去 in at least `min_count` of `bodies`; empty if there is none."""
        tokens = (self.context.tag_text(text)[0] for text in bodies.str.extract(r"去(\p{Han}{2,6})").drop_nulls())
        place, count = [*Counter(word for word, tag in tokens if is_place(word, tag)).most_common(1), ("", 0)][0]
        return place if count >= min_count and self.context.is_allowed(place) else ""

    def select_object(self, placeholder: str, bodies: pl.Series) -> str:
        """Return the text for `placeholder`, given the `bodies` of the topic's posts."""
        min_count, party = max(MIN_OBJECT_COUNT, MIN_OBJECT_SHARE * len(bodies)), "、".join(self._parties)
        match placeholder:
            case "event":
                return self.event
            case "party":
                return party or "涉事方"
            case "responders":
                is_named = party and bodies.str.contains_any(self._parties).sum() >= 2 * min_count
                return f"{party}等各方" if is_named else "涉事各方"
            case "criticism":
                # A natural hazard has no culprit, so the negative posts are about what it has caused.
                if self.hazard:
                    return f"诉说{self.event}带来的困扰与不满"
                return f"对{party}的批评与不满" if party else f"围绕{self.event}的批评与不满"
            case "experience":
                return f"{self.event}期间的经历" if self.hazard else "亲身经历"
            case "tribute":
                counts = {name: bodies.str.contains(pattern).sum() for name, pattern in _HELPERS.items()}
                return next((f"致敬{name}" for name in counts if counts[name] >= 2 * min_count), "表达感谢与敬意")
            case "sympathy":
                return "哀悼" if bodies.str.contains(_MOURNING).sum() >= min_count / 2 else "痛心"
            case "avoidance":
                place = self._select_destination(bodies, min_count)
                return f"表示不敢再去{place}" if place else "表示抵制或不再消费"
            case "noun":
                nouns = self._count_nouns_before(bodies, "的?(?:定义|标准|概念|国标)").most_common(1)
                return nouns[0][0] if nouns and nouns[0][1] >= MIN_OBJECT_COUNT else "相关概念"
        raise ValueError(f"unknown placeholder {placeholder!r} in the name of an act")
